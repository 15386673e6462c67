"""Hop terms of a chain for one user at a time, touching only the nodes that the walk reaches."""

from functools import cached_property

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.jumps import Jumps
from bench.numerics.products import add_row
from bench.numerics.sparse_rows import prefetch_rows
from bench.numerics.threads import Rows, compiled, in_parallel, inlined, leaf, rows_of

_PROBES = 32
_AT_ONCE = 16  # rows that stay in cache until their jumps are added
_NO_LANES = np.empty((0, 0))


class Push:
    """Follows each user's walk outwards, as in §3.2 of Singh et al.

    With `scans`, the nodes of the last hop are found by looking at all, those with most items first. Where a walk
    reaches many, that is quicker than listing them on the way, since the loop over their items is then predictable.
    """

    def __init__(self, chain: Chain, mix: np.ndarray, scans: bool = False) -> None:
        self.chain, self.mix = chain, mix
        order, last = chain.ends.by_length if scans else (np.empty(0, np.uint32), chain.absorption)
        ends = rows_of(chain.absorption), order, rows_of(last)
        self._links = rows_of(chain.steps), *ends, chain.jumps, chain.jump_share
        self._spare: list[tuple[np.ndarray, ...]] = []  # clean workspaces, so that blocks do not pay for n zeros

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
            space = np.zeros(n), np.zeros(n, bool), *np.empty((2, n + 1), np.uint32), np.empty(n + 1)
        _push(users.astype(np.int64), self.mix, out, lanes, jumped, work, *self._links, *space)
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
    steps: Rows,
    absorption: Rows,
    order: np.ndarray,
    in_order: Rows,
    jumps: np.ndarray,
    jump_share: float,
    arriving: np.ndarray,
    listed: np.ndarray,
    frontier: np.ndarray,
    reached: np.ndarray,
    masses: np.ndarray,
) -> None:
    starts, friends, chances = steps
    item_starts = absorption[0]
    depth, slots = len(work), out.shape[1]
    for row in range(len(users)):
        out[row] = 0
        frontier[0], masses[0], size = users[row], 1.0, 1
        for hop in range(depth):
            scanning = hop > 0 and hop == depth - 1 and len(order) > 0
            if hop:
                count = np.uint64(0)
                for place in range(size):
                    prefetch_rows(steps, frontier[:size], place)
                    user, mass = frontier[place], masses[place]
                    work[hop] += starts[user + 1] - starts[user]
                    for link in range(starts[user], starts[user + 1]):
                        arriving[friends[link]] += mass * chances[link]
                        if not scanning:
                            count = _with_node(friends[link], listed, reached, count)
                    if jumps[user]:  # a share to everyone, less the user's own
                        jumped[row, hop] += mass * jump_share
                        arriving[user] -= mass * jump_share
                        if not scanning:
                            count = _with_node(user, listed, reached, count)
                frontier, reached = reached, frontier
                for place, user in enumerate(frontier[:count]):
                    masses[place], arriving[user], listed[user] = arriving[user], 0.0, False
                if scanning:
                    for place, user in enumerate(order):
                        frontier[count], masses[count] = place, arriving[user]
                        count += np.uint64(arriving[user] != 0)
                    arriving[:] = 0
                size = int(np.int64(count))
            for slot in range(slots):
                if mix[slot, hop] != 0:
                    ends = in_order if scanning else absorption
                    _absorb(ends, frontier[:size], masses, mix[slot, hop], out[row, slot])
            for user in frontier[: size if not slots else 0]:
                work[hop] += item_starts[user + 1] - item_starts[user] + 3
        for place in range(size if len(lanes) else 0):
            lanes[frontier[place], row] = masses[place]


@inlined
def _with_node(node: int, listed: np.ndarray, reached: np.ndarray, count: np.uint64) -> np.uint64:
    reached[count], is_new, listed[node] = node, not listed[node], True
    return count + np.uint64(is_new)


@leaf
def _absorb(ends: Rows, nodes: np.ndarray, masses: np.ndarray, weight: float, out: np.ndarray) -> None:
    for place, node in enumerate(nodes):
        prefetch_rows(ends, nodes, place)
        add_row(ends, node, weight * masses[place], out)
