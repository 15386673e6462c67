"""From items to their owners and on to the owners' items."""

from functools import cached_property, reduce

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import LANES, aligned_zeros
from bench.numerics.products import add_row, lanes_to_rows, sparse_chain, sparse_dense, sparse_sparse, times_lanes
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of
from bench.numerics.tiles import Query

_LANE_STEP_COST = 2.5  # one link for sixteen rows costs as much as this many links for one row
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
        (n, m), links = self.forth.shape, self.forth.nnz
        owners = np.diff(self.back.indptr)[rows.indices].sum() / max(rows.shape[0], 1)
        if owners + min(owners, n) * links / n < _LANE_STEP_COST * (2 * links + 2 * m + n) / LANES:
            return sparse_chain(rows, self.back, self.forth)
        out = np.empty((rows.shape[0], m))
        in_parallel(
            self._by_lanes, -(-len(out) // LANES), rows_of(rows), rows_of(self._first), self._last, out, pieces=1
        )
        return out

    def largest_after(self, rows: sp.csr_array) -> np.ndarray:
        """For each row, the entrywise maximum of the matrix's rows at its stored columns."""
        out, by_column = np.zeros(rows.shape), rows.T.tocsr()
        for _, some in Query(np.unique(rows.indices), rows.shape[1]).user_blocks():
            pattern, found = rows_of(by_column[some].T.tocsr()), sparse_sparse(self.back[some], self.forth)
            in_parallel(_running_maximum, len(out), pattern, found, out)
        return out

    @cached_property
    def _last(self) -> Rows:
        return rows_of(self.back if self.forth is self._first else self.forth.T.tocsr())

    def _by_lanes(self, first: int, last: int, rows: Rows, there: Rows, back: Rows, out: np.ndarray) -> None:
        """Where a row reaches most of the matrix anyway, sixteen rows share each pass over it."""
        _by_lanes(first, last, rows, there, back, aligned_zeros(out.shape[1]), aligned_zeros(self.forth.shape[0]), out)


def cross_product(first: sp.csr_array, second: sp.csr_array) -> np.ndarray:
    """`(firstᵀ @ second).toarray()` in one pass over the rows, for matrices with few columns."""
    shape = first.shape[1], second.shape[1]
    return reduce(np.add, in_parallel(_cross_product, first.shape[0], rows_of(first), rows_of(second), shape, pieces=1))


@compiled
def _by_lanes(
    first: int, last: int, rows: Rows, there: Rows, back: Rows, items: np.ndarray, users: np.ndarray, out: np.ndarray
) -> None:
    for start in range(first * LANES, min(last * LANES, len(out)), LANES):
        lanes = min(LANES, len(out) - start)
        items[:] = 0
        for lane in range(lanes):
            add_row(rows, start + lane, 1.0, items[:, lane])
        times_lanes(there, items, users)
        times_lanes(back, users, items)
        lanes_to_rows(items, out[start : start + lanes])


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
