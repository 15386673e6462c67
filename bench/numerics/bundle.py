"""Hop terms of up to eight chains at once, where they differ only in their chances, as over a grid of β.

A walk reaches the same nodes under each chain, so they share one pass, with a lane of every mass for each.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from bench.memory import require_memory
from bench.numerics.chain import Chain
from bench.numerics.jumps import Jumps
from bench.numerics.lanes import LINE, add_scaled, aligned_zeros, load_line, store_lanes, zero_line
from bench.numerics.products import places_in
from bench.numerics.threads import Rows, compiled, in_parallel, inlined, rows_of, thread_count

_WORD = 8  # marks that are tested at once
_ONCE, _TWICE = 1, 2  # how many times `_marked` will list a place
_ONES = 0x0101010101010101


class Bundle:
    """Serves up to `users` at a time. It keeps the terms between calls, and rewrites only the items that change."""

    def __init__(self, chains: Sequence[Chain], depth: int, users: int) -> None:
        chain, (nodes, items) = chains[0], chains[0].absorption.shape
        links, shape = chain.steps, (len(chains), users, depth, items)
        size = 8 * np.prod(shape) + 8 * LINE * (links.nnz + thread_count() * (2 * nodes + items))
        require_memory(size, "walking under several transitions at once")
        order, ends = chain.ends.by_length
        self._places = places_in(order).astype(np.int64)
        entries = sp.csr_array((np.arange(links.nnz), self._places[links.indices], links.indptr), links.shape)[order]
        chances = aligned_zeros(links.nnz, LINE)
        for lane, each in enumerate(chains):
            chances[:, lane] = each.steps.data[entries.data]
        self._links = (*rows_of(entries)[:2], chances), rows_of(ends), (chain.jumps * chain.jump_share)[order]
        self._jumps = [Jumps(each, np.eye(depth)) for each in chains if each.jumps.any()]
        self._terms, self._written = np.zeros(shape), _no_marks(users, depth, items)
        self._spare = [_workspace(nodes, items) for _ in range(thread_count())]

    def __call__(self, users: np.ndarray) -> np.ndarray:
        """`terms[chain, user, hop]`, which last until the next call."""
        in_parallel(self._run, len(users), self._places[users], pieces=8)
        return self._terms[:, : len(users)]

    def _run(self, first: int, last: int, users: np.ndarray) -> None:
        space, jumped = self._spare.pop(), np.zeros((*self._written.shape[:2], LINE))
        _push_lanes(first, last, users, self._terms, self._written, jumped, *self._links, *space)
        self._spare.append(space)
        for lane, jumps in enumerate(self._jumps):
            jumps.add(jumped[first:last, :, lane].copy(), self._terms[lane, first:last])
        self._written[jumped.any(axis=(1, 2)), :, : self._terms.shape[-1]] = _ONCE


def _no_marks(*shape: int) -> np.ndarray:
    return np.zeros((*shape[:-1], -(-shape[-1] // _WORD) * _WORD), np.uint8)


def _workspace(nodes: int, items: int) -> tuple[np.ndarray, ...]:
    masses = (aligned_zeros(size, LINE) for size in (nodes, nodes, items))
    return *masses, _no_marks(nodes), np.empty(max(nodes, items) + 1, np.uint32)


@compiled
def _push_lanes(
    first: int,
    last: int,
    users: np.ndarray,
    terms: np.ndarray,
    written: np.ndarray,
    jumped: np.ndarray,
    steps: Rows,
    absorption: Rows,
    jumping: np.ndarray,
    current: np.ndarray,
    following: np.ndarray,
    absorbed: np.ndarray,
    reached: np.ndarray,
    listed: np.ndarray,
) -> None:
    (starts, friends, chances), (item_starts, items, shares), depth = steps, absorption, terms.shape[2]
    for row in range(first, last):
        current[users[row]], reached[users[row]] = 1, _ONCE
        for hop in range(depth):
            touched, term = written[row, hop], terms[:, row, hop]
            for node in _marked(reached, listed):
                mass = load_line(current, np.int64(node) * LINE)
                store_lanes(current, np.int64(node) * LINE, zero_line())
                for entry in range(item_starts[node], item_starts[node + 1]):
                    _add(absorbed, items[entry], shares[entry], mass)
                    touched[items[entry]] = _TWICE  # the second time, the next user's 0 overwrites it
                if hop == depth - 1:
                    continue
                for link in range(starts[node], starts[node + 1]):
                    _add(following, friends[link], load_line(chances, np.int64(link) * LINE), mass)
                    reached[friends[link]] = _ONCE
                if jumping[node]:  # a share to everyone, less the node's own
                    _add(jumped, row * depth + hop + 1, jumping[node], mass)
                    _add(following, node, -jumping[node], mass)
                    reached[node] = _ONCE
            current, following = following, current
            for item in _marked(touched, listed):
                for lane in range(len(term)):
                    term[lane, item] = absorbed[item, lane]
                store_lanes(absorbed, np.int64(item) * LINE, zero_line())


@inlined
def _add(lines: np.ndarray, row: int, weight, mass) -> None:  # type: ignore[no-untyped-def]
    at = np.int64(row) * LINE
    store_lanes(lines, at, add_scaled(load_line(lines, at), weight, mass))


@compiled
def _marked(marks: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """The places that have a mark, in order. Each mark is lowered by one."""
    count, words = np.uint64(0), marks.view(np.uint64)
    for at in range(len(words)):
        if words[at]:
            for place in range(_WORD * at, _WORD * at + _WORD):
                listed[count] = place
                count += np.uint64(marks[np.uint64(place)] != 0)
            words[at] = (words[at] >> np.uint64(1)) & np.uint64(_ONES)
    return listed[:count]
