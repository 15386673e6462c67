"""See a sweep's jobs through Hydra's launchers, which give up at the first process that dies."""

import dataclasses
import json
import sys
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from bench.cli.overrides import quoted
from bench.cli.sweep_job import one_line, run_apart, write_note
from bench.errors import BenchError

Launch = Callable[[Callable[[DictConfig], None], list[str]], None]
_OUT_OF_TIME = "it reached submitit's time limit; raise hydra.launcher.timeout_min"


def by_key(overrides: Iterable[str]) -> dict[str, str]:
    return dict(override.lstrip("+").split("=", 1) for override in overrides if "=" in override)


@dataclasses.dataclass(frozen=True)
class Jobs:
    """What a launcher calls for each job, in any process. Each job leaves a note of how it ended."""

    folder: Path
    notes: Path
    typed: dict[str, str]
    handling: tuple[str, ...]

    def run(self, launch: Launch) -> BenchError | None:
        """Return once no job is running, with what stopped the launcher, if anything did."""
        ended_before = None
        while True:
            try:
                launch(self, [f"hydra.sweep.dir={quoted(str(self.notes))}"])
                return None
            except Exception as error:
                ended = set(self.notes.glob("*.ended"))
                if not isinstance(error, BrokenProcessPool) or ended == ended_before:
                    self._settle(error)
                    return (
                        error
                        if isinstance(error, BenchError)
                        else BenchError(f"the launcher stopped: {one_line(error)}")
                    )
                print("One of joblib's workers was killed; restarting the unfinished jobs.", file=sys.stderr)
                ended_before = ended

    def outcomes(self) -> list[dict[str, Any]]:
        notes = sorted(self.notes.glob("*.json"), key=lambda note: int(note.stem))
        return [json.loads(note.read_bytes()) for note in notes]

    def __call__(self, config: DictConfig) -> None:
        hydra = HydraConfig.get()
        number, overrides = hydra.job.num, hydra.overrides.task
        if (ended := self.notes / f"{number}.ended").exists():  # it ended before the launcher was restarted
            return
        name = self._note(number, overrides, "it was killed before it finished")
        arguments = [f"{key}={value}" for key, value in self._settings(overrides).items()]
        try:
            job = name, hydra.runtime.choices["experiment"], OmegaConf.to_container(config, resolve=True), arguments
            failure = run_apart(self.notes / f"{number}.reply", self.folder / str(number), *job)
        except Exception as error:
            failure = _OUT_OF_TIME if "timed-out" in str(error) else one_line(error)
        self._note(number, overrides, failure)
        ended.touch()

    def _settle(self, error: Exception) -> None:
        """Wait for submitit's other jobs, and note any that never began. Only the launcher's frame knows of them."""
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_name == "launch" and "job_overrides" in (held := frame.f_locals):
                for job in held.get("jobs", ()):
                    job.wait()
                for number, overrides in enumerate(held["job_overrides"], held["initial_job_idx"]):
                    if not (self.notes / f"{number}.json").exists():
                        self._note(number, overrides, "it never started")

    def _note(self, number: int, overrides: Iterable[str], error: str | None) -> str:
        """Return the job's name."""
        swept = {key: value for key, value in self._settings(overrides).items() if self._is_swept(key, value)}
        name = " ".join(f"{key}={value}" for key, value in swept.items())
        write_note(
            self.notes / f"{number}.json", json.dumps({"number": number, "name": name, "swept": swept, "error": error})
        )
        return name

    def _settings(self, overrides: Iterable[str]) -> dict[str, str]:
        return {key: value.strip("'") for key, value in by_key(overrides).items() if key not in self.handling}

    def _is_swept(self, key: str, value: str) -> bool:
        """Whether this job got one of several values, and not what was typed with other spaces or quotes."""

        def bare(text: str) -> str:
            return "".join(letter for letter in text if letter not in " '\"\\")

        typed = self.typed.get(key, value)
        return bare(typed) != bare(value) and ("," in typed or "(" in typed)
