"""Hop terms of a chain for one user at a time, touching only the nodes that the walk reaches."""

from functools import cached_property

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.products import add_row
from bench.numerics.sparse_rows import prefetch_rows
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of
from bench.numerics.tiles import CANCELLED

_PROBES = 32


class Push:
    """Follows each user's walk outwards, as in §3.2 of Singh et al."""

    def __init__(self, chain: Chain, mix: np.ndarray) -> None:
        self.chain, self.mix = chain, mix
        self._links = rows_of(chain.steps), rows_of(chain.absorption), chain.jumps, chain.jump_share
        self._spare: list[tuple[np.ndarray, ...]] = []  # clean workspaces, so that blocks do not pay for n zeros

    def __call__(self, users: np.ndarray, out: np.ndarray) -> None:
        in_parallel(self._run, len(users), users.astype(np.int64), self.mix, self._after_jump, out, pieces=2)

    def cost(self, users: np.ndarray, enough: float) -> float:
        """The steps that this would take, judging by a few of the users. Counting stops once it passes `enough`."""
        probes = users[:: len(users) // _PROBES + 1].astype(np.int64)
        nothing, steps = np.empty((len(probes), 0, 0)), 0.0
        for some in filter(len, np.split(probes, [2, 8])):
            steps += self._run(0, len(some), some, self.mix[:0], nothing, nothing) * len(users) / len(probes)
            if steps > enough:
                break
        return steps

    def _run(self, first: int, last: int, *arguments: np.ndarray) -> int:
        n = len(self.chain.jumps)
        try:
            space = self._spare.pop()
        except IndexError:
            space = np.zeros(n), np.zeros(n, bool), np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32), np.empty(n)
        work = _push(first, last, *arguments, *self._links, *space)
        self._spare.append(space)
        return work

    @cached_property
    def _after_jump(self) -> np.ndarray:
        """`[k, slot]`: what comes of one unit on every user at hop k. This is the rank-one part of U."""
        chain, depth = self.chain, self.mix.shape[1]
        if not chain.jumps.any():
            return np.empty((0, 0, 0))
        terms = chain.from_everyone(depth)
        return np.stack([self.mix[:, hop:] @ terms[: depth - hop] for hop in range(depth)])


@compiled
def _push(
    first: int,
    last: int,
    users: np.ndarray,
    mix: np.ndarray,
    after_jump: np.ndarray,
    out: np.ndarray,
    steps: Rows,
    absorption: Rows,
    jumps: np.ndarray,
    jump_share: float,
    arriving: np.ndarray,
    listed: np.ndarray,
    frontier: np.ndarray,
    reached: np.ndarray,
    masses: np.ndarray,
) -> int:
    starts, friends, chances = steps
    item_starts = absorption[0]
    depth, work = mix.shape[1], 0
    jumped = np.zeros(depth + 1)
    for row in range(first, last):
        out[row] = 0
        jumped[:] = 0
        frontier[0], masses[0], size = users[row], 1.0, 1
        for hop in range(depth):
            for slot in range(len(mix)):
                weight, target = mix[slot, hop], out[row, slot]
                for place in range(size if weight != 0 else 0):
                    prefetch_rows(absorption, frontier[:size], place)
                    add_row(absorption, frontier[place], weight * masses[place], target)
            if not len(mix):
                for user in frontier[:size]:
                    work += item_starts[user + 1] - item_starts[user] + 3
            if hop == depth - 1:
                break
            count = np.uint64(0)
            for place in range(size):
                user, mass = frontier[place], masses[place]
                work += starts[user + 1] - starts[user]
                for link in range(starts[user], starts[user + 1]):
                    friend = friends[link]
                    reached[count] = friend
                    count += np.uint64(not listed[friend])
                    listed[friend] = True
                    arriving[friend] += mass * chances[link]
                if jumps[user]:  # a share to everyone, less the user's own
                    jumped[hop + 1] += mass * jump_share
                    reached[count] = user
                    count += np.uint64(not listed[user])
                    listed[user] = True
                    arriving[user] -= mass * jump_share
            frontier, reached, size = reached, frontier, int(np.int64(count))
            for place in range(size):
                user = frontier[place]
                masses[place], arriving[user], listed[user] = arriving[user], 0.0, False
        if len(mix) and jumped.any():
            _add_jumps(jumped, after_jump, out[row])
    return work


@compiled
def _add_jumps(jumped: np.ndarray, after_jump: np.ndarray, out: np.ndarray) -> None:
    added = np.empty(out.shape[1])
    for slot in range(len(out)):
        added[:] = 0
        for hop in range(len(after_jump)):
            for item in range(len(added) if jumped[hop] != 0 else 0):
                added[item] += jumped[hop] * after_jump[hop, slot, item]
        for item in range(len(added)):
            total = out[slot, item] + added[item]
            out[slot, item] = total if total > CANCELLED * added[item] else 0.0
