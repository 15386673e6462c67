"""Hop terms of a chain for one user at a time, touching only the nodes that the walk reaches."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.jumps import Jumps
from bench.numerics.products import add_row
from bench.numerics.sparse_rows import prefetch_rows
from bench.numerics.threads import Rows, compiled, in_parallel, inlined, leaf, rows_of

_PROBES = 32
_AT_ONCE = 16  # rows that stay in cache until their jumps are added
_NO_LANES = np.empty((0, 0))


class _Links(NamedTuple):
    steps: Rows
    absorption: Rows
    order: np.ndarray  # in which the last hop's nodes are scanned for; empty if they are listed
    in_order: Rows  # `absorption` in that order
    jumps: np.ndarray
    jump_share: float


class _Workspace(NamedTuple):
    arriving: np.ndarray  # the mass on its way to each node; all 0 between hops
    listed: np.ndarray  # marks the nodes in `reached`
    frontier: np.ndarray  # the nodes that the walk is on
    reached: np.ndarray  # those of the next hop
    masses: np.ndarray  # of the frontier


class Push:
    """Follows each user's walk outwards, as in §3.2 of Singh et al.

    With `scans`, the nodes of the last hop are found by looking at all, those with most items first. Where a walk
    reaches many, that is quicker than listing them on the way, since the loop over their items is then predictable.
    """

    def __init__(self, chain: Chain, mix: np.ndarray, scans: bool = False) -> None:
        self.chain, self.mix = chain, mix
        order, last = chain.ends.by_length if scans else (np.empty(0, np.uint32), chain.absorption)
        steps, ends = rows_of(chain.steps), rows_of(chain.absorption)
        self._links = _Links(steps, ends, order, rows_of(last), chain.jumps, chain.jump_share)
        self._spare: list[_Workspace] = []  # clean workspaces, so that blocks do not pay for n zeros

    def __call__(self, users: np.ndarray, out: np.ndarray) -> None:
        def some(first: int, last: int, jumps: Jumps) -> None:
            for start in range(first, last, _AT_ONCE):
                rows = slice(start, min(start + _AT_ONCE, last))
                jumps.add(self.walk(users[rows], self.mix.shape[1], out[rows])[0], out[rows])

        in_parallel(some, len(users), self._jumps, pieces=2)

    def costs(self, users: np.ndarray, enough: float) -> np.ndarray:
        """The steps that each hop would take, judging by a few of the users, and by fewer if they pass `enough`."""
        probes, depth = users[:: len(users) // _PROBES + 1], self.mix.shape[1]
        steps, tried = np.zeros(depth), 0
        for some in filter(len, np.split(probes, [2, 8])):
            steps, tried = steps + self.walk(some, depth, np.empty((len(some), 0, 0)))[1], tried + len(some)
            if steps.sum() * len(users) > enough * len(probes):
                break
        return steps * len(users) / max(tried, 1)

    def walk(
        self, users: np.ndarray, depth: int, out: np.ndarray, lanes: np.ndarray = _NO_LANES
    ) -> tuple[np.ndarray, np.ndarray]:
        """The first `depth` terms, less what comes of jumps. Each user's last masses are put in a column of `lanes`.

        Returns what jumps to everyone at each hop, and with an empty `out` the steps of each hop.
        """
        n, jumped, work = len(self.chain.jumps), np.zeros((len(users), self.mix.shape[1])), np.zeros(depth, np.int64)
        try:
            space = self._spare.pop()
        except IndexError:
            frontier, reached = np.empty((2, n + 1), np.uint32)
            space = _Workspace(np.zeros(n), np.zeros(n, bool), frontier, reached, np.empty(n + 1))
        _push(users.astype(np.int64), self.mix, out, lanes, jumped, work, self._links, space)
        self._spare.append(space)
        return jumped, work

    @cached_property
    def _jumps(self) -> Jumps:
        return Jumps(self.chain, self.mix)


@compiled
def _push(
    users: np.ndarray,
    mix: np.ndarray,
    out: np.ndarray,
    lanes: np.ndarray,
    jumped: np.ndarray,
    work: np.ndarray,
    links: _Links,
    space: _Workspace,
) -> None:
    frontier, masses, depth = space.frontier, space.masses, len(work)
    for row in range(len(users)):
        out[row] = 0
        frontier[0], masses[0], size, ends = users[row], 1.0, 1, links.absorption
        for hop in range(depth):
            if hop:
                scans = hop == depth - 1 and len(links.order) > 0
                jumped[row, hop], followed, size = _step(links, size, not scans, space)
                if scans:
                    size, ends = _scan(links.order, space), links.in_order
                work[hop] += followed
            for slot in range(out.shape[1]):
                if mix[slot, hop] != 0:
                    _absorb(ends, frontier[:size], masses, mix[slot, hop], out[row, slot])
            for node in frontier[: 0 if out.shape[1] else size]:
                work[hop] += ends[0][node + 1] - ends[0][node] + 3
        for place in range(size if len(lanes) else 0):
            lanes[frontier[place], row] = masses[place]


@leaf
def _step(links: _Links, size: int, lists: bool, space: _Workspace) -> tuple[float, int, int]:
    """Move the frontier's masses one hop. Unless it `lists` the nodes that they reach, they are left in `arriving`.

    Returns what jumps to everyone, the number of links followed, and the size of the new frontier.
    """
    (starts, friends, chances), (arriving, listed, frontier, reached, masses) = links.steps, space
    jumped, followed, count = 0.0, np.int64(0), np.uint64(0)
    for place in range(size):
        prefetch_rows(links.steps, frontier[:size], place)
        node, mass = frontier[place], masses[place]
        followed += np.int64(starts[node + 1] - starts[node])
        for link in range(starts[node], starts[node + 1]):
            arriving[friends[link]] += mass * chances[link]
            if lists:
                count = _with_node(friends[link], listed, reached, count)
        if links.jumps[node]:  # a share to everyone, less the node's own
            jumped += mass * links.jump_share
            arriving[node] -= mass * links.jump_share
            if lists:
                count = _with_node(node, listed, reached, count)
    for place, node in enumerate(reached[:count]):
        frontier[place], masses[place], arriving[node], listed[node] = node, arriving[node], 0.0, False
    return jumped, int(followed), int(np.int64(count))


@leaf
def _scan(order: np.ndarray, space: _Workspace) -> int:
    """Make a frontier of the places in `order` at which anything is arriving, and return its size."""
    (arriving, _, frontier, _, masses), count = space, np.uint64(0)
    for place, node in enumerate(order):
        frontier[count], masses[count] = place, arriving[node]
        count += np.uint64(arriving[node] != 0)
    arriving[:] = 0
    return int(np.int64(count))


@inlined
def _with_node(node: int, listed: np.ndarray, reached: np.ndarray, count: np.uint64) -> np.uint64:
    reached[count], is_new, listed[node] = node, not listed[node], True
    return count + np.uint64(is_new)


@leaf
def _absorb(ends: Rows, nodes: np.ndarray, masses: np.ndarray, weight: float, out: np.ndarray) -> None:
    for place, node in enumerate(nodes):
        prefetch_rows(ends, nodes, place)
        add_row(ends, node, weight * masses[place], out)
