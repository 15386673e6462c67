"""Where things go when the home folder cannot be written. A file in a folder's way stops root too."""

import os
import shutil
import tempfile

import pytest
from conftest import TINY

from bench import BenchError, places
from bench.data.fetch import fetch

FOLDERS = places.data_folder, places.cache_folder, places.compiled_folder, places.matplotlib_folder
OWN = f"walkbench-{os.getuid()}"


@pytest.fixture(autouse=True)
def _no_home(tmp_path, monkeypatch, _own_cache):
    for name in ("BENCH_DATA", "BENCH_CACHE", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, "")
    (tmp_path / "blocked").touch()
    for name in ("temp", "work"):
        (tmp_path / name).mkdir(mode=0o700)
    monkeypatch.setenv("HOME", str(tmp_path / "blocked"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(tmp_path / "work")


def parents():
    return {folder() and folder().parent for folder in FOLDERS}


def test_a_private_temporary_folder_stands_in(tmp_path, monkeypatch):
    (tmp_path / "temp").chmod(0o1777)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "blocked"))
    assert parents() == {tmp_path / "temp" / OWN}
    assert (tmp_path / "temp" / OWN).stat().st_mode & 0o777 == 0o700


def test_a_user_may_have_no_home(tmp_path, monkeypatch):
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert parents() == {tmp_path / "temp" / OWN}


@pytest.mark.parametrize("flaw", ["open to all", "a link", "in an open folder"])
def test_a_folder_that_others_can_write_is_passed_over(tmp_path, flaw):
    own = tmp_path / "temp" / OWN
    if flaw == "a link":
        own.symlink_to(tmp_path / "work")
    else:
        own.mkdir(mode=0o700)
        (own if flaw == "open to all" else own.parent).chmod(0o777)
    assert parents() == {tmp_path / "work" / OWN}


def test_another_users_folders_are_never_used(monkeypatch):
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    monkeypatch.setenv("BENCH_MIRROR", "absent")
    monkeypatch.setattr("bench.data.fetch._download", None)
    assert parents() == {None}
    with pytest.raises(BenchError, match="set BENCH_DATA"):
        fetch("nips", "nips-corpus-20111211.zip")


def test_data_in_a_read_only_home_is_still_found(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    at_home = places.data_folder()
    assert at_home.is_relative_to(tmp_path / "home")
    at_home.rmdir()
    at_home.touch()
    assert places.data_sources()[1:] == [at_home, tmp_path / "temp" / OWN / "data"]


def test_a_run_needs_neither_a_writable_install_nor_a_home(cli, tmp_path):
    install = tmp_path / "install"
    shutil.copytree(places.PACKAGE, install / "bench", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(places.shipped("conf"), install / "conf")
    for package in list(install.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    done = cli(*TINY, "methods=[popularity]", "tracking=false", cwd=tmp_path / "work", env={"PYTHONPATH": str(install)})
    assert "Matplotlib" not in done.stderr
    filled = {folder.name for folder in (tmp_path / "temp" / OWN).iterdir() if any(folder.iterdir())}
    assert filled == {"compiled", "matplotlib", "results"}
