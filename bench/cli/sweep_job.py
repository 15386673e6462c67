"""One job of a sweep, computed in a child process so that its death is only that job's failure.

The launcher's processes import this file too, so everything heavy is imported where the child needs it.
"""

import contextlib
import os
import re
import signal
import threading
import time
import traceback
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from bench.errors import BenchError


def run_apart(folder: Path, name: str, experiment: str, settings: Any, arguments: list[str]) -> str | None:
    """Write a job's results to `folder`, or return why not."""
    warnings.filterwarnings("ignore", "A worker stopped while")  # loky renews a child that has grown, between jobs
    child = _child(frozenset(os.environ.items()), Path.cwd())
    try:
        return child.submit(_run, folder, name, experiment, settings, arguments).result()
    except BaseException as error:
        child.shutdown(kill_workers=True)
        _child.cache_clear()
        if not isinstance(error, BrokenProcessPool):  # Ctrl-C, or submitit's time limit
            raise
        ending = re.search(r"\{(.+)\}", str(error))
        return f"it was killed ({ending[1] if ending else 'cause unknown'}), as happens when memory runs out"


def one_line(error: BaseException) -> str:
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}".splitlines()[0]


@lru_cache(maxsize=1)
def _child(environment: frozenset[tuple[str, str]], folder: Path) -> ProcessPoolExecutor:
    """Kept for the next job, since starting takes seconds, unless Hydra gives that job other surroundings."""
    return ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),))


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and die with it: an orphan would keep its job's folder locked."""

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _run(path: Path, name: str, experiment: str, settings: Any, arguments: list[str]) -> str | None:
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
    return None
