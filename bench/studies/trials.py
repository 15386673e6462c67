"""One method on one split: tune it, fit it, and rank the test links."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

from bench.data.filters import Filter
from bench.data.graph import Dataset, Graph
from bench.data.splits import Holdout, Links, Split
from bench.errors import Infeasible
from bench.evaluation.lists import of_lists
from bench.evaluation.metrics import OF_LISTS, Evaluation
from bench.evaluation.pace import Pace
from bench.evaluation.parameters import Tuned, layers, parameters
from bench.evaluation.protocol import PARTS, Name, Protocol
from bench.evaluation.ranks import Best, Rivals, query_for, scan
from bench.evaluation.search import Search
from bench.evaluation.tuning import Fit, Tuning, Validation, fit
from bench.schema import schema
from bench.scoring import Model, trains
from bench.seeds import derive_seed, generator
from bench.studies.context import Context
from bench.studies.cost import peak_memory, timed
from bench.training import Training

_SLOW_MINUTES = 0.5


def _minutes(entry: Tuned, graph: Graph, users: int) -> float:
    """What a method expects its search, its fit and the scores of so many users to take on two cores, if it says."""
    estimate = getattr(layers(entry.method)[-1], "seconds", None)
    return estimate(graph, users) / 60 if callable(estimate) else 0.0


@dataclass
class Trial:
    """All that is kept of it."""

    parameters: dict[str, Any] = field(default_factory=dict)
    surface: list[tuple[dict[str, Any], float]] = field(default_factory=list)  # the objective at each point tried
    edges: dict[str, str] = field(default_factory=dict)
    curve: list[dict[str, float]] = field(default_factory=list)
    costs: dict[str, float] = field(default_factory=lambda: {"tuning_seconds": 0.0})
    ranks: np.ndarray = field(default_factory=lambda: np.empty((2, 0), int))  # above and tied, for each test link
    of_lists: dict[str, Any] = field(default_factory=dict)

    def note(self, method: Any, epochs: int | None, fit_seconds: list[float]) -> None:
        chosen = parameters(method) | {"chosen_epoch": epochs}
        self.parameters = {
            name: value for name, value in chosen.items() if np.isscalar(value) or isinstance(value, tuple | list)
        }
        self.costs |= {"fit_seconds": sum(fit_seconds), "fits": len(fit_seconds)}


@dataclass(frozen=True)
class Attempt:
    entry: Tuned
    evaluation: Evaluation
    search: Search
    seed: int
    other_readings: tuple[Evaluation, ...] = ()
    most_minutes: float | None = None

    @property
    def needs_validation(self) -> bool:
        return bool(self.entry.axes) or trains(self.entry.method)

    @property
    def _aimed(self) -> Tuned:
        return self.entry.aimed(self.evaluation)

    def __call__(self, split: Split) -> list[Trial]:
        """A trial for each reading. A method that does not heed the objective has the same model under them all."""
        self.require_time(split.graph, split.test_users)
        with peak_memory() as peak:
            trials = [first := Trial()]
            model = self._model(split, first)
            self._test(model, split, first)
        first.costs["peak_mb"] = peak() / 1e6
        for other in (replace(self, evaluation=reading) for reading in self.other_readings):
            trials.append(trial := replace(first, costs=dict(first.costs)))
            anew = self.needs_validation or other._aimed.method is not self.entry.method
            if anew or other.evaluation.ties != self.evaluation.ties:
                other._test(other._model(split, trial) if anew else model, split, trial)
        return trials

    def refitted(self, split: Split | None, graph: Graph, trial: Trial) -> Fit:
        """A fit to `graph`, with the parameters and the epochs that win on the split's validation links."""
        method, epochs = self._aimed.method, None
        if split and self.needs_validation:
            winner = self._winner(split, trial)
            method, epochs = winner.method, winner.training.chosen
            del winner  # so that two models are never held
        done = fit(method, graph.afresh(), Training(epochs=epochs, label=self.entry.label))
        trial.note(method, epochs, [done.seconds])
        return done

    def require_time(self, graph: Graph, users: int) -> None:
        if (minutes := _minutes(self.entry, graph, users)) > (self.most_minutes or np.inf):
            raise Infeasible(f"would take about {minutes:,.0f} min on two cores; to run it, raise most_minutes")

    def _model(self, split: Split, trial: Trial) -> Model:
        return (self.refitted(split, split.known, trial) if self.evaluation.refit else self._winner(split, trial)).model

    def _winner(self, split: Split, trial: Trial) -> Fit:
        tuning = Tuning(self._aimed, Validation(split.train.afresh(), self._validation_links(split), self.evaluation))
        (point, done), seconds = timed(lambda: tuning.run(self.search, self.seed))
        trial.surface, trial.edges, trial.curve = tuning.surface(), tuning.edges(point), done.training.curve
        if done.training.chosen == len(trial.curve) > 1:
            trial.edges["chosen_epoch"] = "highest"
        trial.costs["tuning_seconds"] = seconds * self.needs_validation
        trial.note(done.method, done.training.chosen, tuning.fit_seconds)
        return done

    def _validation_links(self, split: Split) -> Links:
        """Those of at most `search.users` users, who are the same for every method."""
        links, most = split.links(split.validation), self.search.users
        users = np.unique(links.users)
        if not isinstance(most, int) or len(users) <= most:
            return links
        drawn = generator(self.seed, "users").permutation(users[split.graph.users[users].argsort()])[:most]
        return split.links(split.validation[np.isin(links.users, drawn)])

    def _test(self, model: Model, split: Split, trial: Trial) -> None:
        evaluation, links, known = self.evaluation, split.links(split.test), split.known
        query, rivals = query_for(known, links), Rivals(known, links, 1, evaluation.ties == "index")
        best = Best(known, len(query.users), max(evaluation.cutoffs))
        pace = Pace(self.most_minutes or np.inf, len(query.users))
        trial.costs["score_seconds"] = timed(lambda: scan([model], query, rivals, best, pace=pace))[1]
        trial.ranks = np.vstack([rivals.above, rivals.tied])
        trial.of_lists = {name: of_lists(name, best.items, known) for name in evaluation.names(OF_LISTS)}


@schema
class OnData:
    """The settings that decide a study's splits."""

    dataset: Dataset
    seed: NonNegativeInt = 0
    protocol: Name = "singh"
    filter: Filter = Filter()
    split: Holdout = Holdout()
    evaluation: Evaluation = Evaluation()
    search: Search = Search()

    def settled(self, graph: Graph) -> Protocol:
        parts = {name: getattr(self, name) for name in PARTS}
        return Protocol(name=self.protocol, **parts).settled(graph)


@schema
class UnderProtocol(OnData):
    """The settings of a study that tunes methods."""

    methods: Annotated[list[Tuned], Field(min_length=1)]
    most_minutes: PositiveFloat | None = None  # a method that would take longer on one split is left out

    def entries(self, graph: Graph, users: int, context: Context) -> list[Tuned]:
        """The methods as they will run on this data, ranking for so many users. Any that will be slow says so now."""
        entries = [entry.suited_to(graph) for entry in self.methods]
        for entry in entries:
            if _SLOW_MINUTES < (minutes := _minutes(entry, graph, users)) <= (self.most_minutes or np.inf):
                context.warn(f"{entry.label} will be slow: up to about {max(1, round(minutes))} min on two cores.")
        return entries

    def attempt(self, entry: Tuned, protocol: Protocol, repeat: int, *others: Evaluation) -> Attempt:
        entry = entry.seeded(derive_seed(self.seed, "method", repeat))
        seed = derive_seed(self.seed, "search", repeat)
        return Attempt(entry, protocol.evaluation, protocol.search, seed, others, self.most_minutes)
