"""Columns of `f(M)` for a symmetric sparse M, sixteen at a time, from a Chebyshev series of f.

The series needs about the square root of the terms that Taylor's does, and unlike powers its terms never grow.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy.fft
import scipy.sparse as sp

from bench.errors import Infeasible
from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, store_lanes, zero_lanes
from bench.numerics.products import add_row_times
from bench.numerics.threads import Rows, compiled, rows_of

HELD_TERMS = 12  # added to the sums by one product
FEWEST_TERMS = 6  # term j reaches j steps away, where it ranks the nodes however small it is
_MOST_TERMS = 2**16


def series(function: Callable[[np.ndarray], np.ndarray], low: float, high: float, error: float) -> np.ndarray:
    """Coefficients of a series that is within `error` of `function` from `low` to `high`, or as near as doubles get."""
    for count in 2 ** np.arange(6, _MOST_TERMS.bit_length() + 1):
        values = function(low + (high - low) * (1 + np.cos(np.linspace(0, np.pi, count + 1))) / 2)
        coefficients = scipy.fft.dct(values, type=1) / count
        coefficients[0] /= 2
        sizes = np.abs(coefficients)
        tails = np.cumsum(np.where(sizes > 1e-15 * np.abs(values).max(), sizes, 0)[::-1])
        if (needed := np.count_nonzero(tails > error)) <= count // 2:
            return coefficients[: max(needed, FEWEST_TERMS)]
    raise Infeasible(f"needs a polynomial of over {_MOST_TERMS:,} terms; lower alpha, or give k a number")


def doubled(matrix: sp.csr_array, low: float, high: float) -> sp.csr_array:
    """The matrix with its spectrum moved from [low, high] to [-2, 2], as the recurrence wants it."""
    return sp.csr_array((4 * matrix - 2 * (low + high) * sp.eye_array(matrix.shape[0])) / (high - low))


def series_columns(
    matrix: sp.csr_array,
    polynomials: Sequence[np.ndarray],
    nodes: np.ndarray,
    pick: Callable[..., np.ndarray],
    precision: type = np.float64,
) -> np.ndarray:
    """`pick(f(M)[:, nodes])` for each series f, given the `doubled` M. The columns are padded to sixteen."""
    mix: np.ndarray = padded(polynomials).astype(precision)
    depth, size, rows = mix.shape[1], matrix.shape[0], rows_of(matrix)
    current, older = aligned_zeros(size, dtype=precision), aligned_zeros(size, dtype=precision)
    current[nodes, np.arange(len(nodes))] = 1
    first = matrix[nodes].tocoo()
    older[first.col, first.row] = first.data / 2
    terms: np.ndarray = np.empty((min(depth, HELD_TERMS), *pick(current).shape), precision)
    sums = terms[:0]
    for start in range(0, depth, HELD_TERMS):
        held = min(HELD_TERMS, depth - start)
        for place in range(held):
            if start + place > 1:
                _next_term(rows, older, current)
            pick(current, out=terms[place])
            current, older = older, current
        more = np.tensordot(mix[:, start : start + held], terms[:held], 1)
        sums = np.add(sums, more, out=more) if start else more
    return sums


@compiled
def _next_term(matrix: Rows, last: np.ndarray, before: np.ndarray) -> None:
    """`before = matrix @ last - before`."""
    for row in range(len(last)):
        total = add_scaled(zero_lanes(), -1.0, load_lanes(before, row * LANES))
        store_lanes(before, row * LANES, add_row_times(total, matrix, row, last))


def padded(polynomials: Sequence[Sequence[float] | np.ndarray]) -> np.ndarray:
    """Lists of coefficients as the rows of one array."""
    depth = max(map(len, polynomials))
    return np.array([np.pad(each, (0, depth - len(each))) for each in polynomials])
