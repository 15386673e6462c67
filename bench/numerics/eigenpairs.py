"""Eigenpairs of symmetric sparse matrices, as `(values, vectors in columns)`. None is returned unconverged."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from bench.errors import Infeasible
from bench.memory import require_memory
from bench.numerics.components import exact_zeros
from bench.numerics.davidson import block_width, davidson
from bench.numerics.products import sparse_dense
from bench.numerics.singular import leading_singular

Eigenpairs = tuple[np.ndarray, np.ndarray]

TOLERANCE = 1e-8  # on ‖Mx - λx‖, relative to a Laplacian's median diagonal entry, or else to the largest |λ|
MOST_DENSE_NODES = 8000  # about a minute and 1.5 GB
_GRAM_SIDE = 3000
_GRAM_RANGE = 1e-4  # a Gram matrix squares the singular values, and blurs those this far below the largest


def all_eigenpairs(matrix: sp.csr_array) -> Eigenpairs:
    """Every pair, in rising order."""
    size = matrix.shape[0]
    if size > MOST_DENSE_NODES:
        raise Infeasible(f"needs a dense decomposition of {size:,} nodes, and the limit is {MOST_DENSE_NODES:,}")
    return _dense(matrix, size)


def smallest_eigenpairs(laplacian: sp.csr_array, count: int, known: np.ndarray | None = None) -> Eigenpairs:
    """The smallest pairs of a signed Laplacian, plain or normalised. The columns of `known` are among them."""
    size = laplacian.shape[0]
    if size <= 16 * block_width(count):
        return _dense(laplacian, min(count, size))
    require_memory(8 * 7 * size * block_width(count), f"{count} eigenvectors")
    diagonal = laplacian.diagonal()
    unit = np.median(diagonal)
    tolerance = max(TOLERANCE, 1e-14 * diagonal.max() / unit)  # rounding at a hub sets a floor
    with threadpool_limits(1, "blas"):  # its threads would spin against the solver's own
        values, vectors = davidson(laplacian / unit, count, tolerance, np.empty((size, 0)) if known is None else known)
    try:
        return checked(laplacian, values * unit, vectors, 1.01 * tolerance * unit)
    except Infeasible:
        if size > MOST_DENSE_NODES:
            raise
    return _dense(laplacian, count)  # weights over many decades can be too much for single precision


def largest_eigenpairs(matrix: sp.csr_array, count: int) -> Eigenpairs:
    """The pairs that are largest in magnitude, the largest first."""
    size = matrix.shape[0]
    if not matrix.nnz:
        return np.empty(0), np.empty((size, 0))
    if size <= max(200, 6 * count):
        return _by_magnitude(*_dense(matrix, size), count)
    require_memory(8 * 5 * size * count, f"{count} eigenvectors")
    rng = np.random.default_rng(0)
    values, vectors = _by_magnitude(*_lanczos(matrix, count, rng), count)
    # Lanczos can miss a copy of a repeated eigenvalue, which is then the largest in what the found pairs leave.
    while abs(values[-1]) > TOLERANCE * abs(values[0]):
        rest = _deflated(matrix, values, vectors)
        if abs(_lanczos(rest, 1, rng, tolerance=1e-3)[0][0]) <= abs(values[-1]) * (1 + TOLERANCE):
            break
        value, vector = _lanczos(rest, 1, rng)
        values, vectors = _by_magnitude(np.append(values, value), np.hstack([vectors, vector]), count)
    return checked(matrix, values, vectors, TOLERANCE * abs(values[0]))


def bipartite_eigenpairs(matrix: sp.csr_array, left: int, count: int) -> Eigenpairs:
    """`largest_eigenpairs(matrix, 2 * count)` where edges join only the first `left` nodes to the others."""
    block = matrix[:left, left:]
    if min(block.shape) > _GRAM_SIDE or not block.nnz:
        return largest_eigenpairs(matrix, 2 * count)
    values, right = leading_singular(block, count)
    if values[-1] > _GRAM_RANGE * values[0]:
        halves = np.vstack([sparse_dense(block, right) / values, right])
    else:
        values, halves = _dense_triplets(block, count)
    # A singular triplet (σ, u, v) gives the eigenvalues ±σ, with vectors (u, ±v) / √2.
    vectors = np.repeat(halves, 2, axis=1) / np.sqrt(2)
    vectors[left:, 1::2] *= -1
    return checked(matrix, np.outer(values, [1, -1]).ravel(), vectors, TOLERANCE * values[0])


def _dense_triplets(block: sp.csr_array, count: int) -> Eigenpairs:
    """The leading singular values that are not 0, and each left vector above its right one."""
    require_memory(8 * 4 * min(block.shape) * sum(block.shape), "a dense singular value decomposition")
    left, values, right = scipy.linalg.svd(block.toarray("F"), full_matrices=False, overwrite_a=True)
    kept = np.flatnonzero(exact_zeros(values))[:count]
    return values[kept], np.vstack([left[:, kept], right[kept].T])


def spectrum_ends(matrix: sp.csr_array, low: float | None = None) -> tuple[float, float]:
    """The least and the greatest eigenvalue. `low` is a known bound from below, which spares the search for one."""
    if not matrix.nnz:
        return 0.0, 1.0
    far = _farthest(matrix)
    other = far + _farthest(matrix - far * sp.eye_array(matrix.shape[0])) if low is None else low
    return min(far, other), max(far, other)


def _farthest(matrix: sp.csr_array) -> float:
    small = matrix.shape[0] <= 200
    return float((largest_eigenpairs(matrix, 1) if small else _lanczos(matrix, 1, np.random.default_rng(0)))[0][0])


def residual_norms(matrix: sp.csr_array, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(sparse_dense(matrix, vectors) - vectors * values, axis=0)


def checked(matrix: sp.csr_array, values: np.ndarray, vectors: np.ndarray, tolerance: float) -> Eigenpairs:
    worst = residual_norms(matrix, values, vectors).max()
    if not worst <= tolerance:
        raise Infeasible(f"has eigenpairs that did not converge (residual {worst:.1e}, not {tolerance:.1e}); lower k")
    if np.abs(vectors.T @ vectors - np.eye(len(values))).max() > 1e-4:
        raise Infeasible("has eigenvectors that lost their orthogonality; lower k")
    return values, vectors


def _dense(matrix: sp.csr_array, count: int) -> Eigenpairs:
    """The `count` smallest pairs. LAPACK raises an error of its own if it does not converge."""
    size = matrix.shape[0]
    require_memory(8 * 3 * size**2, f"a dense decomposition of {size:,} nodes")
    wanted = {"driver": "evd"} if 6 * count > size else {"driver": "evx", "subset_by_index": (0, count - 1)}
    values, vectors = scipy.linalg.eigh(matrix.toarray("F"), overwrite_a=True, check_finite=False, **wanted)
    return values[:count], vectors[:, :count]


def _lanczos(
    matrix: sp.csr_array | LinearOperator, count: int, rng: np.random.Generator, tolerance: float = TOLERANCE / 100
) -> Eigenpairs:
    try:
        return eigsh(matrix, count, v0=rng.standard_normal(matrix.shape[0]), tol=tolerance, maxiter=1000)
    except ArpackError as error:
        raise Infeasible(f"has eigenpairs that did not converge ({error}); lower k") from None


def _deflated(matrix: sp.csr_array, values: np.ndarray, vectors: np.ndarray) -> LinearOperator:
    """The matrix with these eigenvalues moved to half the smallest of them. At 0 it could vanish, and stop ARPACK."""
    excess = values - values[-1] / 2
    return LinearOperator(matrix.shape, lambda x: matrix @ x - vectors @ (excess * (x @ vectors)), dtype=float)


def _by_magnitude(values: np.ndarray, vectors: np.ndarray, count: int) -> Eigenpairs:
    order = np.argsort(-np.abs(values), kind="stable")[:count]
    return values[order], np.take(vectors, order, axis=1)
