"""Chebyshev polynomials of `AᵀA` for a sparse A, applied to sixteen vectors at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_like, store_lanes, zero_like
from bench.numerics.products import add_row, add_row_times, lanes_to_rows, longest_first, places_in, times_lanes
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of
from bench.numerics.two_step import cross_product

type Vectors = np.ndarray | sp.csr_array  # one in each row


def is_small_gram(columns: int, entries: int) -> bool:
    """Whether `AᵀA` has fewer entries than A, as it does for many users and few items."""
    return columns**2 < entries


class GramSeries:
    """A is the product of `factors`, written from right to left."""

    def __init__(self, factors: Sequence[sp.csr_array], precision: type = np.float64) -> None:
        steps = [*factors, *(factor.T.tocsr() for factor in reversed(factors))]
        if len(factors) == 1 and is_small_gram(factors[0].shape[1], factors[0].nnz):
            steps = [sp.csr_array(cross_product(factors[0], factors[0]))]
        orders = [longest_first(step) for step in steps]
        steps = [step[orders[n]][:, orders[n - 1]].sorted_indices() for n, step in enumerate(steps)]
        self._steps = [rows_of(step, precision) for step in steps]
        self._order, self._place, self.precision = orders[-1], places_in(orders[-1]), precision

    def __call__(
        self, rows: Vectors, series: np.ndarray, high: float, out: np.ndarray, scale: np.ndarray | None = None
    ) -> None:
        """`out[r, s] = rows[r] · Σₖ series[s, k] Tₖ(2 AᵀA / high - I)`, cut to the width of `out`, times `scale`."""
        mix: np.ndarray = np.asarray(series, self.precision)
        scale = np.ones(out.shape[2]) if scale is None else scale
        in_parallel(self._panels, -(-rows.shape[0] // LANES), rows, mix, high, scale, out, pieces=1)

    def terms_at(self, rows: sp.csr_array, depth: int, columns: np.ndarray) -> np.ndarray:
        """`out[k, r] = (rows[r] · Tₖ(2 AᵀA - I))[columns[r]]`, for each k below `depth`."""
        out: np.ndarray = np.empty((depth, *columns.shape), self.precision)
        terms, between = self._workspace(2)
        for start in range(0, len(columns), LANES):
            places = self._place[columns[start : start + LANES]]
            places = places * LANES + np.arange(len(places))[:, None]
            for degree in self._recurrence(rows[start : start + LANES], terms, between, depth, 1.0):
                out[degree, start : start + LANES] = terms[degree % 2].take(places)
        return out

    def _workspace(self, terms: int) -> tuple[np.ndarray, list[np.ndarray]]:
        between = [aligned_zeros(len(starts) - 1, dtype=self.precision) for starts, _, _ in self._steps[:-1]]
        return aligned_zeros(terms * len(self._order), dtype=self.precision).reshape(terms, -1, LANES), between

    def _panels(
        self, first: int, last: int, rows: Vectors, mix: np.ndarray, high: float, scale: np.ndarray, out: np.ndarray
    ) -> None:
        terms, between = self._workspace(min(mix.shape[1], 2 if len(mix) == 1 else mix.shape[1]))
        total = aligned_zeros(len(self._order), dtype=self.precision)
        ordered = aligned_zeros(out.shape[2], dtype=self.precision)
        for start in range(first * LANES, min(last * LANES, rows.shape[0]), LANES):
            for degree in self._recurrence(rows[start : start + LANES], terms, between, mix.shape[1], high):
                if len(mix) == 1:
                    _add(total, degree > 0, mix[0, degree], terms[degree % 2])
            for slot, weights in enumerate(mix):
                for degree in range(len(weights) * (len(mix) > 1)):
                    _add(total, degree > 0, weights[degree], terms[degree])
                _gather(total, self._place, scale, ordered)
                lanes_to_rows(ordered, out[start : start + LANES, slot])

    def _load(self, rows: Vectors, panel: np.ndarray, between: list[np.ndarray]) -> bool:
        """Returns whether the rows reach so little that their first product was made too, from their entries alone."""
        panel[:] = 0
        if isinstance(rows, np.ndarray):
            panel[:, : len(rows)] = rows.T[self._order]
            return False
        places, lanes = self._place[rows.indices], np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
        panel[places, lanes] = rows.data
        starts = self._steps[-1][0]  # the last step is the first one's transpose
        if few := bool(between) and 2 * (starts[places + 1] - starts[places]).sum() < starts[-1]:
            _scatter(self._steps[-1], places, lanes, panel, between[0])
        return few

    def _recurrence(
        self, rows: Vectors, terms: np.ndarray, between: list[np.ndarray], depth: int, high: float
    ) -> Iterator[int]:
        """Puts term k in `terms[k % len(terms)]`, and yields k."""
        begun = self._load(rows, terms[0], between)
        yield 0
        for degree in range(1, depth):
            current = source = terms[(degree - 1) % len(terms)]
            for step, target in zip(self._steps, between, strict=False):
                if not begun:
                    times_lanes(step, source, target)
                source, begun = target, False
            twice, older = 1 + (degree > 1), terms[max(degree - 2, 0) % len(terms)]
            weights: np.ndarray = np.array([2 * twice / high, -twice, 1 - twice], self.precision)
            _next_term(self._steps[-1], source, current, older, weights, terms[degree % len(terms)])
            yield degree


@compiled
def _scatter(transposed: Rows, rows: np.ndarray, lanes: np.ndarray, panel: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for entry, row in enumerate(rows):
        add_row(transposed, row, panel[row, lanes[entry]], out[:, lanes[entry]])


@compiled
def _next_term(
    matrix: Rows, source: np.ndarray, current: np.ndarray, older: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """`out = weights · (matrix @ source, current, older)`."""
    for row in range(len(out)):
        total = add_scaled(zero_like(out), weights[0], add_row_times(zero_like(out), matrix, row, source))
        total = add_scaled(total, weights[1], load_like(total, current, row * LANES))
        store_lanes(out, row * LANES, add_scaled(total, weights[2], load_like(total, older, row * LANES)))


@compiled
def _add(total: np.ndarray, keep: bool, weight: float, term: np.ndarray) -> None:
    for at in range(0, total.size, LANES):
        so_far = load_like(zero_like(total), total, at) if keep else zero_like(total)
        store_lanes(total, at, add_scaled(so_far, weight, load_like(so_far, term, at)))


@compiled
def _gather(lanes: np.ndarray, places: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        found = load_like(zero_like(lanes), lanes, places[row] * LANES)
        store_lanes(out, row * LANES, add_scaled(zero_like(lanes), scale[row], found))
