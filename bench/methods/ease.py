"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019)."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import PositiveFloat

from bench.data.graph import Graph
from bench.methods.linear import Linear, lane_blocks
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile


@schema
class Ease(Linear):
    """Ridge regression of each item on all the others: `X (I - P / diag P)`, with `P = (XᵀX + ridge · I)⁻¹`.

    For an item that the user does not own this is `X P XᵀX` over one less the item's leverage.
    """

    ridge: PositiveFloat | None = tuned(3, 10, 30, 100, 300, 1000, 5000)

    @property
    def label(self) -> str:
        return "EASE"

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["Ease"], graph: Graph, query: Query) -> Iterator[Tile]:
        for index, variant in enumerate(variants):
            gram = variant.gram(graph)
            gains = 1 / (gram.values + variant.ridge)
            scale = 1 / np.maximum(1 - gram.leverages(gains), 1e-12)
            for start, users in lane_blocks(graph, query):
                yield Tile([index], start, gram.rebuild(users, gains, variant.ridge)[:, None], scale=scale)
