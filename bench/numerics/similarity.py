"""Cosines between given pairs of rows, and the biased transitions that they give."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import aligned_zeros, popcount, prefetch
from bench.numerics.products import inverse, row_shares, row_sums
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_AHEAD = 16  # links between asking for a friend's row and reading it


def is_binary(matrix: sp.csr_array) -> bool:
    return not matrix.nnz or bool(matrix.data.min() == 1 == matrix.data.max())


def inverse_norms(matrix: sp.csr_array, binary: bool = False) -> np.ndarray:
    return inverse(np.sqrt(np.diff(matrix.indptr) if binary else row_sums(matrix, 2)))


def edge_cosines(vectors: sp.csr_array, links: sp.csr_array) -> np.ndarray:
    """For each stored entry (u, v) of `links`, the cosine of rows u and v of `vectors`; 0 if either is empty."""
    n, words = vectors.shape[0], 8 * -(-vectors.shape[1] // 512)  # whole cache lines
    out = np.empty(links.nnz)
    if words * n <= 2 * vectors.nnz and is_binary(vectors):
        bits = aligned_zeros(n, words, np.uint64)
        in_parallel(_pack, n, rows_of(vectors), bits)
        in_parallel(_bit_cosines, n, bits, rows_of(links), out)
    else:
        in_parallel(_sparse_cosines, n, rows_of(vectors), vectors.shape[1], inverse_norms(vectors), rows_of(links), out)
    return out


def biased(links: sp.csr_array, affinity: np.ndarray, beta: float) -> sp.csr_array:
    """Rows proportional to `weight · exp(β · affinity)`, which cannot overflow at any β."""
    out = np.empty(links.nnz)
    in_parallel(_softmax, links.shape[0], rows_of(links), affinity, float(beta), out)
    return sp.csr_array((out, links.indices, links.indptr), shape=links.shape)


def _softmax(first: int, last: int, links: Rows, affinity: np.ndarray, beta: float, out: np.ndarray) -> None:
    _below_peak(first, last, links, affinity, beta, out)
    starts, friends, weights = links
    part = slice(starts[first], starts[last])
    np.exp(out[part], out=out[part])  # NumPy's exponential is vectorised, and Numba's is not
    out[part] *= weights[part]
    row_shares(first, last, (starts, friends, out), out)


@compiled
def _below_peak(first: int, last: int, links: Rows, affinity: np.ndarray, beta: float, out: np.ndarray) -> None:
    starts = links[0]
    for row in range(first, last):
        peak = -np.inf
        for entry in range(starts[row], starts[row + 1]):
            peak = max(peak, beta * affinity[entry])
        for entry in range(starts[row], starts[row + 1]):
            out[entry] = beta * affinity[entry] - peak


@compiled
def _pack(first: int, last: int, vectors: Rows, bits: np.ndarray) -> None:
    starts, columns, _ = vectors
    for row in range(first, last):
        for entry in range(starts[row], starts[row + 1]):
            column = np.uint64(columns[entry])
            bits[row, column >> np.uint64(6)] |= np.uint64(1) << (column & np.uint64(63))


@compiled
def _bit_cosines(first: int, last: int, bits: np.ndarray, links: Rows, out: np.ndarray) -> None:
    starts, friends, _ = links
    words = bits.shape[1]
    for user in range(first, last):
        own = 0
        for word in range(words):
            own += popcount(bits[user, word])
        for entry in range(starts[user], starts[user + 1]):
            prefetch(bits, np.int64(friends[min(entry + _AHEAD, len(friends) - 1)]) * words)
            friend, common, theirs = friends[entry], 0, 0
            for word in range(words):
                common += popcount(bits[user, word] & bits[friend, word])
                theirs += popcount(bits[friend, word])  # cheaper than a second trip to memory for the norm
            out[entry] = common / np.sqrt(max(own * theirs, 1))


@compiled
def _sparse_cosines(
    first: int, last: int, vectors: Rows, width: int, scales: np.ndarray, links: Rows, out: np.ndarray
) -> None:
    starts, columns, values = vectors
    link_starts, friends, _ = links
    own = np.zeros(width)
    for user in range(first, last):
        for entry in range(starts[user], starts[user + 1]):
            own[columns[entry]] = values[entry]
        for link in range(link_starts[user], link_starts[user + 1]):
            friend, dot = friends[link], 0.0
            for entry in range(starts[friend], starts[friend + np.uint32(1)]):
                dot += own[columns[entry]] * values[entry]
            out[link] = dot * scales[user] * scales[friend]
        for entry in range(starts[user], starts[user + 1]):
            own[columns[entry]] = 0
