"""The largest entries in each row of a product of non-negative sparse matrices, which is never held whole."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from bench.numerics.ranks import TIE_TOLERANCE
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

Divisor = tuple[np.ndarray, np.ndarray, float]  # entry (i, j) is divided by `rows[i] · columns[j] + constant`


def strongest_products(
    left: sp.csr_array,
    right: sp.csr_array,
    size: int,
    own: np.ndarray,
    divisors: Sequence[Divisor] = (),
    overflow: bool = True,
) -> list[sp.csr_array]:
    """For each divisor, each row's `size` largest entries of `left @ right`, with columns in no order.

    Row i leaves out column `own[i]`. Entries that tie across the last place are all kept if `overflow`, else none is.
    """
    shape = left.shape[0], right.shape[1]
    divisors = divisors or [(np.ones(shape[0]), np.ones(shape[1]), 0.0)]
    parts = (np.array(part, dtype=np.float64) for part in zip(*divisors, strict=True))
    factors = rows_of(left), rows_of(right), own.astype(np.int64)
    pieces = in_parallel(_strongest, shape[0], *factors, min(size, shape[1]), overflow, *parts)
    counts, columns, values = (np.concatenate(part) for part in zip(*pieces, strict=True))
    starts = np.append(0, np.cumsum(counts)).astype(np.int32)
    woven = sp.csr_array((values, columns, starts), shape=(len(counts), shape[1]))
    return [woven] if len(divisors) == 1 else [woven[index :: len(divisors)] for index in range(len(divisors))]


def strongest(matrix: sp.csr_array, size: int, overflow: bool = True) -> sp.csr_array:
    """Each row's `size` largest entries."""
    if np.diff(matrix.indptr).max(initial=0) <= size:
        return matrix
    rows = matrix.shape[0]
    return strongest_products(sp.eye_array(rows, format="csr"), matrix, size, np.full(rows, -1), (), overflow)[0]


def best_columns(scores: np.ndarray, size: int) -> np.ndarray:
    """The columns of each dense row's `size` largest positive scores, less ties across the last place, then -1s."""
    out = np.full((len(scores), size), -1)
    in_parallel(_best_columns, len(scores), scores, out, pieces=1)
    return out


@compiled
def _best_columns(first: int, last: int, scores: np.ndarray, out: np.ndarray) -> None:
    spare = np.empty(2 * out.shape[1] + 2)
    for row in range(first, last):
        floor, count = _floor(scores[row], out.shape[1], False, spare), 0
        for column, score in enumerate(scores[row]):
            if score >= floor:
                out[row, count] = column
                count += 1


@compiled
def _floor(values: np.ndarray, size: int, overflow: bool, spare: np.ndarray) -> float:
    """The least value to keep."""
    last = _kth_largest(values, size if overflow else size + 1, spare)
    return max(last * (1 - TIE_TOLERANCE if overflow else 1 + TIE_TOLERANCE), 1e-300)


@compiled
def _kth_largest(values: np.ndarray, k: int, spare: np.ndarray) -> float:
    """The k-th largest of the positive values, or 0 if there are fewer. `spare` has room for 2k.

    Values that may still count are gathered, and halved whenever they fill `spare`.
    """
    floor, count = 0.0, 0
    for value in values:
        if value > floor:
            spare[count] = value
            count += 1
            if count == 2 * k:
                floor, count = _select(spare, count, k), k
    return _select(spare, count, k) if count >= k else 0.0


@compiled
def _select(values: np.ndarray, count: int, k: int) -> float:
    """Move the k largest of `values[:count]` to the front, and return the least of them (Hoare's selection)."""
    low, high = 0, count - 1
    while low < high:
        pivot, up, down = values[k - 1], low, high
        while up <= down:
            while values[up] > pivot:
                up += 1
            while values[down] < pivot:
                down -= 1
            if up <= down:
                values[up], values[down] = values[down], values[up]
                up, down = up + 1, down - 1
        low, high = up if down < k - 1 else low, down if up > k - 1 else high
    return values[k - 1]


@compiled
def _strongest(
    first: int,
    last: int,
    left: Rows,
    right: Rows,
    own: np.ndarray,
    size: int,
    overflow: bool,
    row_divisors: np.ndarray,
    column_divisors: np.ndarray,
    constants: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, inners, weights = left
    inner_starts, inner_columns, inner_values = right
    variants, width = column_divisors.shape
    sums, touched = np.zeros(width), np.empty(width + 1, np.uint32)
    found, divided, spare = np.empty(width), np.empty(width), np.empty(2 * size + 2)
    counts = np.zeros((last - first) * variants, np.int64)
    columns, values, used = np.empty(0, np.int32), np.empty(0), 0
    for row in range(first, last):
        work, count = 0, np.uint64(0)
        for entry in range(starts[row], starts[row + 1]):
            work += inner_starts[inners[entry] + 1] - inner_starts[inners[entry]]
        crowded = work > width  # then one scan finds the columns sooner than listing them on the way
        for entry in range(starts[row], starts[row + 1]):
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
            found[place] = sums[touched[place]] * (touched[place] != own[row])
            sums[touched[place]] = 0
        for variant in range(variants):
            if used + width > len(columns):  # every column may tie
                room = used + 2 * width
                columns = np.concatenate((columns[:used], np.empty(room, np.int32)))
                values = np.concatenate((values[:used], np.empty(room)))
            by_row, by_column, constant = row_divisors[variant, row], column_divisors[variant], constants[variant]
            for place in range(count):
                divided[place] = found[place] / (by_row * by_column[touched[place]] + constant)
            floor, before = _floor(divided[:count], size, overflow, spare), used
            for place in range(count):
                if divided[place] >= floor:
                    columns[used], values[used] = touched[place], divided[place]
                    used += 1
            counts[(row - first) * variants + variant] = used - before
    return counts, columns[:used], values[:used]
