"""The few shapes that most fitted models take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from bench.numerics.chain import Chain
from bench.numerics.products import dense_sparse, sparse_dense, sparse_sparse
from bench.numerics.propagation import propagated, propagated_tiles
from bench.numerics.tiles import ALL, Query, Scorer, Sparse, Tile


@dataclass(frozen=True)
class ItemWeights:
    """`X B`: each item that a user owns votes for others."""

    owned: sp.csr_array
    weights: np.ndarray | sp.csr_array

    def score(self, users: np.ndarray) -> np.ndarray:
        return (sparse_sparse if sp.issparse(self.weights) else sparse_dense)(self.owned[users], self.weights)

    def sparse(self, users: np.ndarray) -> Sparse | None:
        return None if isinstance(self.weights, np.ndarray) else Sparse(self.owned[users], self.weights)


@dataclass(frozen=True)
class UserWeights:
    """`W Y`: each other user votes for their own items."""

    weights: np.ndarray
    by_item: sp.csr_array  # Y transposed

    def score(self, users: np.ndarray) -> np.ndarray:
        return dense_sparse(self.weights[users], self.by_item)


@dataclass(frozen=True)
class Through:
    """`L W Rᵀ`, for a dense W between two sparse matrices."""

    by_user: sp.csr_array
    weights: np.ndarray
    by_item: sp.csr_array

    def score(self, users: np.ndarray) -> np.ndarray:
        return dense_sparse(sparse_dense(self.by_user[users], self.weights), self.by_item)


@dataclass(frozen=True)
class Factors:
    users: np.ndarray
    items: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer(np.asarray(users))(ALL, ALL)

    def scorer(self, users: np.ndarray) -> Scorer:
        return lambda rows, items: self.users[users[rows]] @ self.items[items].T


@dataclass(frozen=True)
class Projection:
    """`X V Vᵀ`. A user's factors are made when they are asked for, so memory does not grow with users × rank."""

    owned: sp.csr_array
    items: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer(np.asarray(users))(ALL, ALL)

    def scorer(self, users: np.ndarray) -> Scorer:
        return Factors(sparse_dense(self.owned[users], self.items), self.items).scorer(np.arange(len(users)))


@dataclass(frozen=True)
class Series:
    """`Σ cₖ UᵏG`. Models of one chain share its hop terms, and those of kindred chains one pass."""

    chain: Chain
    coefficients: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return propagated(self.chain, self.coefficients, users)

    @property
    def basis(self) -> object:
        return self.chain if self.chain.kin is None else self.chain.kin

    @staticmethod
    def tiles(models: Sequence[Series], query: Query) -> Iterator[Tile | Sparse]:
        return propagated_tiles([model.chain for model in models], [model.coefficients for model in models], query)
