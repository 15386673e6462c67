"""Choose a method's unset parameters and its number of epochs on validation links. No test link comes here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.data.splits import Links
from bench.evaluation.metrics import Evaluation, HeldOut
from bench.evaluation.parameters import Tuned, with_parameters
from bench.evaluation.ranks import rank_links
from bench.evaluation.search import ROUNDING, Point, Search
from bench.scoring import Model, basis_of, fitted
from bench.training import Training

_NEAR_AN_END = 0.05  # a best value within this share of a range's end is reported as at its edge


@dataclass(frozen=True)
class Validation:
    train: Graph
    links: Links
    evaluation: Evaluation

    @cached_property
    def _held_out(self) -> HeldOut:
        owners = self.train.owners + np.bincount(self.links.items, minlength=self.train.n_items)
        utility = self.evaluation.utilities(owners, self.train.n_users)[self.links.items]
        return HeldOut(np.unique(self.links.users, return_inverse=True)[1], utility, self.evaluation.half_life)

    def scores(self, models: Sequence[Model]) -> list[float]:
        """The objective of models of one basis."""
        asked = self.evaluation
        ranks = rank_links(models, self.train, self.links, asked.ties == "index", asked.horizon)
        return [self._held_out.value(asked.objective, *each) for each in zip(ranks.above, ranks.tied, strict=True)]


@dataclass(frozen=True)
class Fit:
    method: Any
    model: Model
    training: Training
    seconds: float


def fit(method: Any, graph: Graph, training: Training) -> Fit:
    start = time.perf_counter()
    return Fit(method, fitted(method, graph, training), training, time.perf_counter() - start)


@dataclass
class Tuning:
    """One search. It holds the model of the best point so far, so that the winner need not be fitted again."""

    entry: Tuned
    validation: Validation
    scores: dict[Point, float] = field(default_factory=dict)
    fit_seconds: list[float] = field(default_factory=list)
    _best: tuple[Point, Fit] | None = None

    def run(self, search: Search, seed: int) -> tuple[Point, Fit]:
        point = search.run(self.entry, self._score, seed) if self.entry.axes else ()
        kept, self._best = self._best, None
        return kept if kept and kept[0] == point else (point, self._fit(point))

    def surface(self) -> list[tuple[dict[str, Any], float]]:
        return [(self.entry.at(point), score) for point, score in sorted(self.scores.items())]

    def edges(self, point: Point) -> dict[str, str]:
        """The parameters whose best value is the `lowest` or `highest` tried, where going further might gain."""
        found, best = dict[str, str](), self.scores.get(point, 0.0)
        level = [other for other, score in self.scores.items() if abs(score - best) <= ROUNDING * best]
        for place, (name, axis) in enumerate(self.entry.axes.items()):
            is_flat = any(np.flatnonzero(np.not_equal(other, point)).tolist() == [place] for other in level)
            if axis.is_numeric and axis.last and not is_flat:
                for edge, value in (("lowest", min(axis.values)), ("highest", max(axis.values))):
                    if value != 0 and abs(point[place] - axis.values.index(value)) <= _NEAR_AN_END:
                        found[name] = edge
        return found

    def _fit(self, point: Point) -> Fit:
        training = Training(lambda model: self.validation.scores([model])[0], label=self.entry.label)
        done = fit(with_parameters(self.entry.method, self.entry.at(point)), self.validation.train, training)
        self.fit_seconds.append(done.seconds)
        return done

    def _score(self, points: Sequence[Point]) -> np.ndarray:
        # Last to first, since a grid's largest rank or neighbourhood serves the smaller ones.
        batch: list[tuple[Point, Fit]] = []  # models that can be scored together
        for point in [point for point in reversed(points) if point not in self.scores]:
            batch.append((point, self._fit(point)))
            if basis_of(batch[-1][1].model) is not basis_of(batch[0][1].model):
                self._judge(batch, len(batch) - 1)
            if basis_of(batch[-1][1].model) is batch[-1][1].model:  # it shares nothing, so free it before the next fit
                self._judge(batch, 1)
        self._judge(batch, len(batch))
        return np.array([self.scores[point] for point in points])

    def _judge(self, batch: list[tuple[Point, Fit]], count: int) -> None:
        """Score the first models of a batch, and take them out of it."""
        scores = self.validation.scores([done.model for _, done in batch[:count]]) if count else []
        for score in scores:
            tried = batch.pop(0)
            self.scores[tried[0]] = score
            if not self._best or score >= self.scores[self._best[0]] * (1 - ROUNDING):
                self._best = tried
