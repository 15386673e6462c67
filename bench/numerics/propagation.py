"""The hop terms `UᵏG` of an absorbing walk, by pushing from a few users or by sweeping over all of them.

Both give `out[user, slot] = Σₖ mix[slot, k] · (UᵏG)[user]`, where `mix` is the identity or a single row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, prefetch, store_lanes, zero_lanes
from bench.numerics.products import add_row, times_lanes
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of, thread_count

_PROBES = 32
_SWEEP_STEP_COST = 1.5  # in steps of a push


@dataclass(frozen=True)
class Chain:
    """U and G. U is `steps`, except that a user marked in `jumps` steps to every other user alike."""

    steps: sp.csr_array
    absorption: sp.csr_array
    jumps: np.ndarray
    owners: Callable[[], sp.csr_array]  # G transposed, which only a sweep needs
    copied: np.ndarray  # the users that the last rows of U and G are copies of

    @property
    def jump_share(self) -> float:
        return 1 / max(len(self.jumps) - 1, 1)

    def people(self, rows: np.ndarray) -> np.ndarray:
        """The user behind each row."""
        originals = len(self.jumps) - len(self.copied)
        return np.where(rows < originals, rows, np.append(self.copied, 0)[np.maximum(rows - originals, -1)])

    def step(self, visits: np.ndarray) -> np.ndarray:
        """`visits @ U`, for one dense row."""
        jumping = visits * self.jumps * self.jump_share
        return visits @ self.steps + (jumping.sum() - jumping)


class Push:
    """Follows each user's walk outwards, touching only the users that it reaches (§3.2)."""

    def __init__(self, chain: Chain, mix: np.ndarray) -> None:
        self.chain, self.mix = chain, mix
        self._links = rows_of(chain.steps), rows_of(chain.absorption), chain.jumps, chain.jump_share
        self._spare: list[tuple[np.ndarray, ...]] = []  # clean workspaces, so that blocks do not pay for n zeros

    def __call__(self, users: np.ndarray, out: np.ndarray) -> None:
        in_parallel(self._run, len(users), users.astype(np.int64), self.mix, self._after_jump, out, pieces=2)

    def is_cheaper(self, users: np.ndarray) -> bool:
        """Whether this takes fewer steps than a sweep, judging by a few of the users."""
        probes = users[:: len(users) // _PROBES + 1].astype(np.int64)
        nothing, (n, m) = np.empty((len(probes), 0, 0)), self.chain.absorption.shape
        steps = self._run(0, len(probes), probes, self.mix[:0], nothing, nothing) * len(users) / max(len(probes), 1)
        return steps <= _SWEEP_STEP_COST * self.mix.shape[1] * (self.chain.steps.nnz + 3 * n) * -(-m // LANES)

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
        visits, terms = np.ones(len(chain.jumps)), np.empty((depth, chain.absorption.shape[1]))
        for hop in range(depth):
            terms[hop], visits = visits @ chain.absorption, chain.step(visits)
        return np.stack([self.mix[:, hop:] @ terms[: depth - hop] for hop in range(depth)])


class Sweep:
    """Multiplies by U for all users at once, sixteen items at a time."""

    def __init__(self, chain: Chain, mix: np.ndarray, precision: type = np.float64) -> None:
        depth = mix.shape[1]
        if len(mix) == 1:  # Horner's rule: add G at every hop, and read off the last
            self._plan = mix[0, ::-1].copy(), np.where(np.arange(depth) == depth - 1, 0, -1)
        else:
            self._plan = np.eye(1, depth)[0], np.arange(depth)
        self._links = rows_of(chain.steps), rows_of(chain.owners()), np.flatnonzero(chain.jumps), chain.jump_share
        self._spare = [
            (aligned_zeros(len(chain.jumps), dtype=precision), aligned_zeros(len(chain.jumps), dtype=precision))
            for _ in range(thread_count())
        ]

    def __call__(self, users: np.ndarray, items: np.ndarray, out: np.ndarray) -> None:
        in_parallel(self._run, -(-len(items) // LANES), users.astype(np.int64), items.astype(np.int64), out, pieces=2)

    def _run(self, first: int, last: int, *arguments: np.ndarray) -> None:
        space = self._spare.pop()
        _sweep(first, last, *arguments, *self._plan, *self._links, *space)
        self._spare.append(space)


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
    item_starts, items, shares = absorption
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
                    prefetch(item_starts, frontier[min(place + 8, size - 1)])
                    soon = item_starts[frontier[min(place + 4, size - 1)]]
                    prefetch(items, soon)
                    prefetch(shares, soon)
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
            out[slot, item] = total if total > 1e-13 * added[item] else 0.0  # what cancels must tie with true zeros


@compiled
def _sweep(
    first: int,
    last: int,
    users: np.ndarray,
    items: np.ndarray,
    out: np.ndarray,
    inject: np.ndarray,
    emit: np.ndarray,
    steps: Rows,
    owners: Rows,
    jumpers: np.ndarray,
    jump_share: float,
    current: np.ndarray,
    following: np.ndarray,
) -> None:
    owner_starts, owner_users, shares = owners
    _, slots, width = out.shape
    for start in range(first * LANES, min(last * LANES, width), LANES):
        lanes = min(LANES, width - start)
        current[:] = 0
        for step in range(len(inject)):
            if step:
                times_lanes(steps, current, following)
                _jump(jumpers, jump_share, current, following)
                current, following = following, current
            for lane in range(lanes if inject[step] != 0 else 0):
                item = items[start + lane]
                for entry in range(owner_starts[item], owner_starts[item + 1]):
                    current[owner_users[entry], lane] += inject[step] * shares[entry]
            for row in range(len(users) if emit[step] >= 0 else 0):
                if lanes == LANES:
                    store_lanes(
                        out, (row * slots + emit[step]) * width + start, load_lanes(current, users[row] * LANES)
                    )
                else:
                    for lane in range(lanes):
                        out[row, emit[step], start + lane] = current[users[row], lane]


@compiled
def _jump(jumpers: np.ndarray, jump_share: float, current: np.ndarray, following: np.ndarray) -> None:
    everyone = zero_lanes()
    for user in range(len(current) if len(jumpers) else 0):
        everyone = add_scaled(everyone, 1.0, load_lanes(current, user * LANES))
    for user in jumpers:
        others = add_scaled(everyone, -1.0, load_lanes(current, user * LANES))
        store_lanes(following, user * LANES, add_scaled(zero_lanes(), jump_share, others))
