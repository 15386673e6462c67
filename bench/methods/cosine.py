"""User-based collaborative filtering, §4 of Singh et al."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.common import absorption, cosine_index, grouped
from bench.numerics.neighbours import Neighbours
from bench.numerics.products import normalise_rows, scaled, sparse_sparse, stochastic
from bench.numerics.similarity import inverse_norms
from bench.numerics.two_step import TwoStep
from bench.schema import require_set, schema, tuned
from bench.scoring import TILE_CELLS, Query, Tile


@schema
class Cosine:
    """The mean of the rows of G over a user's N nearest users, weighted by cosine."""

    neighbours: PositiveInt | Literal["all"] | None = tuned(1, 3, 10, 20, 50, 100, 200, 500, 1000)
    counts: bool = False
    include_self: bool = False  # whether the user takes one of the N places

    @property
    def label(self) -> str:
        return f"Cosine-{str(self.neighbours or 'N').capitalize()}"

    def fit(self, graph: Graph) -> "NearestUsers":
        require_set(self)
        return NearestUsers(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["Cosine"], graph: Graph, query: Query) -> Iterator[Tile]:
        """One search, for the largest N, serves every N."""
        for first, members in grouped(variants, lambda v: (v.counts, v.include_self, v.neighbours == "all")):
            if first.neighbours == "all":
                for start, users in query.user_blocks(least=32):
                    yield Tile(members, start, first.fit(graph).score(users)[:, None], np.ones((len(members), 1)))
                continue
            sizes = {member: int(variants[member].neighbours or 0) for member in members}
            largest = min(max(sizes.values()), graph.n_users)
            for start, users in query.user_blocks(most=max(8, TILE_CELLS // largest)):
                found = cosine_index(graph, first.counts).search(users, largest, first.include_self)
                for member, size in sizes.items():
                    yield Tile([member], start, _mean(found, size, absorption(graph, first.counts))[:, None])


@dataclass(frozen=True)
class NearestUsers:
    method: Cosine
    graph: Graph

    def score(self, users: np.ndarray) -> np.ndarray:
        graph, size, counts = self.graph, self.method.neighbours, self.method.counts
        links, picks = graph.ownership(counts), absorption(graph, counts)
        assert size is not None
        if size != "all":
            return _mean(cosine_index(graph, counts).search(users, size, self.method.include_self), size, picks)
        # With every user a neighbour the sum is linear, and needs no search.
        unit = graph.shared(("unit rows", counts), lambda: scaled(links, rows=inverse_norms(links)))
        scores = graph.shared(("all neighbours", counts), lambda: TwoStep(unit, picks)).after(unit[users])
        if not self.method.include_self:
            own = picks[users].tocoo()
            left = scores[own.row, own.col] - own.data
            scores[own.row, own.col] = np.where(left > 1e-12 * own.data, left, 0)
        return normalise_rows(scores)


def _mean(found: Neighbours, size: int, picks: sp.csr_array) -> np.ndarray:
    return sparse_sparse(stochastic(found.weights(size)), picks)
