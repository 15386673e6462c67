"""The ranking jobs as an expert would write them in SciPy and NumPy, dense where that is quicker."""

import operator
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from bench.numerics.threads import thread_count

_DENSE_USERS = 5000  # up to here, dense products over users are quicker than sparse ones
_BLOCK_CELLS = 30_000_000


def unit_rows(matrix: sp.csr_array, norm: int = 2) -> sp.csr_array:
    sums = (matrix if norm == 1 else matrix.multiply(matrix)) @ np.ones(matrix.shape[1], matrix.dtype)
    factors = np.repeat(1 / np.where(sums > 0, sums, 1) ** (1 / norm), np.diff(matrix.indptr))
    return sp.csr_array((matrix.data * factors, matrix.indices, matrix.indptr), shape=matrix.shape)


def edge_cosines(owned: sp.csr_array, social: sp.csr_array) -> np.ndarray:
    links, sizes, bits = social.tocoo(), np.maximum(np.diff(owned.indptr), 1), owned.astype(np.uint8)
    common = [
        np.diff(bits[links.row[start : start + 500_000]].multiply(bits[links.col[start : start + 500_000]]).indptr)
        for start in range(0, links.nnz, 500_000)
    ]
    return np.concatenate(common) / np.sqrt(sizes[links.row] * sizes[links.col].astype(float))


def steps(social: sp.csr_array, cosines: np.ndarray, beta: float) -> sp.csr_array:
    weights = social.data * np.exp(beta * cosines)
    return unit_rows(sp.csr_array((weights, social.indices, social.indptr), shape=social.shape), 1)


def visits(links: sp.csr_array, users: np.ndarray, hops: int, alpha: float = 1) -> Iterator[Any]:
    """Some users' rows of each power of αU, as in §3.2. Only the dense form handles danglers."""
    n = links.shape[0]
    here = sp.eye_array(n, format="csr")[users]
    if n > _DENSE_USERS:
        yield here
        for _ in range(hops):
            yield (here := alpha * (here @ links))
        return
    here, into, dangling = here.T.toarray(order="C"), alpha * links.T.tocsr(), np.diff(links.indptr) == 0
    yield here.T.copy(order="K")
    for _ in range(hops):
        jumping = here[dangling] * (alpha / (n - 1))
        here = into @ here
        here += jumping.sum(axis=0)
        here[dangling] -= jumping
        yield here.T


def dense_if_full(matrix: Any) -> Any:
    return matrix.toarray() if matrix.nnz > 0.03 * np.prod(matrix.shape) else matrix


def absorbed(visits: Any, picks: Any) -> Any:
    return (picks.T @ visits.T).T if sp.issparse(picks) and not sp.issparse(visits) else visits @ picks


def walk(links: sp.csr_array, picks: sp.csr_array, users: np.ndarray, alpha: float, hops: int) -> np.ndarray:
    """Eq. 4."""
    scores = absorbed(reduce(operator.iadd, visits(links, users, hops, alpha)), dense_if_full(picks))
    scores = scores.toarray() if sp.issparse(scores) else scores
    scores /= np.maximum(scores.sum(axis=1), 1e-300)[:, None]
    return scores


def walk_for_everyone(links: sp.csr_array, picks: sp.csr_array, alpha: float, hops: int) -> np.ndarray:
    """Horner's rule, sparse times dense, in single precision."""
    links, own = (alpha * links).astype(np.float32), ((1 - alpha) * picks).astype(np.float32).tocoo()
    scores = own.toarray()
    for _ in range(hops):
        scores = links @ scores
        scores[own.row, own.col] += own.data
    return scores


def best(scores: np.ndarray, owned: sp.csr_array, n: int) -> np.ndarray:
    """The `n` highest scores of items not owned, falling. Their items are found too."""
    scores[owned.nonzero()] = -np.inf
    found, size = [], max(1, 1_000_000 // scores.shape[1])
    for start in range(0, len(scores), size):
        block = scores[start : start + size]
        found.append(np.take_along_axis(block, np.argpartition(block, -n, axis=1)[:, -n:], axis=1))
    return -np.sort(-np.concatenate(found))


def ranks(terms: list[Any], mix: np.ndarray, owned: sp.csr_array, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
    """How many candidates are above and tied with each link, under each row of `mix @ terms`."""
    out = np.empty((2, len(mix), len(items)), int)
    for link, (row, item) in enumerate(zip(rows, items, strict=True)):
        values = np.zeros((len(terms), owned.shape[1]))
        for value, term in zip(values, terms, strict=True):
            if sp.issparse(term):
                stored = slice(*term.indptr[row : row + 2])
                value[term.indices[stored]] = term.data[stored]
            else:
                value[:] = term[row]
        own, target = owned.indices[slice(*owned.indptr[row : row + 2])], values[:, item].copy()
        values[:, own] = 0
        contenders = values.compress((values > target[:, None] * (1 - 2e-9)).any(axis=0), axis=1)  # as we screen
        scores, targets = mix @ contenders, (mix @ target)[:, None]
        above = np.count_nonzero(scores > targets * (1 + 1e-9), axis=1)
        reaching = np.count_nonzero(scores >= targets * (1 - 1e-9), axis=1) if target.any() else len(value) - len(own)
        out[:, :, link] = above, reaching - above - 1
    return out


def best_of_sparse(scores: sp.csr_array, owned: sp.csr_array, n: int) -> np.ndarray:
    """As `best`, for non-negative scores."""
    scores, out = scores - scores.multiply(owned), np.zeros((scores.shape[0], n))
    for row, values in zip(out, np.split(scores.data, scores.indptr[1:-1]), strict=True):
        row[: len(values)] = values if len(values) <= n else np.partition(values, -n)[-n:]
    return -np.sort(-out)


def on_every_core(work: Callable[[np.ndarray], np.ndarray], users: np.ndarray, size: int) -> np.ndarray:
    """SciPy's sparse products release the GIL, so threads can share the users."""
    with ThreadPoolExecutor(thread_count()) as pool, threadpool_limits(1, "blas"):
        return np.concatenate(list(pool.map(work, np.array_split(users, -(-len(users) // size)))))


def nearest_by_blas(owned: sp.csr_array, users: np.ndarray, size: int) -> sp.csr_array:
    """Cosines of the `size` nearest users, from blocks of dense single-precision products."""
    unit, rows = unit_rows(owned.astype(np.float32)).toarray(), max(128, _BLOCK_CELLS // owned.shape[0])
    values, columns = [], []
    for start in range(0, len(users), rows):
        block = users[start : start + rows]
        cosines = unit[block] @ unit.T
        cosines[np.arange(len(block)), block] = 0
        columns.append(np.argpartition(cosines, -size, axis=1)[:, -size:].copy())
        values.append(np.take_along_axis(cosines, columns[-1], axis=1))
    entries = np.concatenate(values).ravel(), np.concatenate(columns).ravel(), size * np.arange(len(users) + 1)
    return sp.csr_array(entries, shape=(len(users), len(unit)))


def amazon(owned: sp.csr_array, users: np.ndarray) -> np.ndarray:
    """Through the items' cosines where they are few, and otherwise through the users, in single precision."""
    owned = owned.astype(np.float32)
    scales, rows = 1 / np.sqrt(np.maximum(owned.sum(axis=0), 1)), unit_rows(owned[users], 1)
    if owned.shape[1] <= _DENSE_USERS:  # counts first, since single precision adds whole numbers exactly
        return rows @ (scales[:, None] * (owned.T @ owned).toarray() * scales)
    unit = owned @ sp.diags_array(scales)
    if owned.nnz > 0.02 * np.prod(owned.shape):
        dense = unit.toarray()
        return (rows.toarray() @ dense.T) @ dense
    return ((rows @ unit.T) @ unit).toarray()
