"""Hop terms of a chain for sixteen users at a time, where each of them reaches most of the graph anyway."""

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, store_lanes, zero_lanes
from bench.numerics.products import lanes_to_rows, times_lanes
from bench.numerics.push import Push
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of, thread_count


class Spread:
    """The first `pushed` terms, which reach little, are left to `Push`. A chain with jumps leaves it only one."""

    def __init__(self, chain: Chain, mix: np.ndarray, pushed: int = 1) -> None:
        assert pushed == 1 or not chain.jumps.any(), "what jumps during a pushed hop would be lost"
        self._push, self._pushed = Push(chain, mix), pushed
        self._links = mix, rows_of(chain.arrivals), rows_of(chain.owners), np.flatnonzero(chain.jumps), chain.jump_share
        nodes, items = chain.absorption.shape
        sizes = nodes, nodes, nodes * (len(mix) == 1), items
        self._spare = [[aligned_zeros(size) for size in sizes] for _ in range(thread_count())]

    def __call__(self, users: np.ndarray, out: np.ndarray) -> None:
        in_parallel(self._run, -(-len(users) // LANES), users, out, pieces=2)

    def _run(self, first: int, last: int, users: np.ndarray, out: np.ndarray) -> None:
        space = self._spare.pop()
        for start in range(first * LANES, min(last * LANES, len(users)), LANES):
            rows, space[0][:] = out[start : start + LANES], 0
            self._push.walk(users[start : start + LANES], self._pushed, rows, space[0])
            _spread(self._pushed, rows, *self._links, *space)
        self._spare.append(space)


@compiled
def _spread(
    first_hop: int,
    out: np.ndarray,
    mix: np.ndarray,
    arrivals: Rows,
    owners: Rows,
    jumpers: np.ndarray,
    jump_share: float,
    current: np.ndarray,
    following: np.ndarray,
    visits: np.ndarray,
    items: np.ndarray,
) -> None:
    slots, depth = mix.shape
    for hop in range(first_hop, depth):
        times_lanes(arrivals, current, following)
        _jump(jumpers, jump_share, current, following)
        current, following = following, current
        for at in range(0, visits.size, LANES):
            so_far = load_lanes(visits, at) if hop > first_hop else zero_lanes()
            store_lanes(visits, at, add_scaled(so_far, mix[0, hop], load_lanes(current, at)))
        if slots > 1 or hop == depth - 1:
            times_lanes(owners, current if slots > 1 else visits, items)
            lanes_to_rows(items, out[:, hop if slots > 1 else 0], True)


@compiled
def _jump(jumpers: np.ndarray, jump_share: float, current: np.ndarray, following: np.ndarray) -> None:
    """Each node gets a share of what is on the jumpers other than itself."""
    jumping, seen = zero_lanes(), 0
    for node in jumpers:
        jumping = add_scaled(jumping, 1.0, load_lanes(current, node * LANES))
    for node in range(len(current) if len(jumpers) else 0):
        others = jumping
        if seen < len(jumpers) and jumpers[seen] == node:
            others, seen = add_scaled(jumping, -1.0, load_lanes(current, node * LANES)), seen + 1
        store_lanes(following, node * LANES, add_scaled(load_lanes(following, node * LANES), jump_share, others))
