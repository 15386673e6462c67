"""Exact nearest neighbours by cosine, among non-negative sparse rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import popcount, prefetch
from bench.numerics.products import spread_row
from bench.numerics.ranks import TIE_TOLERANCE
from bench.numerics.similarity import inverse_norms, is_binary
from bench.numerics.sparse_rows import joined
from bench.numerics.threads import Rows, checked_rows, compiled, in_parallel, rows_of

_WORDS = 64  # 64-bit words of candidates that are counted at a time, so that the counters stay in cache
_BYTES_A_LINK = 16  # the most that bitmaps may take, which is about what lists would


class _Candidates(NamedTuple):
    """The rows to search, shortest first, by column: as bitmaps if binary and dense, or else as lists."""

    rows: np.ndarray
    scales: np.ndarray  # 1 / norm, which never rises
    bitmaps: np.ndarray  # columns × words
    lists: Rows


@dataclass(frozen=True)
class Neighbours:
    cosines: sp.csr_array  # queries × rows: the nearest, and all who tie with the last of them
    nearest: np.ndarray  # queries × size: the largest cosines, falling

    def weights(self, size: int) -> sp.csr_array:
        """Cosines of the `size` nearest. Those tied for the last places share them equally."""
        cuts = self.nearest[:, min(size, self.nearest.shape[1]) - 1].copy()
        return joined([_weights(rows_of(self.cosines), cuts, size)], self.cosines.shape)


class CosineIndex:
    """Finds the rows of `vectors`, or of the subset `among`, nearest to given rows. A zero cosine is never near."""

    def __init__(self, vectors: sp.csr_array, among: np.ndarray | None = None) -> None:
        binary = is_binary(vectors)
        self.vectors, self.scales = rows_of(vectors), inverse_norms(vectors, binary)
        rows = np.flatnonzero(self.scales) if among is None else among[self.scales[among] > 0]
        rows = rows[np.argsort(np.diff(vectors.indptr)[rows] if binary else -self.scales[rows], kind="stable")]
        words = -(-len(rows) // 64)
        if binary and 8 * words * vectors.shape[1] <= _BYTES_A_LINK * vectors.nnz:
            bitmaps, lists = np.zeros((vectors.shape[1], words), np.uint64), sp.csr_array((0, 1))
            in_parallel(_fill, words, self.vectors, rows, bitmaps)
        else:
            bitmaps, lists = np.zeros((0, 0), np.uint64), vectors[rows].T.tocsr()
        self.candidates = _Candidates(rows, self.scales[rows], bitmaps, rows_of(lists))

    def search(self, queries: np.ndarray, size: int, include_self: bool = False) -> Neighbours:
        heaps = np.zeros((len(queries), max(1, min(size, len(self.candidates.rows)))))
        arguments = (
            checked_rows(queries, len(self.scales)),
            self.vectors,
            self.scales,
            self.candidates,
            include_self,
            heaps,
        )
        found = joined(in_parallel(_search, len(queries), *arguments), (len(queries), len(self.scales)))
        return Neighbours(found, np.sort(heaps)[:, ::-1])


@compiled
def _weights(found: Rows, cuts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, rows, cosines = found
    counts, kept, weights, used = np.zeros(len(cuts), np.int64), np.empty(len(rows), np.int32), np.empty(len(rows)), 0
    for query, cut in enumerate(cuts):
        high, low, above, reaching = cut * (1 + TIE_TOLERANCE), cut * (1 - TIE_TOLERANCE), 0, 0
        for entry in range(starts[query], starts[query + 1]):
            above, reaching = above + (cosines[entry] > high), reaching + (cosines[entry] >= low)
        share, counts[query] = min(1, (size - above) / max(reaching - above, 1)), reaching
        for entry in range(starts[query], starts[query + 1]):
            if cosines[entry] >= low:
                kept[used], weights[used] = rows[entry], cosines[entry] * (1 if cosines[entry] > high else share)
                used += 1
    return counts, kept[:used], weights[:used]


@compiled
def _fill(first: int, last: int, vectors: Rows, rows: np.ndarray, bitmaps: np.ndarray) -> None:
    starts, items, _ = vectors
    for place in range(64 * first, min(64 * last, len(rows))):
        prefetch(starts, rows[min(place + 16, len(rows) - 1)])
        prefetch(items, starts[rows[min(place + 8, len(rows) - 1)]])
        for entry in range(starts[rows[place]], starts[rows[place] + 1]):
            bitmaps[items[entry], place >> 6] |= np.uint64(1) << np.uint64(place & 63)


@compiled
def _search(
    first: int,
    last: int,
    queries: np.ndarray,
    vectors: Rows,
    scales: np.ndarray,
    candidates: _Candidates,
    include_self: bool,
    heaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, items, values = vectors
    n, counts = len(candidates.rows), np.zeros(last - first, np.int64)
    by_bits = len(candidates.bitmaps) > 0
    places, overlaps = np.empty(max(n, 64 * _WORDS) + 1, np.uint32), np.zeros(n)
    planes = np.empty((34, _WORDS), np.uint64)
    rows, cosines, used = np.empty(0, np.int32), np.empty(0), 0
    for index in range(first, last):
        if used + n > len(rows):  # every candidate may tie
            rows = np.concatenate((rows[:used], np.empty(used + 2 * n, np.int32)))
            cosines = np.concatenate((cosines[:used], np.empty(used + 2 * n)))
        query, heap, floor, end = queries[index], heaps[index], 1e-300, used
        own = items[starts[query] : starts[query + 1]]
        for word in range(0, candidates.bitmaps.shape[1] if by_bits else 1, _WORDS):
            count = 0
            if not by_bits:
                for entry in range(starts[query], starts[query + 1]):
                    count = spread_row(candidates.lists, items[entry], values[entry], overlaps, places, count)
            elif len(own):
                needed = int(floor / (scales[query] * candidates.scales[64 * word]) * (1 - TIE_TOLERANCE)) + 1
                if needed > len(own):  # nor can any later, longer row come near
                    break
                count = _overlapping(candidates.bitmaps, own, word, needed, planes, overlaps, places)
            for place in places[:count]:
                cosine, overlaps[place] = overlaps[place] * scales[query] * candidates.scales[place], 0
                if cosine >= floor and (include_self or candidates.rows[place] != query):
                    rows[end], cosines[end] = candidates.rows[place], cosine
                    end += 1
                    if cosine > heap[0]:
                        _replace_least(heap, cosine)
                        floor = max(floor, heap[0] * (1 - TIE_TOLERANCE))
        for found in range(used, end):
            if cosines[found] >= floor:
                rows[used], cosines[used] = rows[found], cosines[found]
                used += 1
                counts[index - first] += 1
    return counts, rows[:used], cosines[:used]


@compiled
def _overlapping(
    bitmaps: np.ndarray,
    own: np.ndarray,
    first: int,
    needed: int,
    planes: np.ndarray,
    overlaps: np.ndarray,
    places: np.ndarray,
) -> int:
    """List the candidates in some words who have `needed` of the items, with how many they have.

    The counts are bit-sliced: plane p holds bit p of every candidate's count, so one operation adds for 256 of them.
    """
    words, depth, one = min(_WORDS, bitmaps.shape[1] - first), 0, np.uint64(1)
    for added in range(len(own)):
        for word in range(words):
            planes[depth, word] = bitmaps[own[added], np.uint64(first + word)]  # the carry, above the planes in use
        for plane in range(depth):
            for word in range(words):
                bits, carry = planes[plane, word], planes[depth, word]
                planes[plane, word], planes[depth, word] = bits ^ carry, bits & carry
        depth += added + 1 == 1 << depth
    count = 0
    for word in range(words):
        enough = ~np.uint64(0)
        for plane in range(depth):
            enough = enough & planes[plane, word] if needed >> plane & 1 else enough | planes[plane, word]
        while enough:
            bit, overlap = np.uint64(popcount(~enough & (enough - one))), 0
            for plane in range(depth):
                overlap += int(np.int64(planes[plane, word] >> bit & one)) << plane
            places[count] = 64 * (first + word) + np.int64(bit)
            overlaps[places[count]] = overlap
            count, enough = count + 1, enough & (enough - one)
    return count


@compiled
def _replace_least(heap: np.ndarray, value: float) -> None:
    parent = 0
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        child += heap[min(child + 1, len(heap) - 1)] < heap[child]
        if heap[child] >= value:
            break
        heap[parent], parent = heap[child], child
    heap[parent] = value
