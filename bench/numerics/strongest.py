"""The largest entries in each row of a product of non-negative sparse matrices, which is never held whole."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.ranks import TIE_TOLERANCE
from bench.numerics.selection import kth_largest
from bench.numerics.sparse_rows import joined, prefetch_rows
from bench.numerics.threads import Rows, compiled, in_parallel, leaf, rows_of

Divisor = tuple[np.ndarray, np.ndarray, float]  # entry (i, j) is divided by `rows[i] · columns[j] + constant`
_LEAST = 1e-300  # above 0


def room_for_ties(size: int) -> int:
    """The most entries that a row may keep when some tie across its last place."""
    return 2 * size + 100


def strongest_products(
    left: sp.csr_array,
    right: sp.csr_array,
    size: int,
    own: np.ndarray,
    divisor: Divisor | None = None,
    ties: bool = True,
) -> sp.csr_array:
    """Each row's `size` largest entries of `left @ right`, with columns in no order. Row i leaves out column `own[i]`.

    Entries that tie across the last place are all kept if `ties` is set and there is room for them, else none is. So
    their numbering plays no part.
    """
    shape = left.shape[0], right.shape[1]
    by_row, by_column, constant = divisor or (np.ones(shape[0]), np.ones(shape[1]), 0.0)
    factors, sizes = (rows_of(left), rows_of(right)), (min(size, shape[1]), room_for_ties(size) if ties else size)
    divisors = by_row.astype(np.float64), by_column.astype(np.float64), float(constant)
    return joined(in_parallel(_strongest, shape[0], *factors, own.astype(np.int64), *sizes, *divisors), shape)


def strongest(matrix: sp.csr_array, size: int, ties: bool = True) -> sp.csr_array:
    """Each row's `size` largest entries."""
    if np.diff(matrix.indptr).max(initial=0) <= size:
        return matrix
    room = room_for_ties(size) if ties else size
    return joined(in_parallel(_cut, matrix.shape[0], rows_of(matrix), size, room, pieces=1), matrix.shape)


def strongest_of_dense(scores: np.ndarray, size: int) -> sp.csr_array:
    """Each dense row's `size` largest positive scores, less ties across the last place."""
    rows = np.arange(len(scores) + 1) * scores.shape[1], np.empty(0, np.uint32), scores.ravel()
    return joined(in_parallel(_cut, len(scores), rows, size, size, pieces=1), scores.shape)


def padded_columns(matrix: sp.csr_array, width: int) -> np.ndarray:
    """Each row's columns, and then -1s."""
    columns = np.full((matrix.shape[0], width), -1)
    columns[np.arange(width) < np.diff(matrix.indptr)[:, None]] = matrix.indices
    return columns


@compiled
def _cut(first: int, last: int, rows: Rows, size: int, room: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows with no list of columns are dense."""
    starts, old_columns, old_values = rows
    lengths = np.append(np.diff(starts[first : last + 1]).astype(np.int64), 0)
    most = np.minimum(lengths, room).sum() + 1
    columns, values = np.empty(most, np.int32), np.empty(most)
    spare, counts, used = np.empty(lengths.max() + 1, old_values.dtype), np.zeros(last - first, np.int64), 0
    for row in range(first, last):
        own, before = old_values[starts[row] : starts[row + 1]], used
        floor = _floor(own, size, room, spare)
        for place, value in enumerate(own):
            columns[np.uint64(used)] = old_columns[np.uint64(starts[row] + place)] if len(old_columns) else place
            values[np.uint64(used)] = value
            used += value >= floor
        counts[row - first] = used - before
    return counts, columns[:used], values[:used]


@leaf
def _floor(values: np.ndarray, size: int, room: int, spare: np.ndarray) -> float:
    """The least value to keep."""
    if len(values) <= size:
        return _LEAST
    last = kth_largest(values, size, spare)
    floor, reaching = max(last * (1 - TIE_TOLERANCE), _LEAST), 0
    for place in range(len(values)):
        reaching += values[place] >= floor
    return floor if reaching <= room else last * (1 + TIE_TOLERANCE)


@compiled
def _strongest(
    first: int,
    last: int,
    left: Rows,
    right: Rows,
    own: np.ndarray,
    size: int,
    room: int,
    by_row: np.ndarray,
    by_column: np.ndarray,
    constant: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, inners, weights = left
    inner_starts, inner_columns, inner_values = right
    width = len(by_column)
    sums, touched = np.zeros(width), np.empty(width + 1, np.uint32)
    found, spare, counts = np.empty(width), np.empty(width + 1), np.zeros(last - first, np.int64)
    columns, values, used = np.empty(0, np.int32), np.empty(0), 0
    for row in range(first, last):
        work, count = 0, np.uint64(0)
        for entry in range(starts[row], starts[row + 1]):
            work += inner_starts[inners[entry] + 1] - inner_starts[inners[entry]]
        crowded = work > width  # then one scan finds the columns sooner than listing them on the way
        for entry in range(starts[row], starts[row + 1]):
            prefetch_rows(right, inners, entry)
            weight = weights[entry]
            for other in range(inner_starts[inners[entry]], inner_starts[inners[entry] + 1]):
                column, added = inner_columns[other], weight * inner_values[other]
                if not crowded:
                    touched[count] = column
                    count += np.uint64((sums[column] == 0) & (added != 0))
                sums[column] += added
        for column in range(width if crowded else 0):
            touched[count] = column
            count += np.uint64(sums[column] != 0)
        for place in range(count):
            column = touched[place]
            found[place] = sums[column] * (column != own[row]) / (by_row[row] * by_column[column] + constant)
            sums[column] = 0
        if used + min(room, width) >= len(columns):
            more = used // 2 + min(room, width) + 1
            columns = np.concatenate((columns[:used], np.empty(more, np.int32)))
            values = np.concatenate((values[:used], np.empty(more)))
        floor, before = _floor(found[:count], size, room, spare), used
        for place in range(count):
            columns[np.uint64(used)], values[np.uint64(used)] = touched[place], found[place]
            used += found[place] >= floor
        counts[row - first] = used - before
    return counts, columns[:used], values[:used]
