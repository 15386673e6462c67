"""Predict ratings from a kernel: `predict(users, items)` for pairs, and `score(users)` for every item."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.reduced import ReducedKernel
from bench.numerics.tiles import Query
from bench.numerics.weighted_mean import all_means, means_at

Similarity = Callable[[np.ndarray], np.ndarray]  # some users' similarity to every user


class Predictor(Protocol):
    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray: ...

    def score(self, users: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Entry:
    """The kernel's entry for the user and the item, read as a normalised rating."""

    ratings: NormalisedRatings
    kernel: ReducedKernel

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.ratings.restored(self.kernel.entries(users, self.ratings.raw.shape[0] + items), users, items)

    def score(self, users: np.ndarray) -> np.ndarray:
        n_users, n_items = self.ratings.raw.shape
        entries = self.kernel.block(users, n_users, n_users + n_items)
        return self.ratings.restored(entries, users[:, None], np.arange(n_items))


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
        n_users, n_items = self.ratings.raw.shape
        blocks = (self._others(block) for _, block in Query(users, n_users).user_blocks())
        means = np.concatenate([all_means(block, self.ratings.by_user, self.count) for block in blocks])
        return self.ratings.restored(means, users[:, None], np.arange(n_items))

    def _others(self, users: np.ndarray) -> np.ndarray:
        similarity = self.similarity(users)
        similarity[np.arange(len(users)), users] = 0
        return similarity


def kernel_similarity(ratings: NormalisedRatings, kernel: ReducedKernel) -> Similarity:
    return lambda users: kernel.block(users, 0, ratings.raw.shape[0])
