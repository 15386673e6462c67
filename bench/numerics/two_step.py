"""From items to their owners and on to the owners' items."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import sparse_chain, sparse_dense
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_FEW_ITEMS = 2500  # up to here the items × items matrix is small enough to keep


class TwoStep:
    """The items × items matrix `firstᵀ @ second`, for two non-negative users × items matrices."""

    def __init__(self, first: sp.csr_array, second: sp.csr_array) -> None:
        self._first, self.forth = first, second

    @cached_property
    def back(self) -> sp.csr_array:
        return self._first.T.tocsr()

    @cached_property
    def _dense(self) -> np.ndarray:
        return cross_product(self._first, self.forth)

    def after(self, rows: sp.csr_array) -> np.ndarray:
        """`rows @ firstᵀ @ second`, dense."""
        if self.forth.shape[1] <= _FEW_ITEMS:
            return sparse_dense(rows, self._dense)
        return sparse_chain(rows, self.back, self.forth)


def cross_product(first: sp.csr_array, second: sp.csr_array) -> np.ndarray:
    """`(firstᵀ @ second).toarray()` in one pass over the rows, for matrices with few columns."""
    shape = first.shape[1], second.shape[1]
    return sum(in_parallel(_cross_product, first.shape[0], rows_of(first), rows_of(second), shape, pieces=1))


def running_maximum(pattern: sp.csr_array, rows: np.ndarray, out: np.ndarray) -> None:
    """Raise `out[u]` to `rows[i]`, entry by entry, for each stored (u, i) of `pattern`."""
    in_parallel(_running_maximum, len(out), rows_of(pattern), rows, out)


@compiled
def _cross_product(first: int, last: int, left: Rows, right: Rows, shape: tuple[int, int]) -> np.ndarray:
    starts, columns, values = left
    right_starts, right_columns, right_values = right
    out = np.zeros(shape)
    for row in range(first, last):
        for entry in range(starts[row], starts[row + 1]):
            column, value = columns[entry], values[entry]
            for other in range(right_starts[row], right_starts[row + 1]):
                out[column, right_columns[other]] += value * right_values[other]
    return out


@compiled
def _running_maximum(first: int, last: int, pattern: Rows, rows: np.ndarray, out: np.ndarray) -> None:
    starts, columns, _ = pattern
    for row in range(first, last):
        for entry in range(starts[row], starts[row + 1]):
            source, target = rows[columns[entry]], out[row]
            for column in range(len(target)):
                target[column] = max(target[column], source[column])
