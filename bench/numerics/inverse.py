"""The inverse of a large positive definite matrix, in place.

It sweeps one block of pivots at a time (Goodnight, 1979), for the same n³ operations as LAPACK's `potrf` and `potri`.
Those are not called on the whole matrix, because OpenBLAS's threaded ones can crash on one of 30,000 rows.
"""

import itertools

import numpy as np
import scipy.linalg
from threadpoolctl import threadpool_limits

from bench.numerics.blas import subtract_product, times_triangle
from bench.numerics.threads import compiled, in_parallel

_MOST_AT_ONCE = 3000
_BLOCK = 320  # pivots in a sweep
_BAND = 2048  # rows, and columns, that one thread updates at a time
_SQUARE = 64


def working_copies(side: int) -> float:
    """The memory that `invert` needs, in matrices of this size and with its own."""
    return 1.5 if side <= _MOST_AT_ONCE else 1 + 3 * _BLOCK / side


def invert(matrix: np.ndarray) -> np.ndarray:
    """Raises `LinAlgError` if rounding leaves the matrix without a Cholesky factor."""
    if len(matrix) <= _MOST_AT_ONCE:
        return np.ascontiguousarray(scipy.linalg.inv(matrix.T, overwrite_a=True, assume_a="pos").T)
    halves = np.empty((len(matrix), _BLOCK), matrix.dtype)
    with threadpool_limits(1, "blas"):  # our own threads take whole blocks
        for start in range(0, len(matrix), _BLOCK):
            _sweep(matrix, slice(start, min(start + _BLOCK, len(matrix))), halves[:, : len(matrix) - start])
    in_parallel(_mirror_negated, -(-len(matrix) // _SQUARE), matrix, pieces=16)
    return matrix


def _sweep(matrix: np.ndarray, pivots: slice, halves: np.ndarray) -> None:
    """With D at the pivots and C beside them: D becomes `-D⁻¹`, C becomes `C D⁻¹`, and the rest loses `C D⁻¹ Cᵀ`.

    Only the upper triangle is kept up to date.
    """
    factor = scipy.linalg.cholesky(matrix[pivots, pivots].astype(np.float64), check_finite=False)
    root = np.ascontiguousarray(scipy.linalg.lapack.dtrtri(factor)[0], matrix.dtype)  # D⁻¹ = root rootᵀ
    sides = (0, pivots.start), (pivots.stop, len(matrix))
    edges = [np.linspace(start, stop, -(-(stop - start) // _BAND) + 1, dtype=int) for start, stop in sides]
    bands = [(slice(*ends), halves[slice(*ends)]) for side in edges for ends in itertools.pairwise(side)]
    squares = [*itertools.combinations(bands, 2), *zip(bands, bands, strict=True)]  # the lighter ones last

    def beside(first: int, last: int) -> None:
        for rows, half in bands[first:last]:
            column = matrix[rows, pivots] if rows.start < pivots.start else matrix[pivots, rows].T
            half[:] = column
            times_triangle(half, root)
            times_triangle(solved := half.copy(), root, transposed=True)
            column[:] = solved

    def rest(first: int, last: int) -> None:
        for (rows, left), (columns, right) in squares[first:last]:
            subtract_product(matrix[rows, columns], left, right)

    in_parallel(beside, len(bands), pieces=len(bands))
    in_parallel(rest, len(squares), pieces=len(squares))
    matrix[pivots, pivots] = -root @ root.T


@compiled
def _mirror_negated(first: int, last: int, matrix: np.ndarray) -> None:
    """Negate the upper triangle and copy it to the lower, a square at a time so that both stay in cache."""
    for top in range(first * _SQUARE, last * _SQUARE, _SQUARE):
        for left in range(0, top + 1, _SQUARE):
            for row in range(top, min(top + _SQUARE, len(matrix))):
                for column in range(left, min(left + _SQUARE, row + 1)):
                    matrix[row, column] = matrix[column, row] = -matrix[column, row]
