"""Linear autoencoders of a users × items matrix X. One eigendecomposition serves every strength and every rank.

Both classes give rows of `X g(XᵀX) XᵀX` for a function g of the eigenvalues, whose values are called gains:
`1 / (s + λ)` for ridge regression, and `1 / s` on the largest for a truncated SVD.
"""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from bench.memory import require_memory
from bench.numerics.products import row_sums, sparse_dense, sparse_sparse
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_STRETCH = 32
_NEGLIGIBLE = 1e-11  # of the largest eigenvalue, or of a link: rounding, where exact arithmetic gives 0


def eigenpairs(rows: sp.csr_array, columns: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Non-zero eigenvalues, falling, and eigenvectors of `rows @ columns`, where one is the other's transpose."""
    require_memory(40 * rows.shape[0] ** 2, f"a Gram matrix of {rows.shape[0]:,} rows")
    values, vectors = scipy.linalg.eigh(sparse_sparse(rows, columns).T, overwrite_a=True, driver="evd")
    kept = np.flatnonzero(values > _NEGLIGIBLE * values.max(initial=0))[::-1]
    return values[kept], np.ascontiguousarray(vectors[:, kept])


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


class UserGram:
    """The dual form, through `XXᵀ`. Exact."""

    def __init__(self, links: sp.csr_array) -> None:
        self.by_item = links.T.tocsr()
        self.values, self.vectors = eigenpairs(links, self.by_item)
        self._squares: np.ndarray | None = None

    def rebuild(self, users: np.ndarray, gains: np.ndarray, ridge: float | None = None) -> np.ndarray:
        """A row for each user. `gains` may cover only the leading eigenvalues."""
        vectors = self.vectors[:, : len(gains)]
        weights = vectors @ (vectors[users] * (gains * self.values[: len(gains)])).T
        return _by_user(sparse_dense(self.by_item, weights))

    def leverages(self, gains: np.ndarray) -> np.ndarray:
        """The diagonal of `g(XᵀX) XᵀX`: how much of each item is rebuilt from itself."""
        if self._squares is None:
            require_memory(8 * self.by_item.shape[0] * len(self.values), "the items' singular vectors")
            self._squares = sparse_dense(self.by_item, self.vectors)
            self._squares **= 2
        return self._squares @ gains


class ItemGram:
    """The primal form, through the block of `XᵀX` that belongs to the items in `head`. Exact if that is all of them.

    The other items are still scored, from the head. Under a ridge they also predict, each as if it were
    uncorrelated with the rest of the tail: one Gauss-Seidel sweep towards the exact solution.
    """

    def __init__(self, links: sp.csr_array, head: np.ndarray) -> None:
        self.links, self.head, self.by_item = links, head, links.T.tocsr()
        heads = links[:, head]
        self.values, self.vectors = eigenpairs(self.by_item[head], heads)
        self.tail_squares = row_sums(self.by_item, 2)
        self.tail_squares[head] = 0
        active = np.diff(heads.indptr) > 0
        apart = [heads[active], links[active].T.tocsr()]
        joined = apart[1] @ apart[0]
        self.head_to_items = [joined] if joined.nnz < apart[0].nnz + apart[1].nnz else apart

    def rebuild(self, users: np.ndarray, gains: np.ndarray, ridge: float | None = None) -> np.ndarray:
        rows = self.links[users]
        wanted, scores = rows[:, self.head].toarray(), np.zeros(1)
        if ridge is not None and self.tail_squares.any():
            tail = rows.multiply((self.tail_squares > 0) / (self.tail_squares + ridge)).tocsr()
            tail.eliminate_zeros()
            scores = sparse_sparse(tail @ self.by_item, self.links).T
            wanted -= scores[self.head].T
        vectors = self.vectors[:, : len(gains)]
        rebuilt = vectors @ (wanted @ vectors * gains).T
        for factor in self.head_to_items:
            rebuilt = sparse_dense(factor, rebuilt)
        rebuilt += scores
        return _by_user(rebuilt)

    def leverages(self, gains: np.ndarray) -> np.ndarray:
        found = np.zeros(self.links.shape[1])
        found[self.head] = self.vectors**2 @ (gains * self.values)
        return found


def _by_user(scores: np.ndarray) -> np.ndarray:
    """Transposed, and with rounding set to the 0 that it stands for, so that unreachable items tie."""
    out = np.empty(scores.shape[::-1])
    in_parallel(_transpose, len(scores), scores, out, pieces=1)
    return out


@compiled
def _transpose(first: int, last: int, scores: np.ndarray, out: np.ndarray) -> None:
    for start in range(first, last, _STRETCH):
        for user in range(len(out)):
            for item in range(start, min(start + _STRETCH, last)):
                out[user, item] = scores[item, user] * (abs(scores[item, user]) > _NEGLIGIBLE)
