"""Rank for R_p, which rewards rare items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from bench.data.graph import Graph
from bench.methods.common import reused
from bench.numerics.tiles import Lifts, Query, Sparse, Tile
from bench.schema import require_set, schema, tuned
from bench.scoring import Method, Model, basis_of, fitted, label_of, tiles_of
from bench.training import Training


def estimated_utility(owners: np.ndarray, n_users: int) -> np.ndarray:
    """`-log((owners + 1) / (n + 1))`. An item that everyone owns counts half an owner less, to stay positive."""
    return -np.log((np.minimum(owners, n_users - 0.5) + 1) / (n_users + 1))


def lifted(scores: np.ndarray, lifts: np.ndarray) -> np.ndarray:
    return np.where(scores >= 0, scores * lifts, scores / lifts)


@schema
class Utility:
    """Weigh any method's scores by a power of each item's utility.

        score · utility^power

    A negative score is divided instead, so that rarity lifts an item at either sign.

    >>> from bench import make_graph
    >>> from bench.methods.popularity import Popularity
    >>> Utility(method=Popularity(), power=2).fit(make_graph([[1, 0], [1, 0], [0, 1]])).score([0]).round(2)
    array([[0.17, 0.48]])

    Utility is that of Singh et al., §6.1, estimated from the training links.
    """

    method: Method
    power: Annotated[float, Field(ge=0, le=20)] | None = tuned(0, 0.5, 1, 2, 4, 8)

    @property
    def label(self) -> str:
        return f"{label_of(self.method)} + utility"

    def fit(self, graph: Graph, training: Training | None = None) -> Lifted:
        require_set(self)
        own = training or Training()
        model, first = reused(graph, "wrapped", self.method, "", lambda: (fitted(self.method, graph, own), own))
        own.curve, own.chosen = first.curve, first.chosen  # every power shares one fit
        utility = graph.shared("utility", lambda: estimated_utility(graph.owners, graph.n_users))
        return Lifted(model, graph.shared(("lifts", self.power), lambda: utility ** (self.power or 0)))


@dataclass(frozen=True)
class Lifted:
    model: Model
    lifts: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return lifted(self.model.score(users), self.lifts)

    @property
    def basis(self) -> object:
        return basis_of(self.model)

    @staticmethod
    def tiles(models: Sequence[Lifted], query: Query) -> Iterator[Tile | Sparse]:
        """Each wrapped model is scored once, whatever the number of powers."""
        wrapped = list({id(each.model): each.model for each in models}.values())
        wrappers = [[place for place, each in enumerate(models) if each.model is model] for model in wrapped]
        distinct = {id(each.lifts): each.lifts for each in models}
        factors = np.stack(list(distinct.values()))
        of_model = np.array([list(distinct).index(id(each.lifts)) for each in models])
        for tile in tiles_of(wrapped, query):
            rows, places = np.array([(row, at) for row, own in enumerate(tile.models) for at in wrappers[own]]).T
            lifts = Lifts(factors, of_model[places])
            if tile.lifts:
                lifts = Lifts(factors[lifts.rows] * tile.lifts.factors[tile.lifts.rows[rows]], np.arange(len(rows)))
            yield replace(tile, models=places, mix=tile.mix[rows], lifts=lifts)
