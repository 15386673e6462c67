"""Spectral co-clustering as a recommender."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.methods.common import absorption, reused
from bench.numerics.products import inverse, scaled, sparse_dense, stochastic
from bench.numerics.singular import leading_singular, product_components, singular_seconds, whole_rank
from bench.numerics.tiles import ALL, Index, Scorer
from bench.schema import require_set, schema, tuned

_RANKS = 2, 4, 8, 16, 32, 64, 128, 256
_EMPTY = 1e-13  # a row or column sum below this is rounding


@schema
class Spectral:
    """Embed users and items by `rank` singular vectors of G (Spectral-A), or of UᵀG or UG (Spectral-B).

        score(u, g) = -‖Dᵤ^-½ L[u] - Dᵢ^-½ R[g]‖²,  where Dᵤ^-½ G Dᵢ^-½ ≈ L Σ Rᵀ and D holds G's row or column sums

    Only the largest connected component is embedded, since each of the others would add a singular value of 1. A
    user's items outside their own component rank last, and so do items that nobody owns.

    >>> from bench import make_graph
    >>> Spectral(rank=2).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).round(2)
    array([[-0.01, -1.08, -2.37]])

    Dhillon, "Co-clustering Documents and Words using Bipartite Spectral Graph Partitioning", KDD 2001, as in §4 of
    Singh et al.
    """

    matrix: Literal["G", "UtG", "UG"] = "G"
    rank: PositiveInt | None = tuned(*_RANKS)
    scaling: bool = True  # by row and column sums to the power -1/2, before and after the decomposition
    distance: Literal["euclidean", "cosine", "dot"] = "euclidean"
    counts: bool = False

    @property
    def label(self) -> str:
        return "Spectral-A" if self.matrix == "G" else "Spectral-B"

    def seconds(self, graph: Graph, users: int) -> float:
        return singular_seconds(graph.owned, self.rank or max(_RANKS))

    def fit(self, graph: Graph) -> Embedding:
        require_set(self)
        rank = self.rank or 0
        whole = reused(
            graph,
            "embedding",
            self,
            "rank distance",
            lambda: _embed(*self._factors(graph), rank + 1, self.scaling),
            rank,
        )
        return replace(whole, rank=whole_rank(whole.values, rank), distance=self.distance)

    def _factors(self, graph: Graph) -> tuple[sp.csr_array | None, sp.csr_array]:
        """The matrix as `left @ right`. Danglers' steps to every other user pass through one extra, shared row."""
        picks = absorption(graph, self.counts).by_node
        if self.matrix == "G":
            return None, picks
        steps = stochastic(graph.friendships())
        dangling = (np.diff(steps.indptr) == 0).astype(float)
        steps, into, out_of = (
            (steps, dangling, np.ones(graph.n_users))
            if self.matrix == "UG"
            else (steps.T.tocsr(), np.ones(graph.n_users), dangling)
        )
        if not dangling.any():
            return steps, picks
        share = 1 / (graph.n_users - 1)
        left = sp.hstack([steps - sp.diags_array(share * dangling), sp.csr_array(share * into[:, None])], format="csr")
        return left, sp.vstack([picks, sp.csr_array((out_of @ picks)[None])], format="csr")


@dataclass(frozen=True)
class Embedding:
    left: sp.csr_array  # with `right`, the scaled matrix with its rows scaled again
    right: sp.csr_array
    values: np.ndarray
    vectors: np.ndarray
    items: np.ndarray
    user_components: np.ndarray
    item_components: np.ndarray
    rank: int | None = None  # how many of the vectors to use
    distance: str = "euclidean"

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer(users)(ALL, ALL)

    def scorer(self, users: np.ndarray) -> Scorer:
        points, components = self.user_points(users)[:, : self.rank], self.user_components[users]

        def scores(rows: Index, items: Index) -> np.ndarray:
            found = _nearness(points[rows], self.items[items, : self.rank], self.distance)
            np.copyto(found, -np.inf, where=components[rows, None] != self.item_components[items])
            return found

        return scores

    def user_points(self, users: np.ndarray) -> np.ndarray:
        rows = self.left[users]
        needed = np.unique(rows.indices)
        return sparse_dense(rows[:, needed], sparse_dense(self.right[needed], self.vectors)) / self.values


def _embed(left: sp.csr_array | None, right: sp.csr_array, rank: int, scaling: bool) -> Embedding:
    mixing = sp.eye_array(right.shape[0], format="csr") if left is None else left
    sums = mixing @ (right @ np.ones(right.shape[1])), (np.ones(mixing.shape[0]) @ mixing) @ right
    users, items = product_components(mixing, right)
    items[sums[1] < _EMPTY] = -1
    giant = np.bincount(np.concatenate([users[sums[0] >= _EMPTY], items[items >= 0]]), minlength=1).argmax()
    user_scale, item_scale = (
        inverse(np.sqrt(total * kept)) if scaling else kept.astype(float)
        for total, kept in zip(sums, ((users == giant) & (sums[0] >= _EMPTY), items == giant), strict=True)
    )
    users[sums[0] < _EMPTY] = giant  # a user with no links sits at the origin
    right = scaled(right, columns=item_scale)
    if left is None:
        values, vectors = leading_singular(scaled(right, rows=user_scale), rank)
    else:
        values, vectors = leading_singular(right, rank, scaled(left, rows=user_scale))
    points = item_scale[:, None] * vectors
    return Embedding(scaled(mixing, rows=user_scale**2), right, values, vectors, points, users, items)


def _nearness(users: np.ndarray, items: np.ndarray, distance: str) -> np.ndarray:
    scores = users @ items.T
    if distance == "dot":
        return scores
    user_squares, item_squares = (np.einsum("ij,ij->i", points, points) for points in (users, items))
    if distance == "cosine":
        return scores * inverse(np.sqrt(user_squares))[:, None] * inverse(np.sqrt(item_squares))
    scores *= 2
    scores -= item_squares
    scores -= user_squares[:, None]
    return scores
