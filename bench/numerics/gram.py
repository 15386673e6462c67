"""Gram matrices of sparse rows, and their ridge inverses."""

import numpy as np
import scipy.sparse as sp

from bench.errors import Infeasible
from bench.memory import require_memory
from bench.numerics.inverse import invert, working_copies
from bench.numerics.products import scaled, sparse_sparse
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_MOST_IN_DOUBLES = 3000


def precision_for(side: int) -> type:
    """Single precision halves the time and the memory of a large problem. A small one keeps its ties exact."""
    return np.float32 if side > _MOST_IN_DOUBLES else np.float64


def inverse_bytes(side: int) -> int:
    return np.dtype(precision_for(side)).itemsize * side**2


def gram_inverse(rows: sp.csr_array, ridge: float | np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """`(rows · diag(weights) · rowsᵀ + diag(ridge))⁻¹`, dense, made in place."""
    side = rows.shape[0]
    require_memory(working_copies(side) * inverse_bytes(side), f"the inverse of a Gram matrix of {side:,} rows")
    products = sparse_sparse(scaled(rows, columns=weights), rows.T.tocsr(), precision_for(side))
    return ridge_inverse(products, ridge)


def ridge_inverse(products: np.ndarray, ridge: float | np.ndarray) -> np.ndarray:
    """`(products + diag(ridge))⁻¹`, which overwrites the Gram matrix `products`."""
    if not len(products):
        return products
    products[np.diag_indices_from(products)] += ridge
    try:
        return invert(products)
    except np.linalg.LinAlgError:
        raise Infeasible(f"has a Gram matrix that is singular at ridge {np.min(ridge):g}; raise the ridge") from None


def regression_weights(inverse: np.ndarray) -> np.ndarray:
    """`I - P / diag P`, in place of a ridge inverse P: column j holds the weights that predict j from the others."""
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse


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
