"""Half a sweep of iALS: three steps of conjugate gradients for each row (Takács, Pilászy and Tikk, 2011).

Both sides' factors are first rotated so that the fixed side's Gram matrix is diagonal. That changes no score and no
step, but a step then costs a row k operations for each link, and not k² more.
"""

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from bench.numerics.lanes import LANES, prefetch_lanes
from bench.numerics.machine_code import cached_njit
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_STEPS = 3
_SOLVED = 1e-20  # a squared residual
_AHEAD, _CACHED_ROWS = 8, 256  # a row with more links than this fetches their factors ahead
_BLOCK = 4096  # rows in a product; fixed, so that rounding does not depend on the threads

_vectorised = cached_njit(error_model="numpy", _nrt=False, fastmath={"reassoc", "contract"})  # sums in any order


def improve(links: sp.csr_array, rows: np.ndarray, fixed: np.ndarray, confidence: float, ridge: float) -> None:
    """Lower iALS's loss by moving `rows`. Both sets of single-precision factors change in place."""
    own, others = (np.split(factors, range(_BLOCK, len(factors), _BLOCK)) for factors in (rows, fixed))

    def grams(first: int, last: int) -> list[np.ndarray]:
        return [block.T @ block for block in others[first:last]]

    def rotate(first: int, last: int, rotation: np.ndarray) -> None:
        for block in (own + others)[first:last]:
            block[:] = block @ rotation

    with threadpool_limits(1, "blas"):
        gram = sum((part for piece in in_parallel(grams, len(others)) for part in piece), np.zeros((1, 1)))
        values, rotation = np.linalg.eigh(gram)
        in_parallel(rotate, len(own + others), rotation.astype(np.float32))
    diagonal = (values.clip(0) + ridge).astype(np.float32)
    in_parallel(_improve, len(rows), rows_of(links), rows, fixed, diagonal, np.float32(confidence), pieces=16)


@compiled
def _improve(
    first: int, last: int, links: Rows, rows: np.ndarray, fixed: np.ndarray, diagonal: np.ndarray, weight: np.float32
) -> None:
    (starts, columns, _), extra = links, weight - np.float32(1)
    residual, direction, image = np.empty_like(diagonal), np.empty_like(diagonal), np.empty_like(diagonal)
    for row in range(first, last):
        own, factors = columns[starts[row] : starts[row + 1]], rows[row]
        if not len(own):
            factors[:] = 0
            continue
        _image(own, fixed, diagonal, extra, weight, factors, image)
        for at in range(len(factors)):
            direction[at] = residual[at] = -image[at]
        squares = _dot(residual, residual)
        for _step in range(_STEPS):
            if squares < _SOLVED:
                break
            _image(own, fixed, diagonal, extra, np.float32(0), direction, image)
            length = squares / _dot(direction, image)
            for at in range(len(factors)):
                factors[at] += length * direction[at]
                residual[at] -= length * image[at]
            before, squares = squares, _dot(residual, residual)
            for at in range(len(factors)):
                direction[at] = residual[at] + squares / before * direction[at]


@_vectorised
def _image(
    own: np.ndarray,
    fixed: np.ndarray,
    diagonal: np.ndarray,
    extra: np.float32,
    target: np.float32,
    vector: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out = diagonal · vector + Σ (extra · y·vector - target) y`, over the factors y of the row's links."""
    for at in range(len(out)):
        out[at] = diagonal[at] * vector[at]
    for place, column in enumerate(own):
        if place + _AHEAD < len(own) and len(own) > _CACHED_ROWS:
            for at in range(0, len(out), LANES):
                prefetch_lanes(fixed, np.int64(own[place + _AHEAD]) * len(out) + at)
        other = fixed[column]
        weight = extra * _dot(other, vector) - target
        for at in range(len(out)):
            out[at] += weight * other[at]


@_vectorised
def _dot(one: np.ndarray, other: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
