"""Solve a positive semi-definite sparse system for sixteen right-hand sides at a time."""

import numpy as np
import scipy.sparse as sp

from bench.errors import Infeasible
from bench.numerics.chebyshev import FEWEST_TERMS
from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, store_lanes, zero_lanes
from bench.numerics.products import add_row_times, inverse, scaled
from bench.numerics.threads import Rows, compiled, rows_of

MOST_STEPS = 20_000
_ROUNDING = 1e-14


class ConjugateGradients:
    """The system is scaled to a unit diagonal, so that a Laplacian's hubs do not slow it."""

    def __init__(self, matrix: sp.csr_array) -> None:
        self._scale = inverse(np.sqrt(matrix.diagonal()))
        self._matrix = scaled(matrix, self._scale, self._scale)

    def solve(self, right: np.ndarray, tolerance: float) -> np.ndarray:
        """Until each scaled residual is `tolerance` of its start. `right` must have no part in the null space."""
        rows = rows_of(self._matrix)
        solution, residual, direction, image = (aligned_zeros(len(right)) for _ in range(4))
        direction[:] = np.multiply(right, self._scale[:, None], out=residual)
        squares = np.einsum("ij,ij->j", residual, residual)
        goal, floor = tolerance**2 * squares, _ROUNDING**2 * squares
        for step in range(MOST_STEPS):
            if not (active := squares > (goal if step >= FEWEST_TERMS else floor)).any():
                solution *= self._scale[:, None]
                return solution
            lengths = active * squares * inverse(_image(rows, direction, image))
            before, squares = squares, _lower(residual, -lengths, image)
            _advance(solution, lengths, direction, active * squares * inverse(before), residual)
        raise Infeasible(f"did not converge in {MOST_STEPS:,} steps of conjugate gradients; give k a number")


@compiled
def _image(matrix: Rows, direction: np.ndarray, image: np.ndarray) -> np.ndarray:
    """`image = matrix @ direction`. Returns each column's product with its image."""
    products, out = zero_lanes(), np.empty(LANES)
    for row in range(len(image)):
        total = add_row_times(zero_lanes(), matrix, row, direction)
        store_lanes(image, row * LANES, total)
        products = add_scaled(products, total, load_lanes(direction, row * LANES))
    store_lanes(out, 0, products)
    return out


@compiled
def _lower(residual: np.ndarray, weights: np.ndarray, image: np.ndarray) -> np.ndarray:
    """`residual += weights * image`. Returns the columns' squared lengths."""
    squares, out = zero_lanes(), np.empty(LANES)
    for at in range(0, residual.size, LANES):
        lowered = add_scaled(load_lanes(residual, at), load_lanes(weights, 0), load_lanes(image, at))
        store_lanes(residual, at, lowered)
        squares = add_scaled(squares, lowered, lowered)
    store_lanes(out, 0, squares)
    return out


@compiled
def _advance(
    solution: np.ndarray, lengths: np.ndarray, direction: np.ndarray, kept: np.ndarray, residual: np.ndarray
) -> None:
    """`solution += lengths * direction`, and then `direction = residual + kept * direction`."""
    for at in range(0, solution.size, LANES):
        heading = load_lanes(direction, at)
        store_lanes(solution, at, add_scaled(load_lanes(solution, at), load_lanes(lengths, 0), heading))
        store_lanes(direction, at, add_scaled(load_lanes(residual, at), load_lanes(kept, 0), heading))
