"""Exact nearest neighbours by cosine, among non-negative sparse rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.numerics.ranks import TIE_TOLERANCE
from bench.numerics.similarity import inverse_norms, is_binary
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_DENSE_SHARE = 1 / 32  # above this share of rows, adding a dense column beats walking a list
_CHUNK = 4096  # overlaps that stay in the nearest cache while dense columns are added
_STRETCH = 64  # overlaps that one vectorised maximum can rule out


class _Columns(NamedTuple):
    """The candidates by column, numbered from the shortest row to the longest."""

    dense: np.ndarray
    dense_slot: np.ndarray  # -1 for a column that is kept as a list
    lists: Rows
    rows: np.ndarray
    scales: np.ndarray  # 1 / norm, which never rises along the candidates


@dataclass(frozen=True)
class Neighbours:
    cosines: sp.csr_array  # queries × rows: the nearest, and all who tie with the last of them
    nearest: np.ndarray  # queries × size: the largest cosines, falling

    def weights(self, size: int) -> sp.csr_array:
        """Cosines of the `size` nearest. Those tied for the last places share them equally."""
        found, queries = self.cosines, len(self.nearest)
        rows = np.repeat(np.arange(queries), np.diff(found.indptr))
        cut = self.nearest[rows, min(size, self.nearest.shape[1]) - 1]
        above = found.data > cut * (1 + TIE_TOLERANCE)
        tied = ~above & (found.data >= cut * (1 - TIE_TOLERANCE))
        share = (size - np.bincount(rows, above, queries)) / np.maximum(np.bincount(rows, tied, queries), 1)
        values = found.data * (above + tied * np.minimum(share, 1)[rows])
        weights = sp.csr_array((values, found.indices.copy(), found.indptr.copy()), shape=found.shape)
        weights.eliminate_zeros()
        return weights


class CosineIndex:
    """Finds the rows of `vectors`, or of the subset `among`, nearest to given rows. A zero cosine is never near."""

    def __init__(self, vectors: sp.csr_array, among: np.ndarray | None = None) -> None:
        binary = is_binary(vectors)
        self.vectors, self.scales = rows_of(vectors), inverse_norms(vectors, binary)
        rows = np.flatnonzero(self.scales) if among is None else among[self.scales[among] > 0]
        lengths = np.diff(vectors.indptr)
        narrow = binary and lengths.max(initial=0) < 2**16
        rows = rows[np.argsort(lengths[rows].astype(np.uint16) if narrow else -self.scales[rows], kind="stable")]
        sizes = np.bincount(vectors.indices if among is None else vectors[rows].indices, minlength=vectors.shape[1])
        is_dense = sizes > _DENSE_SHARE * len(rows)
        starts = np.append(0, np.cumsum(sizes * ~is_dense)).astype(np.uint32)
        padded = -(-len(rows) // _STRETCH) * _STRETCH
        self.columns = _Columns(
            dense=np.zeros((is_dense.sum(), padded), np.uint8 if narrow else np.float64),
            dense_slot=np.where(is_dense, np.cumsum(is_dense) - 1, -1),
            lists=(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1])),
            rows=rows,
            scales=self.scales[rows],
        )
        self.overlap_type = np.uint16 if narrow else np.float64
        _fill(self.vectors, self.columns)

    def search(self, queries: np.ndarray, size: int, include_self: bool = False) -> Neighbours:
        heaps = np.zeros((len(queries), max(1, min(size, len(self.columns.rows)))))
        queries = queries.astype(np.int64)

        def piece(first: int, last: int) -> tuple[np.ndarray, ...]:
            overlaps = np.zeros(self.columns.dense.shape[1], self.overlap_type)
            return _search(
                queries[first:last], self.vectors, self.scales, self.columns, include_self, overlaps, heaps[first:last]
            )

        counts, rows, cosines = (np.concatenate(part) for part in zip(*in_parallel(piece, len(queries)), strict=True))
        starts = np.append(0, np.cumsum(counts)).astype(np.int32)
        found = sp.csr_array((cosines, rows, starts), shape=(len(queries), len(self.scales)))
        return Neighbours(found, np.sort(heaps)[:, ::-1])


@compiled
def _fill(vectors: Rows, columns: _Columns) -> None:
    starts, items, values = vectors
    list_starts, list_rows, list_values = columns.lists
    ends = list_starts.copy()
    for place, row in enumerate(columns.rows):
        for entry in range(starts[row], starts[row + 1]):
            item = items[entry]
            if columns.dense_slot[item] >= 0:
                columns.dense[columns.dense_slot[item], place] = values[entry]
            else:
                list_rows[ends[item]], list_values[ends[item]] = place, values[entry]
                ends[item] += 1


@compiled
def _replace_least(heap: np.ndarray, value: float) -> None:
    parent = 0
    while 2 * parent + 1 < len(heap):
        child = 2 * parent + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[parent], parent = heap[child], child
    heap[parent] = value


@compiled
def _search(
    queries: np.ndarray,
    vectors: Rows,
    scales: np.ndarray,
    columns: _Columns,
    include_self: bool,
    overlaps: np.ndarray,
    heaps: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, items, values = vectors
    list_starts, list_rows, list_values = columns.lists
    number = overlaps.dtype.type
    counts = np.zeros(len(queries), np.int64)
    rows, cosines, used = np.empty(0, np.int32), np.empty(0), 0
    for index, query in enumerate(queries):
        if used + len(overlaps) > len(rows):  # every candidate may tie
            room = used + 2 * len(overlaps)
            rows = np.concatenate((rows[:used], np.empty(room, np.int32)))
            cosines = np.concatenate((cosines[:used], np.empty(room)))
        for entry in range(starts[query], starts[query + 1]):
            for listed in range(list_starts[items[entry]], list_starts[items[entry] + 1]):
                overlaps[list_rows[listed]] += number(values[entry] * list_values[listed])
        heap, floor, end = heaps[index], 1e-300, used
        for chunk_start in range(0, len(overlaps), _CHUNK):
            chunk = overlaps[chunk_start : chunk_start + _CHUNK]
            for entry in range(starts[query], starts[query + 1]):
                slot, weight = columns.dense_slot[items[entry]], number(values[entry])
                if slot >= 0:
                    column = columns.dense[slot, chunk_start : chunk_start + _CHUNK]
                    for place in range(len(chunk)):
                        chunk[place] += weight * column[place]
            for start in range(chunk_start, chunk_start + len(chunk), _STRETCH):
                peak = number(0)
                for offset in range(_STRETCH):
                    peak = max(peak, overlaps[np.uint64(start + offset)])
                if peak * scales[query] * columns.scales[start] < floor:
                    continue
                for place in range(start, min(start + _STRETCH, len(columns.rows))):
                    cosine = overlaps[place] * scales[query] * columns.scales[place]
                    if cosine >= floor and (include_self or columns.rows[place] != query):
                        rows[end], cosines[end] = columns.rows[place], cosine
                        end += 1
                        if cosine > heap[0]:
                            _replace_least(heap, cosine)
                            floor = max(floor, heap[0] * (1 - TIE_TOLERANCE))
            chunk[:] = 0
        for found in range(used, end):
            if cosines[found] >= floor:
                rows[used], cosines[used] = rows[found], cosines[found]
                used += 1
                counts[index] += 1
    return counts, rows[:used], cosines[:used]
