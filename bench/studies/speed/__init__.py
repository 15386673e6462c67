"""Time each job beside its peers, in one run, on the same input and cores, after checking that they agree."""

import importlib.util
import statistics
from collections.abc import Callable
from functools import cache
from typing import Any

import pandas as pd
from pydantic import PositiveFloat

from bench.data.graph import Dataset
from bench.errors import BenchError, Infeasible
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context
from bench.studies.cost import measured, timed
from bench.studies.speed import kernel_races, modern_races, ranking_races, whole_runs
from bench.studies.speed.bandwidth import bandwidth
from bench.studies.speed.race import Race

_PEERS = "cornac", "implicit", "lenskit", "similaripy", "sklearn", "sknetwork", "surprise", "torch"
_MOST_RUNS = 5
RACES: dict[str, Callable[..., Race]] = {
    "walk": ranking_races.walk,
    "top_10": ranking_races.top_10,
    "tuning": ranking_races.tuning,
    "cosine": ranking_races.cosine,
    "amazon": ranking_races.amazon,
    "spectral": ranking_races.spectral,
    "eigenpairs": kernel_races.eigenpairs,
    "neighbours": kernel_races.neighbours,
    "item_knn": modern_races.item_knn,
    "polynomial": modern_races.polynomial,
    "ease": modern_races.ease,
    "ials": modern_races.ials,
    "light_gcn": modern_races.light_gcn,
    "whole": whole_runs.whole,
    "tuned": whole_runs.tuned,
}


@schema
class Speed:
    """`races` names the inputs of each job. `jobs` limits the run to some of them."""

    inputs: dict[str, Dataset]
    races: dict[str, list[str]]
    jobs: list[str] | None = None
    patience: PositiveFloat = 8  # seconds after which a contender gets no further runs

    def __post_init__(self) -> None:
        for job in self.jobs or self.races:
            if job not in RACES.keys() & self.races.keys() or self.races[job] - self.inputs.keys():
                raise BenchError(f"the job {job} or its input is unknown; choose from {', '.join(RACES)}")

    def run(self, context: Context) -> Results:
        if missing := [name for name in _PEERS if not importlib.util.find_spec(name)]:
            raise BenchError(f"the peers {', '.join(missing)} are not installed; run `make speed`, or install .[peers]")
        load, rows, facts = cache(lambda name: self.inputs[name].load()), [], dict[str, Any](left_out={})
        cases = [(job, name) for job in self.jobs or self.races for name in self.races[job]]
        for done, (job, name) in enumerate(cases):
            context.progress(f"{job} on {name}", done, len(cases))
            try:
                graph = load(name)
            except BenchError as why:
                context.say(f"{job} on {name} is left out: {why}")
                facts["left_out"][f"{job} on {name}"] = "its data could not be fetched"
                continue
            race = RACES[job](graph)
            label = f"{name} ({graph.caveat})" if graph.caveat else name
            for row in self._time(race, facts["left_out"]):
                context.say(f"{row['seconds']:.3g} s against {row['peer_seconds']:.3g} s for {row['peer']}")
                rows.append({"task": race.task, "dataset": label, **row})
            if race.traffic:
                facts.setdefault("sweep_gb_per_s", {})[label] = race.traffic / rows[-1]["seconds"] / 1e9
        if not rows:
            raise BenchError("no job could run; make their data available")
        context.progress("memory bandwidth and compile time", len(cases), len(cases))
        facts |= {"bandwidth_gb_per_s": bandwidth(), "compile_seconds": whole_runs.compile_seconds()}
        facts["peers"] = whole_runs.versions()
        return Results("speed", {"speed": pd.DataFrame(rows)}, facts)

    def _time(self, race: Race, left_out: dict[str, str]) -> list[dict[str, Any]]:
        race.ours()  # compiles, or loads what was compiled
        ours, _, peak = measured(race.ours)
        seconds, rows = self._median(race.ours, []), []
        for peer in race.peers:
            try:
                theirs, first = timed(peer.job)
            except Infeasible as why:
                left_out[f"{peer.name}, in “{race.task}”,"] = str(why)
                continue
            if not peer.agrees(ours, theirs):
                raise BenchError(f"{peer.name} and walkbench disagree on {race.task}, so their times mean nothing")
            del theirs
            peer_seconds = self._median(peer.job, [first]) / peer.share
            times = {
                "peer": peer.name,
                "seconds": seconds,
                "peer_seconds": peer_seconds,
                "speedup": peer_seconds / seconds,
            }
            memory = {
                "peak_mb": None if race.in_subprocess else peak,
                "peer_peak_mb": measured(peer.job)[2] if race.weigh_peers else None,
            }
            rows.append(times | memory | {"timed_share": peer.share})
        return rows

    def _median(self, job: Callable[[], Any], times: list[float]) -> float:
        while len(times) < _MOST_RUNS and sum(times) < self.patience:
            times.append(timed(job)[1])
        return statistics.median_low(times)
