"""Threaded products of sparse matrices, with dense results."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import (
    LANES,
    add_scaled,
    add_to_sum,
    aligned_zeros,
    load_lanes,
    load_like,
    prefetch_lanes,
    store_lanes,
    zero_lanes,
    zero_like,
)
from bench.numerics.threads import Rows, compiled, in_parallel, inlined, leaf, rows_of

_FRESH_CELLS = 2**22  # larger arrays come from the system already zeroed
_STRETCH = 128
_CACHED_BYTES = 2**19  # lanes up to this size stay in cache, and are not fetched ahead
_AHEAD = 32  # entries between asking for a row of lanes and reading it


def longest_first(matrix: sp.csr_array) -> np.ndarray:
    """An order of the rows that spares loops their mispredicted branches, and keeps the hubs together in cache."""
    return np.argsort(-np.diff(matrix.indptr), kind="stable")


def places_in(order: np.ndarray) -> np.ndarray:
    """The inverse of a permutation."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def row_sums(matrix: sp.csr_array, power: float = 1.0) -> np.ndarray:
    """Each row's sum of its values raised to `power`."""
    return (matrix if power == 1 else powered(matrix, power)) @ np.ones(matrix.shape[1])


def powered(matrix: sp.csr_array, power: float) -> sp.csr_array:
    """Each value raised to `power`, sharing the matrix's structure. SciPy's would sort the columns."""
    return sp.csr_array((matrix.data**power, matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse(values: np.ndarray) -> np.ndarray:
    """`1 / values`, and 0 where a value is 0."""
    return np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values != 0)


def scaled(matrix: sp.csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> sp.csr_array:
    """`diag(rows) @ matrix @ diag(columns)`, sharing the matrix's structure."""
    values = matrix.data
    if rows is not None:
        factors = np.repeat(np.asarray(rows, dtype=np.float64), np.diff(matrix.indptr))
        values = np.multiply(factors, values, out=factors)
    if columns is not None:
        values = values * columns[matrix.indices]
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def stochastic(matrix: sp.csr_array) -> sp.csr_array:
    """Rows divided by their sums. An empty row stays empty."""
    shares = np.empty(matrix.nnz)
    in_parallel(row_shares, matrix.shape[0], rows_of(matrix), shares, pieces=1)
    return sp.csr_array((shares, matrix.indices, matrix.indptr), shape=matrix.shape)


def sparse_dense(left: sp.csr_array, right: np.ndarray) -> np.ndarray:
    """`left @ right`, in double precision. Fastest when `right` has a multiple of 16 columns."""
    right = np.require(right, np.float32 if right.dtype == np.float32 else np.float64, ["C", "W"])
    out = np.empty((left.shape[0], right.shape[1]))
    if right.shape[1] >= 8 * LANES and left.nnz >= 20 * sum(left.shape):  # enough reuse to pay for packing
        in_parallel(_packed_product, -(-right.shape[1] // LANES), rows_of(left), right, out, pieces=2)
    else:
        in_parallel(_sparse_dense, len(out), rows_of(left), right, out)
    return out


def _packed_product(first: int, last: int, left: Rows, right: np.ndarray, out: np.ndarray) -> None:
    """Copies sixteen columns side by side first, so that they stay in cache."""
    packed, product = aligned_zeros(len(right)), aligned_zeros(len(out))
    for start in range(first * LANES, min(last * LANES, right.shape[1]), LANES):
        columns = right[:, start : start + LANES]
        packed[:, : columns.shape[1]] = columns
        times_lanes(left, packed, product)
        out[:, start : start + LANES] = product[:, : columns.shape[1]]


def dense_sparse(left: np.ndarray, by_column: sp.csr_array) -> np.ndarray:
    """`left @ by_column.T`. Fastest when `left` has a multiple of 16 rows."""
    out = np.empty((len(left), by_column.shape[0]))
    in_parallel(_dense_sparse, -(-len(left) // LANES), left, rows_of(by_column), out, pieces=1)
    return out


def _dense_sparse(first: int, last: int, left: np.ndarray, by_column: Rows, out: np.ndarray) -> None:
    packed, product = aligned_zeros(left.shape[1]), aligned_zeros(out.shape[1])
    for start in range(first * LANES, min(last * LANES, len(left)), LANES):
        rows = left[start : start + LANES]
        packed[:, : len(rows)] = rows.T
        times_lanes(by_column, packed, product)
        lanes_to_rows(product, out[start : start + LANES])


def normalise_rows(scores: np.ndarray) -> np.ndarray:
    """Divide each row by its sum, in place."""
    in_parallel(_normalise_rows, len(scores), scores, pieces=1)
    return scores


def sparse_sparse(left: sp.csr_array, right: sp.csr_array, precision: type = np.float64) -> np.ndarray:
    """`(left @ right).toarray()`."""
    fresh = left.shape[0] * right.shape[1] > _FRESH_CELLS
    out: np.ndarray = (np.zeros if fresh else np.empty)((left.shape[0], right.shape[1]), precision)
    in_parallel(_sparse_sparse, len(out), rows_of(left), rows_of(right), fresh, out)
    return out


def sparse_chain(left: sp.csr_array, middle: sp.csr_array, right: sp.csr_array) -> np.ndarray:
    """`(left @ middle @ right).toarray()` for non-negative factors, with no intermediate matrix."""
    out = np.empty((left.shape[0], right.shape[1]))
    in_parallel(_sparse_chain, len(out), rows_of(left), rows_of(middle), rows_of(right), out)
    return out


@inlined
def add_row(matrix: Rows, row: int, weight: float, out: np.ndarray) -> None:
    """`out += weight * matrix[row]`."""
    starts, columns, values = matrix
    for entry in range(starts[row], starts[row + 1]):
        out[columns[entry]] += weight * values[entry]


@leaf
def spread_row(matrix: Rows, row: int, weight: float, out: np.ndarray, touched: np.ndarray, count: int) -> int:
    """`add_row`, listing each column that was zero in `touched[count:]`, which needs one spare place.

    Returns the new count. Zero products are passed over, so that with values of one sign no column is listed twice.
    """
    starts, columns, values = matrix
    for entry in range(starts[row], starts[row + 1]):
        column, added = columns[entry], weight * values[entry]
        touched[np.uint64(count)] = column
        count += (out[column] == 0) & (added != 0)
        out[column] += added
    return count


@inlined
def add_row_times(total, matrix: Rows, row: int, lanes: np.ndarray):  # type: ignore[no-untyped-def]
    """`total + matrix[row] @ lanes`, for sixteen columns, in the precision of `total`."""
    starts, columns, values = matrix
    looks_ahead = lanes.size * lanes.itemsize > _CACHED_BYTES and starts[row + 1] + _AHEAD <= len(columns)
    for entry in range(starts[row], starts[row + 1]):
        if looks_ahead:
            prefetch_lanes(lanes, np.int64(columns[np.uint64(entry) + np.uint64(_AHEAD)]) * LANES)
        total = add_to_sum(total, values[entry], load_like(total, lanes, np.int64(columns[entry]) * LANES))
    return total


@compiled
def times_lanes(matrix: Rows, lanes: np.ndarray, out: np.ndarray) -> None:
    """`out = matrix @ lanes`, for sixteen columns, in the precision of `out`."""
    for row in range(len(out)):
        store_lanes(out, row * LANES, add_row_times(zero_like(out), matrix, row, lanes))


@compiled
def lanes_to_rows(lanes: np.ndarray, out: np.ndarray, add: bool = False) -> None:
    """`out = lanes.T[: len(out)]`, or `+=`, a stretch at a time so that both stay in cache."""
    for start in range(0, len(lanes), _STRETCH):
        stretch = lanes[start : start + _STRETCH]
        for row in range(len(out)):
            target = out[row, start : start + _STRETCH]
            for column in range(len(stretch)):
                target[column] = target[column] + stretch[column, row] if add else stretch[column, row]


def _normalise_rows(first: int, last: int, scores: np.ndarray) -> None:
    step = max(1, 2**16 // max(scores.shape[1], 1))  # rows that stay in cache between the sum and the division
    for start in range(first, last, step):
        rows = scores[start : min(start + step, last)]
        rows *= inverse(rows.sum(axis=1))[:, None]


@compiled
def row_shares(first: int, last: int, matrix: Rows, out: np.ndarray) -> None:
    """Each value over its row's sum. `out` may be the values themselves."""
    starts, _, values = matrix
    for row in range(first, last):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry]
        factor = 1 / total if total != 0 else 0.0
        for entry in range(starts[row], starts[row + 1]):
            out[entry] = factor * values[entry]


@compiled
def _sparse_dense(first: int, last: int, left: Rows, right: np.ndarray, out: np.ndarray) -> None:
    starts, columns, values = left
    width = right.shape[1]
    whole = width - width % LANES
    for lane in range(0, whole, LANES):
        for row in range(first, last):
            total = zero_lanes()
            for entry in range(starts[row], starts[row + 1]):
                total = add_scaled(total, values[entry], load_lanes(right, np.int64(columns[entry]) * width + lane))
            store_lanes(out, row * width + lane, total)
    if whole < width:
        for row in range(first, last):
            out[row, whole:] = 0
            for entry in range(starts[row], starts[row + 1]):
                for lane in range(whole, width):
                    out[row, lane] += values[entry] * right[columns[entry], lane]


@compiled
def _sparse_sparse(first: int, last: int, left: Rows, right: Rows, zeroed: bool, out: np.ndarray) -> None:
    starts, columns, values = left
    for row in range(first, last):
        target = out[row]
        if not zeroed:
            target[:] = 0
        for entry in range(starts[row], starts[row + 1]):
            add_row(right, columns[entry], values[entry], target)


@compiled
def _sparse_chain(first: int, last: int, left: Rows, middle: Rows, right: Rows, out: np.ndarray) -> None:
    starts, columns, values = left
    between = np.zeros(len(right[0]) - 1)
    touched = np.empty(len(between) + 1, np.uint32)
    for row in range(first, last):
        count = 0
        for entry in range(starts[row], starts[row + 1]):
            count = spread_row(middle, columns[entry], values[entry], between, touched, count)
        target = out[row]
        target[:] = 0
        for inner in touched[:count]:
            add_row(right, inner, between[inner], target)
            between[inner] = 0
