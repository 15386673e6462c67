"""Gram matrices of sparse rows, and their ridge inverses."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from bench.memory import require_memory
from bench.numerics.products import sparse_sparse
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of


def gram(rows: sp.csr_array) -> np.ndarray:
    """`rows @ rows.T`, dense."""
    require_memory(24 * rows.shape[0] ** 2, f"a Gram matrix of {rows.shape[0]:,} rows and its inverse")
    return sparse_sparse(rows, rows.T.tocsr())


def ridge_inverse(products: np.ndarray, ridge: float | np.ndarray) -> np.ndarray:
    """`(products + diag(ridge))⁻¹`, for a Gram matrix."""
    shifted = products.copy()
    shifted[np.diag_indices_from(shifted)] += ridge
    return np.ascontiguousarray(scipy.linalg.inv(shifted.T, overwrite_a=True, assume_a="pos").T)


def most_owned(owners: np.ndarray, most: int) -> np.ndarray:
    """At most `most` items. Those that tie across the cap are all left out, so their numbering plays no part."""
    return np.flatnonzero(owners > (np.sort(owners)[-most - 1] if len(owners) > most else 0))


def quadratic_forms(rows: sp.csr_array, matrix: np.ndarray) -> np.ndarray:
    """`x @ matrix @ x` for each row x, taken as binary."""
    out = np.zeros(rows.shape[0])
    in_parallel(_quadratic_forms, len(out), rows_of(rows), matrix, out, pieces=16)
    return out


@compiled
def _quadratic_forms(first: int, last: int, rows: Rows, matrix: np.ndarray, out: np.ndarray) -> None:
    starts, columns, _ = rows
    for row in range(first, last):
        members, total = columns[starts[row] : starts[row + 1]], 0.0
        for one in members:
            for other in members:
                total += matrix[one, other]
        out[row] = total
