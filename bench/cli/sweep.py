"""A sweep: Hydra launches the jobs, each leaves a note of how it ended, and their tables are combined."""

import dataclasses
import json
import shlex
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from bench.cli.build import build
from bench.cli.job import HANDLING, Handling, composed, compute, conclude, job_from, save
from bench.cli.overrides import quoted
from bench.errors import BenchError
from bench.report.combine import combined
from bench.report.folder import claimed, read_run, write_whole
from bench.report.provenance import provenance
from bench.report.tracking import Tracker

Launch = Callable[[Callable[[DictConfig], None], list[str]], None]


def run_sweep(arguments: list[str], launch: Launch) -> int:
    typed = dict(argument.lstrip("+").split("=", 1) for argument in arguments if "=" in argument)
    handling = build(Handling, {name: typed.pop(name).strip("'\"") for name in HANDLING if name in typed})
    settings = {name: value for name, value in typed.items() if not name.startswith("hydra")}
    experiment = settings.get("experiment", "gaming_small").replace(",", "+")
    facts: dict[str, Any] = {"experiment": experiment, "command": shlex.join(["python", "-m", "bench", *arguments])}
    facts |= {"settings": settings, "config": settings} | provenance()
    with claimed(handling.folder(experiment), settings) as folder:
        tracker = Tracker(experiment) if handling.tracking else None
        notes = Path(tempfile.mkdtemp(dir=folder.path, prefix=".launcher-")).resolve()
        crash = None
        try:
            launch(_Task(folder.path.resolve(), notes, arguments), [f"hydra.sweep.dir={quoted(str(notes))}"])
        except Exception as error:  # a worker died, or nothing could be composed; finished jobs still count
            crash = error if isinstance(error, BenchError) else BenchError(f"the launcher stopped: {_line(error)}")
        jobs = sorted((json.loads(note.read_bytes()) for note in notes.glob("*.json")), key=lambda job: job["number"])
        failed = [job for job in jobs if job["error"]]
        if not any(notes.glob(".submitit")) or not (failed or crash):  # Slurm's logs explain its failures
            shutil.rmtree(notes)
        for job in failed:
            print(f"error: job {job['number']} ({job['name']}): {job['error']}", file=sys.stderr)
        if len(failed) == len(jobs):
            raise crash or BenchError("every job failed" if jobs else "the sweep has no jobs; check its values")
        runs = {job["number"]: read_run(folder.path / str(job["number"])) for job in jobs if not job["error"]}
        results = combined(jobs, runs)
        results.facts |= facts
        below = [(run, folder.path / str(number)) for number, run in runs.items()]
        conclude(results, save(results, folder, handling), folder, handling, tracker, below)
    if crash or failed:
        raise crash or BenchError(f"{len(failed)} of {len(jobs)} jobs failed; a rerun does only what is missing")
    return 0


@dataclasses.dataclass(frozen=True)
class _Task:
    """One job, in whichever process the launcher gives it. It never raises, since Hydra would drop the others."""

    folder: Path
    notes: Path
    arguments: list[str]

    def __call__(self, config: DictConfig) -> None:
        from hydra.core.hydra_config import HydraConfig

        hydra = HydraConfig.get()
        values = {
            key: value.strip("'")
            for key, _, value in (each.lstrip("+").partition("=") for each in hydra.overrides.task)
        }
        typed = dict(argument.lstrip("+").split("=", 1) for argument in self.arguments if "=" in argument)
        swept = {key: value for key, value in values.items() if key not in HANDLING and _is_swept(typed[key], value)}
        number, name = hydra.job.num, " ".join(f"{key}={value}" for key, value in swept.items())

        def note(error: str | None) -> None:
            outcome = {"number": number, "name": name, "swept": swept, "error": error}
            write_whole(self.notes, {f"{number}.json": json.dumps(outcome).encode()})

        try:
            note("it was killed before it finished")
            job = job_from(
                *composed(config), [f"{key}={value}" for key, value in values.items() if key not in HANDLING]
            )
            with claimed(self.folder / str(number), job.settings) as folder:
                results = compute(job, prefix=f"job {number} ")
                results.facts["swept"] = name
                save(results, folder, job.handling)
            note(None)
        except Exception as error:
            if not isinstance(error, BenchError):
                traceback.print_exc()
            note(_line(error))


def _is_swept(typed: str, value: str) -> bool:
    """Whether this job got one of several values, and not what was typed with other spaces or quotes."""

    def bare(text: str) -> str:
        return "".join(letter for letter in text if letter not in " '\"\\")

    return bare(typed) != bare(value) and ("," in typed or "(" in typed)


def _line(error: Any) -> str:
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}".splitlines()[0]
