"""Hand the command line to Hydra, and each composed config to a job."""

import os
import re
import sys
from collections.abc import Callable
from typing import Any

from bench.cli.help import choices, help_text
from bench.errors import BenchError
from bench.places import shipped


def main(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):
        print(help_text())
        return 0
    # OpenBLAS's idle threads spin for a tenth of a second by default, against the compiled loops that follow.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    from bench.cli.overrides import for_hydra

    try:
        if {"-m", "--multirun"} & set(arguments):
            from bench.cli.sweep import run_sweep

            return run_sweep(arguments, lambda task, extra: _hydra(task, for_hydra(arguments, sweep=True), extra))
        from bench.cli.job import composed, job_from, run_job

        found: list[tuple[str, Any]] = []  # run outside Hydra, which would add its own lines to any error
        _hydra(lambda config: found.append(composed(config)), for_hydra(arguments, sweep=False), [])
        for experiment, settings in found:  # there are none if Hydra only printed the settings
            run_job(job_from(experiment, settings, arguments))
    except BenchError as error:
        if os.environ.get("BENCH_TRACEBACK"):
            raise
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nStopped. The same command resumes from the finished work.", file=sys.stderr)
        return 130
    return 0


def _hydra(task: Callable[[Any], Any], arguments: list[str], extra: list[str]) -> None:
    import argparse

    import hydra
    from hydra.errors import HydraException, MissingConfigException
    from omegaconf.errors import OmegaConfBaseException

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, which are shortened below
    # Python 3.14, unlike 3.15, refuses a help text that Hydra 1.3 builds lazily.
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
    sys.argv = ["python -m bench", *arguments, *extra]
    try:
        hydra.main(str(shipped("conf")), "config", version_base="1.3")(task)()
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        known = ", ".join(error.options or choices(group))
        raise BenchError(f"{group or 'config'}={name} is unknown; choose from {known}") from error
    except (HydraException, OmegaConfBaseException) as error:
        if "Ambiguous value" in str(error):
            raise BenchError("a list of values needs -m for a sweep, or brackets, as in methods=[a,b]") from error
        first = re.sub(r"\s+", " ", str(error).strip().split("\n")[0])
        raise BenchError(f"{first.rstrip('.')}; see python -m bench --help") from error
