"""One method on one split: tune it, fit it, and rank the test links."""

import time
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt

from bench.data.filters import Filter
from bench.data.graph import Dataset, Graph
from bench.data.splits import Holdout, Split
from bench.evaluation.lists import of_lists
from bench.evaluation.metrics import OF_LISTS, Evaluation
from bench.evaluation.parameters import Tuned, parameters
from bench.evaluation.protocol import PARTS, Name, Protocol
from bench.evaluation.ranks import Best, Rivals, query_for, scan
from bench.evaluation.search import Search
from bench.evaluation.tuning import Fit, Tuning, Validation, fit
from bench.schema import schema
from bench.scoring import trains
from bench.seeds import derive_seed
from bench.studies.cost import peak_memory, timed
from bench.training import Training


@dataclass
class Trial:
    """All that is kept of it."""

    parameters: dict[str, Any] = field(default_factory=dict)
    surface: list[tuple[dict[str, Any], float]] = field(default_factory=list)  # the objective at each point tried
    edges: dict[str, str] = field(default_factory=dict)
    curve: list[dict[str, float]] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=dict)
    ranks: np.ndarray = field(default_factory=lambda: np.empty((2, 0), int))  # above and tied, for each test link
    of_lists: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Attempt:
    entry: Tuned
    evaluation: Evaluation
    search: Search
    seed: int
    other_readings: tuple[Evaluation, ...] = ()

    @property
    def needs_validation(self) -> bool:
        return bool(self.entry.axes) or trains(self.entry.method)

    def __call__(self, split: Split) -> list[Trial]:
        """A trial for each reading. One that is not tuned has the same model under them all."""
        trials, model = list[Trial](), None
        for attempt in (self, *(replace(self, evaluation=other) for other in self.other_readings)):
            with peak_memory() as peak:
                trial = replace(trials[0]) if trials and not self.needs_validation else Trial()
                if not trial.costs:
                    model = attempt.fit(split, split.known if self.evaluation.refit else None, trial).model
                if not trial.ranks.size or attempt.evaluation.ties != self.evaluation.ties:
                    attempt.test(model, split, trial)
            trial.costs = {**trial.costs, "peak_mb": peak() / 1e6}
            trials.append(trial)
        return trials

    def test(self, model: Any, split: Split, trial: Trial) -> None:
        evaluation, links, known = self.evaluation, split.links(split.test), split.known
        query, rivals = query_for(known, links), Rivals(known, links, 1, evaluation.ties == "index")
        best = Best(known, len(query.users), max(evaluation.cutoffs))
        trial.costs = {**trial.costs, "score_seconds": timed(lambda: scan([model], query, rivals, best))[1]}
        trial.ranks = np.vstack([rivals.above, rivals.tied])
        trial.of_lists = {name: of_lists(name, best.items, known) for name in evaluation.names(OF_LISTS)}

    def fit(self, split: Split | None, refit_to: Graph | None, trial: Trial) -> Fit:
        """The model to use: the search's winner, or its parameters and epochs refitted. `trial` is told how it went."""
        method, epochs, start = self.entry.method, None, time.perf_counter()
        if split and (self.needs_validation or not refit_to):
            tuning = Tuning(
                self.entry, Validation(split.train.afresh(), split.links(split.validation), self.evaluation)
            )
            point, done = tuning.run(self.search, self.seed)
            method, epochs, seconds = done.method, done.training.chosen, tuning.fit_seconds
            trial.surface, trial.edges, trial.curve = tuning.surface(), tuning.edges(point), done.training.curve
            if epochs and epochs == len(trial.curve) > 1:
                trial.edges["chosen_epoch"] = "highest"
            del tuning  # with all that its fits shared
        trial.costs["tuning_seconds"] = (time.perf_counter() - start) * self.needs_validation
        if refit_to:
            done = None  # type: ignore[assignment]  # so that two models are never held
            done = fit(method, refit_to.afresh(), Training(epochs=epochs, label=self.entry.label))
            seconds = [done.seconds]
        trial.costs |= {"fit_seconds": sum(seconds), "fits": len(seconds)}
        chosen = parameters(method) | {"chosen_epoch": epochs}
        trial.parameters = {name: value for name, value in chosen.items() if value is not None}
        return done


@schema
class UnderProtocol:
    """The settings of a study that tunes methods."""

    dataset: Dataset
    methods: Annotated[list[Tuned], Field(min_length=1)]
    seed: NonNegativeInt = 0
    protocol: Name = "singh"
    filter: Filter = Filter()
    split: Holdout = Holdout()
    evaluation: Evaluation = Evaluation()
    search: Search = Search()

    def settled(self, graph: Graph) -> Protocol:
        parts = {name: getattr(self, name) for name in PARTS}
        return Protocol(name=self.protocol, **parts).settled(graph)

    def attempt(self, entry: Tuned, protocol: Protocol, repeat: int, *others: Evaluation) -> Attempt:
        entry = entry.seeded(derive_seed(self.seed, "method", repeat))
        return Attempt(entry, protocol.evaluation, protocol.search, derive_seed(self.seed, "search", repeat), others)
