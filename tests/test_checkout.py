"""What a fresh clone meets: make's environment, and git's line endings."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def old_python(path):
    return script(path, 'test "$1" = -V && echo Python 3.9.2')


@pytest.fixture
def make(tmp_path):
    """Make the environment but install nothing, with this Python as `python3`. Leaving out pip saves seconds."""
    (tmp_path / ".python-version").write_text("0.1\n")
    script(tmp_path / "path/python3", f'test "$2" = venv && set -- "$@" --without-pip; exec "{sys.executable}" "$@"')
    env = {"PATH": f"{tmp_path / 'path'}:{os.environ['PATH']}"}

    def run(*arguments):
        command = ["make", "--file", ROOT / "Makefile", ".venv/pyvenv.cfg", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_a_wrong_python_is_named_before_anything_is_made(make, tmp_path):
    for python, said in ((old_python(tmp_path / "old"), "Python 3.9.2"), ("absent", "missing")):
        done = make(f"PYTHON={python}")
        assert done.returncode and f"needs Python 3.14 or later, and {python} is {said};" in done.stderr
    assert not (tmp_path / ".venv").exists()


def test_the_pinned_python_is_preferred_where_it_is_installed(make, tmp_path):
    old_python(tmp_path / "path/python0.1")
    assert "python0.1 is Python 3.9.2" in make().stderr


@pytest.mark.parametrize("fault", ["wrong Python", "Python removed", "half made"])
def test_a_broken_environment_is_made_again_and_a_sound_one_is_kept(make, tmp_path, fault):
    make()
    (stamp := tmp_path / ".venv/.main").touch()
    assert make("PYTHON=absent").returncode == 0 and stamp.exists()
    for path in (tmp_path / ".venv/bin").glob("activate" if fault == "half made" else "python*"):
        path.unlink()
        if fault == "wrong Python":
            old_python(path)
    assert make().returncode == 0 and not stamp.exists()
    assert subprocess.check_output([tmp_path / ".venv/bin/python", "-c", "print(1)"]) == b"1\n"


def test_a_checkout_on_windows_has_the_same_bytes(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "tests/released", source / "tests/released")
    for name in (".gitattributes", ".ci/run", "Makefile", "dvc.lock", "paper_figures/papers/rare_words.pdf"):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    files = {path.relative_to(source): path.read_bytes() for path in source.rglob("*") if path.is_file()}
    for command in (["init"], ["add", "--force", "."], ["checkout-index", "--all", f"--prefix={tmp_path}/clone/"]):
        subprocess.run(["git", "-c", "core.autocrlf=true", *command], cwd=source, check=True, capture_output=True)
    assert {name: (tmp_path / "clone" / name).read_bytes() for name in files} == files
