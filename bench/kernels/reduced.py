"""A kernel matrix held as eigenvectors and their weights, and never in full."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import scaled
from bench.numerics.tiles import ALL, Index

_CELLS = 2**17  # eigenvector entries that are read at a time, so that they stay in cache


@dataclass(frozen=True)
class ReducedKernel:
    """`D^-1/2 (identity·I + Q diag(weights) Qᵀ + S diag(small_weights) Sᵀ) D^1/2`, with D only if it is given."""

    vectors: np.ndarray
    weights: np.ndarray
    identity: float
    small_vectors: sp.csr_array | None
    small_weights: np.ndarray
    root_degrees: np.ndarray | None
    floor: float = 0.0  # a smaller sum over Q is rounding, and is made 0

    def positive_part(self) -> ReducedKernel:
        kept = self.weights > 0
        return replace(self, vectors=self.vectors[:, kept], weights=self.weights[kept])

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The entry for each pair of nodes."""
        out, pairs = self.identity * (rows == columns), 1 + _CELLS // (1 + len(self.weights))
        for start in range(0, len(rows), pairs):
            some = slice(start, start + pairs)
            out[some] += (self.vectors[rows[some]] * self.vectors[columns[some]]) @ self.weights
        out[np.abs(out) < self.floor] = 0
        if self.small_vectors is not None:
            out += (self.small_vectors[rows] * self.small_vectors[columns]) @ self.small_weights
        return out if self.root_degrees is None else out * self.root_degrees[columns] / self.root_degrees[rows]

    def block(self, rows: np.ndarray, first: int, last: int, among: Index = ALL) -> np.ndarray:
        """The entries of some rows in the columns from `first` to `last`, or in some `among` those."""
        out = (self.vectors[rows] * self.weights) @ self.vectors[first:last][among].T
        if self.floor:
            out[np.abs(out) < self.floor] = 0
        if len(own := np.flatnonzero((rows >= first) & (rows < last))):
            places = np.full(last - first, -1)
            places[among] = np.arange(out.shape[1])
            own = own[places[rows[own] - first] >= 0]
            out[own, places[rows[own] - first]] += self.identity
        if self.small_vectors is not None and (left := self.small_vectors[rows]).nnz:
            small = (scaled(left, columns=self.small_weights) @ self.small_vectors[first:last][among].T).tocoo()
            out[small.row, small.col] += small.data
        if self.root_degrees is not None:
            out *= self.root_degrees[first:last][among]
            out /= self.root_degrees[rows, None]
        return out
