"""User-based collaborative filtering."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.common import Remembering, absorption, cosine_index
from bench.numerics.neighbours import CosineIndex, Neighbours
from bench.numerics.products import normalise_rows, scaled
from bench.numerics.similarity import inverse_norms
from bench.numerics.tiles import TILE_CELLS, Query, Sparse
from bench.numerics.two_step import TwoStep
from bench.schema import require_set, schema, tuned


@schema
class Cosine(Remembering):
    """Recommend what the most similar users own.

        score(u) = Σ cos(u, v) G[v] / Σ cos(u, v),  over u's `neighbours` nearest users v

    Row v of G spreads 1 over v's items, by their counts if `counts`. With `include_self`, u takes one of the places.

    >>> from bench import make_graph
    >>> Cosine(neighbours=1).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])
    array([[0.5, 0.5, 0. ]])

    Singh, Gunawardana, Meek and Surendran, "Recommendations using Absorbing Random Walks", NESCAI 2007, §4.
    """

    neighbours: PositiveInt | Literal["all"] | None = tuned(1, 3, 10, 20, 50, 100, 200, 500, 1000)
    counts: bool = False
    include_self: bool = False

    @property
    def label(self) -> str:
        return f"Cosine-{str(self.neighbours or 'N').capitalize()}"

    def fit(self, graph: Graph) -> NearestUsers | AllUsers:
        require_set(self)
        links, picks = graph.ownership(self.counts), absorption(graph, self.counts).by_node
        if isinstance(self.neighbours, int):
            size = min(self.neighbours, graph.n_users)
            return NearestUsers(cosine_index(graph, self.counts), picks, size, self.include_self)
        unit = scaled(links, rows=inverse_norms(links))
        return AllUsers(unit, TwoStep(unit, picks), self.include_self)


@dataclass(frozen=True)
class NearestUsers:
    basis: CosineIndex
    picks: sp.csr_array
    size: int
    include_self: bool

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._mean(self.basis.search(users, self.size, self.include_self)).dense()

    @staticmethod
    def tiles(models: Sequence[NearestUsers], query: Query) -> Iterator[Sparse]:
        """One search, for the largest N, serves every N."""
        index, largest = models[0].basis, max(model.size for model in models)
        for start, users in query.sparse_blocks(most=max(8, TILE_CELLS // largest)):
            found = {own: index.search(users, largest, own) for own in {model.include_self for model in models}}
            for place, model in enumerate(models):
                yield replace(model._mean(found[model.include_self]), models=[place], start=start)

    def _mean(self, found: Neighbours) -> Sparse:
        return Sparse(found.weights(self.size, normalised=True), self.picks)


@dataclass(frozen=True)
class AllUsers:
    """With every user a neighbour the sum is linear, and needs no search."""

    unit: sp.csr_array
    through_users: TwoStep
    include_self: bool

    def score(self, users: np.ndarray) -> np.ndarray:
        scores = self.through_users.after(self.unit[users])
        if not self.include_self:
            own = self.through_users.forth[users].tocoo()
            left = scores[own.row, own.col] - own.data
            scores[own.row, own.col] = np.where(left > 1e-12 * own.data, left, 0)
        return normalise_rows(scores)
