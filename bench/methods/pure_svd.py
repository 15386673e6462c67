"""PureSVD (Cremonesi, Koren and Turrin, RecSys 2010)."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.linear import Linear, lane_blocks
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile

_REPEATED = 1e-8  # relative gap below which two eigenvalues are one, and their vectors in no particular order


@schema
class PureSvd(Linear):
    """`X V Vᵀ`, for the `rank` leading right singular vectors V of the ownership matrix X."""

    rank: PositiveInt | None = tuned(2, 6, 16, 40, 100, 250, 600, 1200)

    @property
    def label(self) -> str:
        return "PureSVD"

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["PureSvd"], graph: Graph, query: Query) -> Iterator[Tile]:
        for index, variant in enumerate(variants):
            gram = variant.gram(graph)
            next_value = np.append(gram.values, 0)[min(variant.rank or 0, len(gram.values))]
            gains = 1 / gram.values[gram.values > next_value * (1 + _REPEATED)]
            for start, users in lane_blocks(graph, query):
                yield Tile([index], start, gram.rebuild(users, gains)[:, None])
