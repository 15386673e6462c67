"""Predictors of ratings that use no kernel."""

from dataclasses import dataclass

import numpy as np

from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.predictors import Similarity
from bench.numerics.products import inverse, sparse_sparse

_BIAS_SWEEPS = 500


@dataclass(frozen=True)
class Additive:
    """A term for the user plus a term for the item, clipped to the scale."""

    ratings: NormalisedRatings
    user_terms: np.ndarray
    item_terms: np.ndarray

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.clip(self.user_terms[users] + self.item_terms[items], self.ratings.lowest, self.ratings.highest)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.predict(users[:, None], np.arange(len(self.item_terms)))

    sums = score  # this baseline is no mean over neighbours, so its sums are its scores


def global_mean(ratings: NormalisedRatings) -> Additive:
    n_users, n_items = ratings.raw.shape
    return Additive(ratings, np.full(n_users, ratings.mean), np.zeros(n_items))


def midpoint(ratings: NormalisedRatings) -> Additive:
    """The normalised 0, `(μ_u + μ_i) / 2`: what a kernel predicts when it finds no neighbour."""
    return Additive(ratings, ratings.user_means / 2, ratings.item_means / 2)


def biases(ratings: NormalisedRatings, damping: float) -> Additive:
    """`μ + b_u + b_i`, minimising the squared error plus `damping` times the squared biases."""
    n_users, n_items = ratings.raw.shape
    offsets = ratings.raw.data - ratings.mean

    def fitted(owners: np.ndarray, size: int, others: np.ndarray) -> np.ndarray:
        return np.bincount(owners, offsets - others, size) / (np.bincount(owners, minlength=size) + damping)

    user_biases = np.zeros(n_users)
    for _ in range(_BIAS_SWEEPS):
        item_biases = fitted(ratings.items, n_items, user_biases[ratings.users])
        previous, user_biases = user_biases, fitted(ratings.users, n_users, item_biases[ratings.items])
        if np.abs(user_biases - previous).max() <= 1e-6 * (ratings.highest - ratings.lowest):
            break
    return Additive(ratings, ratings.mean + user_biases, item_biases)


def pearson(ratings: NormalisedRatings, shrinkage: float) -> Similarity:
    """The correlation about each user's own mean over the n items that both rated, times `n / (n + shrinkage)`."""
    centred = ratings.like(ratings.raw.data - ratings.user_means[ratings.users])
    squares, rated = centred.copy(), centred.copy()
    squares.data, rated.data = centred.data**2, np.ones(centred.nnz)
    centred_t, squares_t, rated_t = (matrix.T.tocsr() for matrix in (centred, squares, rated))

    def similarity(users: np.ndarray) -> np.ndarray:
        lengths = np.sqrt(sparse_sparse(squares[users], rated_t) * sparse_sparse(rated[users], squares_t))
        shared = sparse_sparse(rated[users], rated_t)
        products = sparse_sparse(centred[users], centred_t)
        products[np.abs(products) < 1e-12 * lengths] = 0
        return products * shared * inverse(lengths * (shared + shrinkage))

    return similarity
