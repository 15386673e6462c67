"""For methods that draw at random or round to single precision: work in the order of the ids, not of a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.numerics.products import places_in
from bench.numerics.tiles import Scorer, Sparse
from bench.scoring import Model, scorer_of, sparse_scores


def in_id_order(graph: Graph) -> tuple[Graph, Callable[[Model], Model]]:
    """The graph with its users and items sorted by id, and what makes a model of it score in the first numbering."""
    if graph.users.is_monotonic_increasing and graph.items.is_monotonic_increasing:
        return graph, lambda model: model
    users, items = graph.users.argsort(), graph.items.argsort()
    places = places_in(users), places_in(items)
    return graph.select(users, items), lambda model: Renumbered(model, *places)


def unwrapped(model: Any) -> tuple[Any, np.ndarray | slice]:
    """The model in the order of the ids, and the place in it of each item."""
    return (model.model, model.items) if isinstance(model, Renumbered) else (model, slice(None))


@dataclass(frozen=True)
class Renumbered:
    model: Model
    users: np.ndarray
    items: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.model.score(self.users[users]).take(self.items, axis=1)

    def sparse(self, users: np.ndarray) -> Sparse | None:
        found = sparse_scores(self.model, self.users[users])
        return found and replace(found, right=found.right[:, self.items], rest=self._rest)

    def scorer(self, users: np.ndarray) -> Scorer | None:
        found = scorer_of(self.model, self.users[users])
        return (lambda rows, items: found(rows, self.items[items])) if found else None

    @cached_property
    def _rest(self) -> np.ndarray | None:
        found = sparse_scores(self.model, self.users[:1])
        return None if not found or found.rest is None else found.rest[:, self.items]
