"""The leading singular values and right singular vectors of a sparse matrix, or of a product of two."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from bench.memory import require_memory
from bench.numerics.davidson import block_width
from bench.numerics.gram_series import GramSeries
from bench.numerics.products import sparse_dense, sparse_sparse
from bench.numerics.subspace import largest_pairs
from bench.numerics.threads import Rows, compiled, rows_of
from bench.numerics.two_step import cross_product

_DENSE_SIDE = 3000  # up to here a dense Gram matrix is quicker than iterating
_BLOCK_CELLS = 4_000_000
_REPEATED = 1e-6  # relative gap below which two singular values are one
_NEGLIGIBLE = 1e-11  # a Gram matrix cannot tell this share of its largest eigenvalue from zero


def leading_singular(
    matrix: sp.csr_array, rank: int, left: sp.csr_array | None = None, tolerance: float = 1e-7
) -> tuple[np.ndarray, np.ndarray]:
    """`(values, right vectors as columns)` of `left @ matrix`, largest first. Zero values are left out."""
    rows, columns = (matrix if left is None else left).shape[0], matrix.shape[1]
    side = min(rows, columns)
    rank = min(rank, side)
    if not rank or not matrix.nnz:
        return np.empty(0), np.empty((columns, 0))
    require_memory(singular_bytes((rows, columns), rank), f"{rank} singular vectors")
    if _iterates(side, rank):
        factors = [matrix] if left is None else [matrix, left]
        factors = [factor.T.tocsr() for factor in factors[::-1]] if rows < columns else factors
        squares, vectors = largest_pairs(GramSeries(factors), side, rank, tolerance)
    else:
        gram = _row_gram(matrix, left) if rows < columns else _column_gram(matrix, left)
        wanted = {"driver": "evd"} if _every_pair(side, rank) else {"subset_by_index": (side - rank, side - 1)}
        squares, vectors = scipy.linalg.eigh(gram.T, overwrite_a=True, check_finite=False, **wanted)
    order = np.argsort(-squares)[:rank]
    order = order[squares[order] > _NEGLIGIBLE * squares.max()]
    values, vectors = np.sqrt(squares[order]), np.ascontiguousarray(vectors[:, order])
    if len(vectors) != columns:
        vectors = vectors if left is None else sparse_dense(left.T.tocsr(), vectors)
        vectors = sparse_dense(matrix.T.tocsr(), vectors / values)
    return values, vectors


def singular_bytes(shape: tuple[int, int], rank: int) -> float:
    side = min(shape)
    if _iterates(side, rank):
        return 32 * block_width(rank) * side + 8 * shape[1] * rank
    return 8 * ((3 if _every_pair(side, rank) else 1.5) * side**2 + 2 * shape[1] * rank)


def singular_seconds(matrix: sp.csr_array, rank: int) -> float:
    """Roughly, on two cores. A dense decomposition is too quick to count."""
    side, width = min(matrix.shape), block_width(rank)
    return _iterates(side, rank) * width * ((matrix.nnz + sum(matrix.shape)) / 2e7 + width * side / 1e9)


def _iterates(side: int, rank: int) -> bool:
    return side > max(_DENSE_SIDE, 4 * rank)


def _every_pair(side: int, rank: int) -> bool:
    """Divide and conquer finds every pair sooner than the other drivers find a third of them, in twice the memory."""
    return 6 * rank > side


def whole_rank(values: np.ndarray, rank: int) -> int:
    """`rank`, lowered if it would split a repeated singular value, whose vectors are in no particular order."""
    return len(values) if rank >= len(values) else int(np.count_nonzero(values[:rank] > values[rank] * (1 + _REPEATED)))


def projection(vectors: np.ndarray) -> np.ndarray:
    """`V Vᵀ`, with rounding set to the 0 that it stands for, so that items which a user cannot reach tie."""
    product = vectors @ vectors.T
    product[np.abs(product) < _NEGLIGIBLE * product.max(initial=0)] = 0
    return product


def _row_gram(matrix: sp.csr_array, left: sp.csr_array | None) -> np.ndarray:
    gram = sparse_sparse(matrix, matrix.T.tocsr())
    return gram if left is None else sparse_dense(left, sparse_dense(left, gram).T)


def _column_gram(matrix: sp.csr_array, left: sp.csr_array | None) -> np.ndarray:
    if left is None:
        return cross_product(matrix, matrix)
    gram, size = np.zeros((matrix.shape[1],) * 2), max(1, _BLOCK_CELLS // matrix.shape[1])
    for start in range(0, left.shape[0], size):
        block = sparse_sparse(left[start : start + size], matrix)
        gram += block.T @ block
    return gram


def product_components(left: sp.csr_array, right: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The connected component of each row and column of `left @ right`, which is never formed. -1 for an empty row."""
    return _product_components(rows_of(left), rows_of(right), right.shape[1])


@compiled
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _product_components(left: Rows, right: Rows, width: int) -> tuple[np.ndarray, np.ndarray]:
    starts, inners, _ = left
    inner_starts, columns, _ = right
    parents, rows = np.arange(width), np.full(len(starts) - 1, -1)
    joined = np.full(len(inner_starts) - 1, -1)  # a column of each inner row, once its columns are united
    for row in range(len(rows)):
        for inner in inners[starts[row] : starts[row + 1]]:
            if joined[inner] < 0:
                for column in columns[inner_starts[inner] : inner_starts[inner + 1]]:
                    joined[inner] = columns[inner_starts[inner]]
                    parents[_root(parents, np.int64(column))] = _root(parents, joined[inner])
            if joined[inner] >= 0:
                rows[row] = joined[inner] if rows[row] < 0 else rows[row]
                parents[_root(parents, joined[inner])] = _root(parents, rows[row])
    for column in range(width):
        parents[column] = _root(parents, column)
    for row in range(len(rows)):
        rows[row] = parents[rows[row]] if rows[row] >= 0 else -1
    return rows, parents
