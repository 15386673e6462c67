"""Personalised PageRank (Haveliwala, WWW 2002) on the augmented graph W of Singh et al., §2."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from pydantic import Field, NonNegativeFloat

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.common import grouped
from bench.methods.linear import lane_blocks
from bench.numerics.lanes import LANES
from bench.numerics.products import sparse_dense, stochastic
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile

_SPARSE_STEPS = 2  # after these, a walk has reached too many nodes for sparse products to pay


@schema
class PageRank:
    """`(1 - d) Σ dᵏ Tᵏ` over k = 1 to `steps`, at the items. `T = D⁻¹W`, and social links weigh `social_weight`.

    Unlike the absorbing walk, this one goes on from an item to its owners, and so needs no social links.
    """

    damping: Annotated[float, Field(gt=0, lt=1)] | None = tuned(0.003, 0.02, 0.1, 0.3, 0.6, 0.95)
    social_weight: NonNegativeFloat = 1.0
    steps: Annotated[int, Field(ge=3, le=1000)] = 5

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["PageRank"], graph: Graph, query: Query) -> Iterator[Tile]:
        for first, members in grouped(variants, lambda v: (v.social_weight, v.steps)):
            require_memory(8 * LANES * (2 * graph.n_users + (first.steps + 2) * graph.n_items), "PageRank's steps")
            chain = graph.shared(("augmented chain", first.social_weight), partial(first._chain, graph))
            dampings = np.array([[variants[member].damping] for member in members], dtype=float)
            mix = (1 - dampings) * dampings ** np.arange(1, first.steps + 1)
            for start, users in lane_blocks(graph, query):
                yield Tile(members, start, _at_items(*chain, users, first.steps), mix)

    def _chain(self, graph: Graph) -> tuple[sp.csr_array, sp.csr_array, sp.csr_array]:
        """T, its transpose, and the items' rows of that."""
        social = self.social_weight * graph.social.maximum(0)
        forward = stochastic(sp.block_array([[social, graph.owned], [graph.owned.T, None]], format="csr"))
        backward = forward.T.tocsr()
        return forward, backward, backward[graph.n_users :]


def _at_items(
    forward: sp.csr_array, backward: sp.csr_array, into_items: sp.csr_array, users: np.ndarray, steps: int
) -> np.ndarray:
    """Users × steps × items: the chance of standing at each item."""
    n_items = into_items.shape[0]
    terms, near = np.empty((len(users), steps, n_items)), forward[users]
    for step in range(_SPARSE_STEPS):
        near = near @ forward if step else near
        terms[:, step] = near[:, -n_items:].toarray()
    visits = near.T.toarray(order="C")
    for step in range(_SPARSE_STEPS, steps):
        visits = sparse_dense(backward if step < steps - 1 else into_items, visits)
        terms[:, step] = visits[-n_items:].T
    return terms
