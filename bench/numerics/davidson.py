"""The smallest eigenpairs of a large Laplacian, by a block Jacobi-Davidson method.

Each round corrects the Ritz pairs (θ, x) by roughly solving `(L - θ) t = Lx - θx` away from the block, then takes the
best pairs in the span of the block and its corrections. The rough solve is a Chebyshev iteration scaled by the degrees,
so hubs do not slow it as they slow Lanczos. Working on a block finds every copy of a repeated eigenvalue.
"""

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_singles, store_lanes, zero_singles
from bench.numerics.products import add_row_times, inverse, longest_first, sparse_dense
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

ROUNDS = 60
_FIRST_STEPS, _MOST_STEPS = 24, 2000
_NEARLY = 1e-3  # from this residual on, the spare vectors are good enough as they are
_RUNAWAY = 1e10  # a correction this long is all one eigenvector that the block lacks, and would soon overflow


def block_width(count: int) -> int:
    """Spare vectors widen the gap between the wanted eigenvalues and those outside the block."""
    return -(-(count + max(8, count // 4)) // LANES) * LANES


def davidson(laplacian: sp.csr_array, count: int, tolerance: float, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `count` smallest Ritz pairs, once their residuals are within `tolerance` or the rounds run out.

    Scaled by its diagonal, `laplacian` must have its spectrum in [0, 2], as any signed Laplacian has. The columns of
    `known` are eigenvectors to start from.
    """
    order = longest_first(laplacian)
    laplacian = laplacian[order][:, order]
    start = np.random.default_rng(0).standard_normal((len(order), block_width(count)))
    start /= np.maximum(laplacian.diagonal(), 1e-3)[:, None]  # nodes of low degree carry the small eigenvalues
    start[:, : known.shape[1]] = known[order]
    values, vectors = _rayleigh_ritz(laplacian, np.empty(0), start[:, :0], start[:, :0], start)
    steps, previous = _FIRST_STEPS, np.inf
    for _ in range(ROUNDS):
        residuals = sparse_dense(laplacian, vectors)
        residuals -= vectors * values
        norms = np.sqrt(np.einsum("ij,ij->j", residuals, residuals))
        worst = norms[:count].max()
        if worst <= tolerance:
            break
        if worst > previous / 3:
            steps = min(int(1.3 * steps), _MOST_STEPS)
        previous = worst
        first = int(np.argmax(norms > tolerance)) // LANES * LANES
        lanes = range(first, count if worst < _NEARLY else len(values), LANES)
        corrections = _corrections(laplacian, values, vectors, residuals, norms, lanes, steps)
        values, vectors = _rayleigh_ritz(laplacian, values, vectors, residuals, corrections)
    return values[:count], vectors[np.argsort(order), :count]


def _rayleigh_ritz(
    laplacian: sp.csr_array, values: np.ndarray, vectors: np.ndarray, residuals: np.ndarray, extra: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A block of the smallest Ritz pairs in the span of the Ritz `vectors` and `extra`."""
    for _ in range(2):  # once more where most of a column was cancelled, which magnifies its rounding
        overlap = vectors.T @ extra
        extra -= vectors @ overlap
        gram = extra.T @ extra
        if ((overlap**2).sum(axis=0) <= 100 * gram.diagonal()).all():
            break
    unit = inverse(np.sqrt(gram.diagonal()))
    lengths, axes = np.linalg.eigh(gram * unit * unit[:, None])
    independent = lengths > 1e-6 * lengths[-1]
    basis = unit[:, None] * axes[:, independent] / np.sqrt(lengths[independent])
    coupling = residuals.T @ extra @ basis
    inner = basis.T @ (extra.T @ sparse_dense(laplacian, extra)) @ basis
    found, mix = np.linalg.eigh(np.block([[np.diag(values), coupling], [coupling.T, inner]]))
    known, width = len(values), len(values) or extra.shape[1]
    improved = extra @ (basis @ mix[known:, :width])
    improved += vectors @ mix[:known, :width]
    return found[:width], improved


def _corrections(
    laplacian: sp.csr_array,
    values: np.ndarray,
    vectors: np.ndarray,
    residuals: np.ndarray,
    norms: np.ndarray,
    lanes: range,
    steps: int,
) -> np.ndarray:
    """Chebyshev steps in single precision on `(L - θ + X·lift·Xᵀ) t = r / ‖r‖`, for 16 pairs from each of `lanes`.

    The lift moves the block's own eigenvalues above every θ. It need be no more exact than the block, so it leaves
    out the nodes where that is small, which in a social network is often nearly all of them. The first vector, which
    on a balanced graph covers every node, is lifted apart and in full.
    """
    size, lift = len(vectors), 1.1 * values[-1] - values
    heavy = np.einsum("ij,ij->i", vectors[:, 1:], vectors[:, 1:]) > (0.05 + 6 * len(values) * norms.min()) / size
    rows = np.flatnonzero(heavy) if heavy.mean() < 0.5 else slice(None)
    lowest = (vectors[:, 0] * np.sqrt(lift[0])).astype(np.float32)
    block = (vectors[rows, 1:] * np.sqrt(lift[1:])).astype(np.float32)
    low = 8 / steps**2  # this many steps damp the scaled spectrum from here to 2 some 25-fold
    centre, radius = (2 + low) / 2, (2 - low) / 2
    scale = 1 / (centre * (laplacian.diagonal() + lift[0] / 2))
    matrix = rows_of(laplacian, np.float32)
    out = np.empty((size, len(lanes), LANES))

    def correct(first: int, last: int) -> None:
        """Each thread takes whole panels of 16 pairs, so that none waits for another between steps."""
        right, current, older = (aligned_zeros(size, dtype=np.float32) for _ in range(3))
        for index in range(first, last):
            panel = slice(lanes[index], lanes[index] + LANES)
            right[:] = residuals[:, panel] * inverse(norms[panel])
            own, shifts = right[rows].copy(), values[panel].astype(np.float32)
            current[:], older[:], momentum = right * scale[:, None], 0.0, 2.0
            for _ in range(steps):
                along, rank_one = block.T @ current[rows], (lowest, lowest @ current)
                if np.abs(rank_one[1]).max() + np.abs(along).max() > _RUNAWAY:
                    break
                right[rows] = own - block @ along
                momentum = 1 / (1 - momentum * (radius / centre) ** 2 / 4)
                _step(matrix, rank_one, shifts, scale, momentum, right, current, older)
                current, older = older, current
            out[:, index] = current

    in_parallel(correct, len(lanes))
    return out.reshape(size, -1)


@compiled
def _step(
    matrix: Rows,
    rank_one: tuple[np.ndarray, np.ndarray],
    shifts: np.ndarray,
    scale: np.ndarray,
    momentum: float,
    right: np.ndarray,
    current: np.ndarray,
    older: np.ndarray,
) -> None:
    """`older += momentum * (current - older + scale * (right - outer(*rank_one) - (matrix - shifts) @ current))`."""
    for row in range(len(right)):
        offset = row * LANES
        here = load_singles(current, offset)
        error = add_scaled(load_singles(right, offset), load_singles(shifts, 0), here)
        error = add_scaled(error, -rank_one[0][row], load_singles(rank_one[1], 0))
        error = add_scaled(error, -1.0, add_row_times(zero_singles(), matrix, row, current))
        kept = add_scaled(zero_singles(), 1 - momentum, load_singles(older, offset))
        store_lanes(older, offset, add_scaled(kept, momentum, add_scaled(here, scale[row], error)))
