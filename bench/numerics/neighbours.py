"""Exact nearest neighbours by cosine, among non-negative sparse rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import popcount, prefetch
from bench.numerics.products import spread_row
from bench.numerics.ranks import TIE_TOLERANCE
from bench.numerics.selection import kth_largest
from bench.numerics.similarity import inverse_norms, is_binary
from bench.numerics.sparse_rows import joined
from bench.numerics.threads import Rows, checked_rows, compiled, in_parallel, leaf, rows_of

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

    def weights(self, size: int, normalised: bool = False) -> sp.csr_array:
        """Cosines of the `size` nearest. Those tied for the last places share them equally."""
        found, (queries, _) = rows_of(self.cosines), self.cosines.shape
        cuts, starts = np.empty(queries), np.zeros(queries + 1, np.int32)
        in_parallel(_cuts, queries, found, size, cuts, starts[1:], pieces=1)
        np.cumsum(starts, out=starts)
        rows, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        in_parallel(_weights, queries, found, size, normalised, cuts, starts, rows, weights, pieces=1)
        return sp.csr_array((weights, rows, starts), shape=self.cosines.shape)


class CosineIndex:
    """Finds the rows of `vectors`, or of the subset `among`, nearest to given rows. A zero cosine is never near."""

    def __init__(self, vectors: sp.csr_array, among: np.ndarray | None = None) -> None:
        binary = is_binary(vectors)
        self.vectors, self.scales = rows_of(vectors), inverse_norms(vectors, binary)
        rows = np.flatnonzero(self.scales) if among is None else among[self.scales[among] > 0]
        lengths = np.diff(vectors.indptr)[rows]
        lengths = lengths.astype(np.min_scalar_type(lengths.max(initial=0)))  # narrow types are sorted in linear time
        rows = rows[np.argsort(lengths if binary else -self.scales[rows], kind="stable")]
        words = -(-len(rows) // 64)
        if binary and 8 * words * vectors.shape[1] <= _BYTES_A_LINK * vectors.nnz:
            bitmaps, lists = np.zeros((vectors.shape[1], words), np.uint64), sp.csr_array((0, 1))
            in_parallel(_fill, words, self.vectors, rows, bitmaps)
        else:
            bitmaps, lists = np.zeros((0, 0), np.uint64), vectors[rows].T.tocsr()
        self.candidates = _Candidates(rows, self.scales[rows], bitmaps, rows_of(lists))

    def search(self, queries: np.ndarray, size: int, include_self: bool = False) -> Neighbours:
        queries, known = checked_rows(queries, len(self.scales)), (self.vectors, self.scales, self.candidates)
        pieces = in_parallel(_search, len(queries), queries, *known, size, include_self)
        return Neighbours(joined(pieces, (len(queries), len(self.scales))))


@compiled
def _cuts(first: int, last: int, found: Rows, size: int, cuts: np.ndarray, counts: np.ndarray) -> None:
    """Each query's cosine at the last place, and how many reach it."""
    starts, _, cosines = found
    spare = np.empty(np.append(np.diff(starts[first : last + 1]), 0).max() + 1)
    for query in range(first, last):
        own, reaching = cosines[starts[query] : starts[query + 1]], 0
        cuts[query] = cut = kth_largest(own, size, spare) if len(own) > size else 0.0
        for place in range(len(own)):
            reaching += own[place] >= cut * (1 - TIE_TOLERANCE)
        counts[query] = reaching


@compiled
def _weights(
    first: int,
    last: int,
    found: Rows,
    size: int,
    normalised: bool,
    cuts: np.ndarray,
    kept_starts: np.ndarray,
    kept: np.ndarray,
    weights: np.ndarray,
) -> None:
    starts, rows, cosines = found
    for query in range(first, last):
        places, entry = slice(kept_starts[query], kept_starts[query + 1]), np.uint64(starts[query])
        own, near, count, above = weights[places], kept[places], np.uint64(0), 0
        high, low = cuts[query] * (1 + TIE_TOLERANCE), cuts[query] * (1 - TIE_TOLERANCE)
        while count < len(own):
            near[count], own[count], above = rows[entry], cosines[entry], above + (cosines[entry] > high)
            count, entry = count + np.uint64(cosines[entry] >= low), entry + np.uint64(1)
        share, total = min(1, (size - above) / max(len(own) - above, 1)), 0.0
        for place in range(len(own)):
            own[place] *= 1 if own[place] > high else share
            total += own[place]
        own *= 1 / total if normalised else 1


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
    size: int,
    include_self: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n, counts = len(candidates.rows), np.zeros(last - first, np.int64)
    counters = np.zeros(n), np.empty(max(n, 64 * _WORDS) + 1, np.uint32), np.empty((34, _WORDS), np.uint64)
    rows, cosines, spare, used = np.empty(0, np.int32), np.empty(0), np.empty(n + 1), 0
    for index in range(first, last):
        if used + n >= len(rows):  # every candidate may tie
            more = n + 1 + max(used, min(size, n) * (last - index))
            rows = np.concatenate((rows[:used], np.empty(more, np.int32)))
            cosines = np.concatenate((cosines[:used], np.empty(more)))
        query, out = queries[index], (rows[used:], cosines[used:], spare)
        barred = -1 if include_self else query
        counts[index - first] = _nearest(vectors, query, scales[query], barred, candidates, size, *counters, *out)
        used += counts[index - first]
    return counts, rows[:used], cosines[:used]


@leaf
def _nearest(
    vectors: Rows,
    query: int,
    scale: float,
    barred: int,
    candidates: _Candidates,
    size: int,
    overlaps: np.ndarray,
    places: np.ndarray,
    planes: np.ndarray,
    rows: np.ndarray,
    cosines: np.ndarray,
    spare: np.ndarray,
) -> np.uint64:
    """Writes one query's neighbours to `rows` and `cosines`, and returns their number."""
    (starts, items, values), (all_rows, scales, bitmaps, _) = vectors, candidates
    own, floor, gathered, nearer = items[starts[query] : starts[query + 1]], 1e-300, np.uint64(0), 0
    for word in range(0, max(bitmaps.shape[1], 1) if len(own) else 0, _WORDS):
        if len(bitmaps):
            needed = int(floor / (scale * scales[64 * word]) * (1 - TIE_TOLERANCE)) + 1
            if needed > len(own):  # nor can any later, longer row come near
                break
            count = _overlapping(bitmaps, own, word, needed, planes, overlaps, places)
        else:
            floor, count = _sharing(candidates, own, values[starts[query] :], size + 1, overlaps, places)
            floor *= scale
        for place in places[:count]:
            cosine, row, overlaps[place] = overlaps[place] * scale * scales[place], all_rows[place], 0
            rows[gathered], cosines[gathered] = row, cosine
            gathered += np.uint64(cosine >= floor) & np.uint64(row != barred)
            nearer += cosine > floor * (1 + 2 * TIE_TOLERANCE)
        if len(bitmaps) and 8 * nearer > size:  # a higher floor rules out more of the rows to come
            (floor, gathered), nearer = _narrowed(rows, cosines[:gathered], size, floor, spare), 0
    return _narrowed(rows, cosines[:gathered], size, floor, spare)[1]


@leaf
def _sharing(
    candidates: _Candidates, own: np.ndarray, weights: np.ndarray, size: int, overlaps: np.ndarray, places: np.ndarray
) -> tuple[float, int]:
    """List the candidates who have any of the items, with their overlaps. `size` of them reach the floor returned.

    The longest list comes last, so that whoever is new in it and under the floor need not be listed.
    """
    (starts, owners, values), longest, count = candidates.lists, 0, 0
    for at, item in enumerate(own):
        if starts[item + 1] - starts[item] > starts[own[longest] + 1] - starts[own[longest]]:
            longest = at
    for at, item in enumerate(own):
        if at != longest:
            count = spread_row(candidates.lists, item, weights[at], overlaps, places, count)
    first, last, weight = starts[own[longest]], starts[own[longest] + 1], weights[longest]
    floor = np.inf if last - first >= size else 0.0
    for entry in range(first, min(last, first + size)):
        floor = min(floor, weight * values[entry] * candidates.scales[owners[entry]] * (1 - 2 * TIE_TOLERANCE))
    for entry in range(first, last):
        place, added = owners[entry], weight * values[entry]
        is_new = overlaps[place] == 0
        is_near = (added * candidates.scales[place] >= floor) & (added != 0)
        places[np.uint64(count)], overlaps[place] = place, overlaps[place] + added * (is_near | ~is_new)
        count += is_new & is_near
    return floor, count


@leaf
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


@leaf
def _narrowed(
    rows: np.ndarray, cosines: np.ndarray, size: int, floor: float, spare: np.ndarray
) -> tuple[float, np.uint64]:
    """Moves the `size` nearest and their ties to the front. Returns the least cosine that counts, and their number."""
    if len(cosines) <= size:
        return floor, np.uint64(len(cosines))
    floor, count = kth_largest(cosines, size, spare) * (1 - TIE_TOLERANCE), np.uint64(0)
    for place, cosine in enumerate(cosines):
        rows[count], cosines[count] = rows[place], cosine
        count += np.uint64(cosine >= floor)
    return floor, count
