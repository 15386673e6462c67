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
from bench.numerics.lanes import LANES
from bench.numerics.products import sparse_dense, stochastic
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile

_FEW_ITEMS = 1000


@schema
class PageRank:
    """`(1 - d) Σ dᵏ Tᵏ` over k = 1 to `steps`, at the items. `T = D⁻¹W`, and social links weigh `social_weight`.

    Unlike the absorbing walk, this one goes on from an item to its owners, and so needs no social links.
    """

    damping: Annotated[float, Field(gt=0, lt=1)] | None = tuned(0.003, 0.02, 0.1, 0.3, 0.6, 0.95)
    social_weight: NonNegativeFloat = 0.2  # the paper's W has 1, which ranks worse
    steps: Annotated[int, Field(ge=3, le=1000)] = 5

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["PageRank"], graph: Graph, query: Query) -> Iterator[Tile]:
        for first, members in grouped(variants, lambda v: (v.social_weight, v.steps)):
            forward, backward = graph.shared(("augmented", first.social_weight), partial(first._transitions, graph))
            dampings = np.array([[variants[member].damping] for member in members], dtype=float)
            mix = (1 - dampings) * dampings ** np.arange(1, first.steps + 1)
            few_items = graph.n_items <= min(len(query.users), _FEW_ITEMS)  # then walking back from them is quicker
            size = 4 * _FEW_ITEMS if few_items else LANES
            require_memory(8 * (size * first.steps * graph.n_items + 2 * LANES * forward.shape[0]), "PageRank's steps")
            for start, users in query.user_blocks(least=size, most=size):
                terms = np.empty((len(users), first.steps, graph.n_items))
                if few_items:
                    for item in range(0, graph.n_items, LANES):
                        ends = backward[graph.n_users + item : graph.n_users + item + LANES]
                        for step, chances in enumerate(_walk(ends, forward, first.steps)):
                            terms[:, step, item : item + LANES] = chances[users]
                else:
                    for step, chances in enumerate(_walk(forward[users], backward, first.steps)):
                        terms[:, step] = chances[graph.n_users :].T
                yield Tile(members, start, terms, mix)

    def _transitions(self, graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
        """T and its transpose. Users come before items, and a link to a foe is no link."""
        social = self.social_weight * graph.social.maximum(0)
        forward = stochastic(sp.block_array([[social, graph.owned], [graph.owned.T, None]], format="csr"))
        return forward, forward.T.tocsr()


def _walk(first_step: sp.csr_array, onward: sp.csr_array, steps: int) -> Iterator[np.ndarray]:
    """After each step, a column for each row of `first_step`."""
    chances = first_step.T.toarray(order="C")
    yield chances
    for _ in range(steps - 1):
        chances = sparse_dense(onward, chances)
        yield chances
