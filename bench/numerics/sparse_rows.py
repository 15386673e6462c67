"""Products of sparse matrices that stay sparse, so that their cost follows the links and not the catalogue."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import prefetch
from bench.numerics.threads import Rows, compiled, in_parallel, inlined, leaf, rows_of


def sparse_product(left: sp.csr_array, right: sp.csr_array) -> sp.csr_array:
    """`left @ right`, with columns in no order."""
    room = np.minimum(steps_by_row(left, right), right.shape[1])
    pieces = in_parallel(_product, left.shape[0], rows_of(left), rows_of(right), right.shape[1], room, pieces=1)
    return joined(pieces, (left.shape[0], right.shape[1]))


def joined(pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]], shape: tuple[int, int]) -> sp.csr_array:
    """The matrix of which each thread made some rows, as `(counts, columns, values)`."""
    counts, columns, values = pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
    return sp.csr_array((values, columns, np.append(0, np.cumsum(counts)).astype(np.int32)), shape=shape)


def steps_by_row(left: sp.csr_array, right: sp.csr_array) -> np.ndarray:
    """The multiplications that each row of `left @ right` takes."""
    return _steps_by_row(rows_of(left), rows_of(right)[0])


def products_at(left: sp.csr_array, right: sp.csr_array, columns: np.ndarray) -> np.ndarray:
    """`(left @ right)[r, columns[r]]` for each row r, and 0 where a column is -1."""
    out = np.zeros((len(columns), columns.shape[1] + 1))
    _products_at(rows_of(left), rows_of(right), right.shape[1], columns, out)
    return out[:, 1:]


@inlined
def prefetch_rows(matrix: Rows, rows: np.ndarray, place: int) -> None:
    """Start fetching the rows that come soon after `rows[place]`."""
    starts, columns, values = matrix
    prefetch(starts, rows[np.uint64(min(place + 8, len(rows) - 1))])
    soon = starts[rows[np.uint64(min(place + 4, len(rows) - 1))]]
    prefetch(columns, soon)
    prefetch(values, soon)


@leaf
def add_product_row(
    left: Rows, right: Rows, row: int, sums: np.ndarray, is_listed: np.ndarray, touched: np.ndarray, count: np.uint64
) -> np.uint64:
    """`sums += left[row] @ right`. New columns are marked, and listed from `touched[count]`, with one place spare."""
    starts, inners, weights = left
    inner_starts, columns, values = right
    for entry in range(starts[row], starts[row + 1]):
        prefetch_rows(right, inners, entry)
        weight = weights[entry]
        for other in range(inner_starts[inners[entry]], inner_starts[inners[entry] + np.uint32(1)]):
            column = columns[other]
            touched[count] = column
            count += np.uint64(not is_listed[column])
            is_listed[column] = True
            sums[column] += weight * values[other]
    return count


@compiled
def _steps_by_row(left: Rows, inner_starts: np.ndarray) -> np.ndarray:
    starts, inners, _ = left
    steps = np.zeros(len(starts) - 1, np.int64)
    for row in range(len(steps)):
        for inner in inners[starts[row] : starts[row + 1]]:
            steps[row] += inner_starts[inner + 1] - inner_starts[inner]
    return steps


@compiled
def _product(
    first: int, last: int, left: Rows, right: Rows, width: int, room: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sums, is_listed, counts = np.zeros(width), np.zeros(width, np.bool_), np.empty(last - first, np.int64)
    columns, values = np.empty(room[first:last].sum() + 1, np.uint32), np.empty(room[first:last].sum())
    used = np.uint64(0)
    for row in range(first, last):
        end = add_product_row(left, right, row, sums, is_listed, columns, used)
        for place in range(used, end):
            column = columns[place]
            values[place], sums[column], is_listed[column] = sums[column], 0.0, False
        counts[row - first], used = end - used, end
    return counts, columns[:used].view(np.int32), values[:used]


@compiled
def _products_at(left: Rows, right: Rows, width: int, columns: np.ndarray, out: np.ndarray) -> None:
    starts, inners, weights = left
    inner_starts, inner_columns, values = right
    place_of = np.zeros(width + 1, np.uint16)  # 0 for a column that is not asked for
    for row in range(len(out)):
        for place, column in enumerate(columns[row]):
            place_of[column] = place + 1
        for entry in range(starts[row], starts[row + 1]):
            for other in range(inner_starts[inners[entry]], inner_starts[inners[entry] + 1]):
                if place_of[inner_columns[other]]:
                    out[row, place_of[inner_columns[other]]] += weights[entry] * values[other]
        for column in columns[row]:
            place_of[column] = 0
