"""Predict ratings from a kernel: `predict(users, items)` for pairs, and `score(users)` for every item.

`sums(users)` ranks items by the same evidence with no division, so that more of it counts for more.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bench.kernels.full import FullKernel
from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.reduced import ReducedKernel
from bench.numerics.products import dense_sparse
from bench.numerics.tiles import TILE_CELLS, Query
from bench.numerics.weighted_mean import all_means, means_at

KernelMatrix = ReducedKernel | FullKernel
Similarity = Callable[[np.ndarray], np.ndarray]  # some users' similarity to every user


class Predictor(Protocol):
    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray: ...

    def score(self, users: np.ndarray) -> np.ndarray: ...

    def sums(self, users: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class BySums:
    """A model that ranks by a predictor's sums."""

    predictor: Predictor

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.predictor.sums(users)


@dataclass(frozen=True)
class Entry:
    """The kernel's entry for the user and the item, read as a normalised rating."""

    ratings: NormalisedRatings
    kernel: KernelMatrix

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.ratings.restored(self.kernel.entries(users, self.ratings.raw.shape[0] + items), users, items)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.ratings.restored(self.sums(users), users[:, None], np.arange(self.ratings.raw.shape[1]))

    def sums(self, users: np.ndarray) -> np.ndarray:
        n_users, n_items = self.ratings.raw.shape
        return self.kernel.block(users, n_users, n_users + n_items)


@dataclass(frozen=True)
class Neighbours:
    """The weighted mean of the normalised ratings by the `count` most similar users who rated the item."""

    ratings: NormalisedRatings
    similarity: Similarity
    count: int

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.predict_each([self.count], users, items)[0]

    def predict_each(self, counts: Sequence[int], users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """`counts × pairs`, in one pass. `counts` must be in rising order."""
        order = np.argsort(users, kind="stable")
        distinct, rows = np.unique(users[order], return_inverse=True)
        means = np.empty((len(counts), len(users)))
        for start, block in Query(distinct, self.ratings.raw.shape[0]).user_blocks():
            own = slice(*np.searchsorted(rows, [start, start + len(block)]))
            pairs = rows[own] - start, items[order[own]]
            means[:, order[own]] = means_at(self._others(block), self.ratings.by_item, *pairs, counts)
        return self.ratings.restored(means, users, items)

    def score(self, users: np.ndarray) -> np.ndarray:
        means = self._by_blocks(users, lambda block: all_means(block, self.ratings.by_user, self.count))
        return self.ratings.restored(means, users[:, None], np.arange(means.shape[1]))

    def sums(self, users: np.ndarray) -> np.ndarray:
        """The weighted sum of the normalised ratings, over every user of positive similarity."""
        return self._by_blocks(users, lambda block: dense_sparse(np.maximum(block, 0), self.ratings.by_item))

    def _by_blocks(self, users: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        blocks = Query(users, self.ratings.raw.shape[0]).user_blocks()
        return np.concatenate([compute(self._others(block)) for _, block in blocks])

    def _others(self, users: np.ndarray) -> np.ndarray:
        similarity = self.similarity(users)
        similarity[np.arange(len(users)), users] = 0
        return similarity


def kernel_similarity(ratings: NormalisedRatings, kernel: KernelMatrix) -> Similarity:
    """Computed once and held where that is small, since tuning and each ranking ask for the same rows."""
    n_users = ratings.raw.shape[0]
    if n_users**2 > TILE_CELLS:
        return lambda users: kernel.block(users, 0, n_users)
    return kernel.block(np.arange(n_users), 0, n_users).__getitem__
