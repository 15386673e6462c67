"""A kernel matrix held as eigenvectors and their weights, and never in full."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import scaled

_PAIRS = 4096  # at a time, so that their rows stay in cache


@dataclass(frozen=True)
class ReducedKernel:
    """`D^-1/2 (identity·I + Q diag(weights) Qᵀ + S diag(small_weights) Sᵀ) D^1/2`, with D only if it is given."""

    vectors: np.ndarray
    weights: np.ndarray
    identity: float
    small_vectors: sp.csr_array | None
    small_weights: np.ndarray
    root_degrees: np.ndarray | None

    def positive_part(self) -> "ReducedKernel":
        kept = self.weights > 0
        return replace(self, vectors=self.vectors[:, kept], weights=self.weights[kept])

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The entry for each pair of nodes."""
        out = self.identity * (rows == columns)
        for start in range(0, len(rows), _PAIRS):
            some = slice(start, start + _PAIRS)
            out[some] += (self.vectors.take(rows[some], 0) * self.vectors.take(columns[some], 0)) @ self.weights
        if self.small_vectors is not None:
            out += (self.small_vectors[rows] * self.small_vectors[columns]) @ self.small_weights
        return out if self.root_degrees is None else out * self.root_degrees[columns] / self.root_degrees[rows]

    def block(self, rows: np.ndarray, first: int, last: int) -> np.ndarray:
        """The entries of some rows in the columns from `first` to `last`."""
        out = (self.vectors[rows] * self.weights) @ self.vectors[first:last].T
        own = np.flatnonzero((rows >= first) & (rows < last))
        out[own, rows[own] - first] += self.identity
        if self.small_vectors is not None and (left := self.small_vectors[rows]).nnz:
            small = (scaled(left, columns=self.small_weights) @ self.small_vectors[first:last].T).tocoo()
            out[small.row, small.col] += small.data
        if self.root_degrees is not None:
            out *= self.root_degrees[first:last]
            out /= self.root_degrees[rows, None]
        return out
