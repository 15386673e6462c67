"""PureSVD."""

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.common import reused
from bench.methods.linear import Capped, Linear
from bench.methods.models import Projection
from bench.numerics.gram import most_owned
from bench.numerics.singular import leading_singular, projection, singular_bytes, singular_seconds, whole_rank
from bench.schema import require_set, schema, tuned

_RANKS = 2, 6, 16, 40, 100, 250, 600, 1200
_TOLERANCE = 1e-5
_ROUNDING = 1e-10  # a smaller entry of a unit vector is set to 0, so that items which a user cannot reach tie


@schema
class PureSvd(Linear):
    """Project each user's row on the leading singular vectors.

        score = X V Vᵀ = U Uᵀ X,  where X ≈ U Σ Vᵀ has `rank` terms

    >>> from bench import make_graph
    >>> PureSvd(rank=1).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).round(2)
    array([[0.35, 0.44, 0.19]])

    Cremonesi, Koren and Turrin, "Performance of Recommender Algorithms on Top-N Recommendation Tasks", RecSys 2010.
    """

    rank: PositiveInt | None = tuned(*_RANKS, costly="if large")

    @property
    def label(self) -> str:
        return "PureSVD"

    def exact_bytes(self, graph: Graph) -> float:
        rank = min(self.rank or max(_RANKS), self.side(graph))
        return singular_bytes(graph.owned.shape, rank) + 16 * rank * graph.n_items

    def seconds(self, graph: Graph, users: int) -> float:
        return 0.0 if self.suited_to(graph)[1] else singular_seconds(graph.owned, self.rank or max(_RANKS))

    def fit(self, graph: Graph) -> Projection | Capped:
        require_set(self)
        rank, exact = self.rank or 0, self.is_exact(graph)
        head = np.arange(graph.n_items) if exact else most_owned(graph.owners, self.head)

        def decomposed() -> tuple[np.ndarray, np.ndarray]:
            return leading_singular(graph.owned[:, head], rank + 1, tolerance=_TOLERANCE)

        values, vectors = reused(graph, f"svd of {len(head)}", self, "rank", decomposed, rank)
        V = vectors[:, : whole_rank(values, rank)]
        if exact:
            return Projection(graph.owned, V * (np.abs(V) > _ROUNDING))
        no_tail = np.zeros(graph.n_items)
        return Capped.of(graph, head, projection(V / values[: V.shape[1]]), no_tail, no_tail + 1)

    def fold_in(
        self, model: Projection | Capped, graph: Graph, links: sp.csr_array, friends: sp.csr_array
    ) -> np.ndarray:
        return model.of_rows(links) if isinstance(model, Capped) else links @ model.items @ model.items.T
