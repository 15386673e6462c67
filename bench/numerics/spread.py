"""Hop terms of a chain for sixteen users at a time, where each of them reaches most of the graph anyway."""

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, store_lanes, zero_lanes
from bench.numerics.products import lanes_to_rows, times_lanes
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of, thread_count


class Spread:
    def __init__(self, chain: Chain, mix: np.ndarray) -> None:
        self._links = mix, rows_of(chain.arrivals), rows_of(chain.owners), np.flatnonzero(chain.jumps), chain.jump_share
        nodes, items = chain.absorption.shape
        self._spare = [[aligned_zeros(size) for size in (nodes, nodes, nodes, items)] for _ in range(thread_count())]

    def __call__(self, users: np.ndarray, out: np.ndarray) -> None:
        in_parallel(self._run, -(-len(users) // LANES), users.astype(np.int64), out, pieces=2)

    def _run(self, first: int, last: int, users: np.ndarray, out: np.ndarray) -> None:
        space = self._spare.pop()
        for start in range(first * LANES, min(last * LANES, len(users)), LANES):
            _spread(users[start : start + LANES], out[start : start + LANES], *self._links, *space)
        self._spare.append(space)


@compiled
def _spread(
    users: np.ndarray,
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
    current[:] = 0
    for lane, user in enumerate(users):
        current[user, lane] = 1
    for hop in range(depth):
        if hop:
            times_lanes(arrivals, current, following)
            _jump(jumpers, jump_share, current, following)
            current, following = following, current
        if slots > 1:
            times_lanes(owners, current, items)
            lanes_to_rows(items, out[:, hop])
            continue
        for at in range(0, visits.size, LANES):
            so_far = load_lanes(visits, at) if hop else zero_lanes()
            store_lanes(visits, at, add_scaled(so_far, mix[0, hop], load_lanes(current, at)))
    if slots == 1:
        times_lanes(owners, visits, items)
        lanes_to_rows(items, out[:, 0])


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
