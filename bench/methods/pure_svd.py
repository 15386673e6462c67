"""PureSVD."""

from functools import partial

import numpy as np
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.common import reused
from bench.methods.linear import Capped, Linear
from bench.methods.models import ItemWeights, UserWeights
from bench.numerics.singular import leading_singular, projection, whole_rank
from bench.schema import require_set, schema, tuned


@schema
class PureSvd(Linear):
    """Project each user's row on the leading singular vectors.

        score = X V Vᵀ = U Uᵀ X,  where X ≈ U Σ Vᵀ has `rank` terms

    >>> from bench import make_graph
    >>> PureSvd(rank=1).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).round(2)
    array([[0.35, 0.44, 0.19]])

    Cremonesi, Koren and Turrin, "Performance of Recommender Algorithms on Top-N Recommendation Tasks", RecSys 2010.
    """

    rank: PositiveInt | None = tuned(2, 6, 16, 40, 100, 250, 600, 1200)

    @property
    def label(self) -> str:
        return "PureSVD"

    def fit(self, graph: Graph) -> ItemWeights | UserWeights | Capped:
        require_set(self)
        X, head, rank = graph.owned, self.solved_items(graph), self.rank or 0
        smaller_side = X.T.tocsr() if self.has_few_users(graph) else X[:, head]
        values, vectors = reused(graph, "svd", self, "rank", partial(leading_singular, smaller_side, rank + 1), rank)
        kept = slice(whole_rank(values, rank))
        if self.has_few_users(graph):
            return UserWeights(projection(vectors[:, kept]), smaller_side)
        if len(head) == graph.n_items:
            return ItemWeights(X, projection(vectors[:, kept]))
        no_tail = np.zeros(graph.n_items)
        return Capped.of(graph, head, projection(vectors[:, kept] / values[kept]), no_tail, no_tail + 1)
