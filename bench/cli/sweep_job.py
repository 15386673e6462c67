"""One job of a sweep, computed in a child process so that its death is only that job's failure.

The child is a plain process, since a method cannot use `multiprocessing` inside one of joblib's. The launcher's
processes import this file too, so everything heavy is imported where the child needs it.
"""

import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from bench.console import spell_out_streams
from bench.errors import BenchError


def run_apart(reply: Path, *job: Any) -> str | None:
    """Call `_run(*job)` in the child, which answers in the file `reply`. Return why the job failed, if it did."""
    reply.unlink(missing_ok=True)  # one may be left from before the launcher was restarted
    child = _child(frozenset(os.environ.items()), Path.cwd())
    try:
        child.stdin.write(pickle.dumps((reply, job)))
        child.stdin.flush()
        while child.poll() is None and not reply.exists():
            time.sleep(0.02)
    finally:
        if not reply.exists():  # it died, or Ctrl-C or submitit's time limit has stopped the wait
            child.kill()
            _child.cache_clear()
    if reply.exists():
        return reply.read_text(encoding="utf-8") or None
    if child.returncode == -9:
        return "it was killed, as happens when memory runs out"
    return f"its process ended with status {child.returncode}"


def write_note(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.draft")
    draft.write_text(text, encoding="utf-8", errors="replace")
    draft.replace(path)


def one_line(error: BaseException) -> str:
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}".splitlines()[0]


@lru_cache(maxsize=1)
def _child(environment: frozenset[tuple[str, str]], folder: Path) -> Any:
    """Kept for the next job, since starting takes seconds, unless Hydra gives that job other surroundings."""
    command = [sys.executable, "-u", "-X", "faulthandler", "-m", __name__, str(os.getpid())]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=dict(environment), cwd=folder)


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent reports Ctrl-C
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    jobs, sys.stdin = sys.stdin, io.StringIO()  # a method that asks for input must not wait for ever
    with contextlib.suppress(EOFError):
        while True:
            reply, job = pickle.load(jobs.buffer)
            write_note(reply, _run(*job))


def _die_with(parent: int) -> None:
    """An orphan would keep its job's folder locked."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os._exit(1)


def _run(path: Path, name: str, experiment: str, settings: Any, arguments: list[str]) -> str:
    from bench.cli.job import compute, job_from, save
    from bench.report.folder import claimed

    try:
        job = job_from(experiment, settings, arguments)
        with claimed(path, job.settings) as folder:
            results = compute(job, prefix=f"job {path.name} ")
            results.facts["swept"] = name
            save(results, folder, job.handling)
    except (Exception, SystemExit) as error:
        if not isinstance(error, BenchError):
            traceback.print_exc()
        return one_line(error)
    return ""


if __name__ == "__main__":
    spell_out_streams()
    _serve(int(sys.argv[1]))
