"""Hop terms of a chain for all users at once, sixteen items at a time."""

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.lanes import LANES, add_scaled, aligned_zeros, load_lanes, store_lanes, zero_lanes
from bench.numerics.products import times_lanes
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of, thread_count


class Sweep:
    def __init__(self, chain: Chain, mix: np.ndarray, precision: type = np.float64) -> None:
        depth = mix.shape[1]
        if len(mix) == 1:  # Horner's rule: add G at every hop, and read off the last
            self._plan = mix[0, ::-1].copy(), np.where(np.arange(depth) == depth - 1, 0, -1)
        else:
            self._plan = np.eye(1, depth)[0], np.arange(depth)
        self._links = rows_of(chain.steps), rows_of(chain.owners), np.flatnonzero(chain.jumps), chain.jump_share
        self._spare = [
            (aligned_zeros(len(chain.jumps), dtype=precision), aligned_zeros(len(chain.jumps), dtype=precision))
            for _ in range(thread_count())
        ]

    def __call__(self, users: np.ndarray, out: np.ndarray, items: np.ndarray | None = None) -> None:
        items = np.arange(out.shape[2]) if items is None else items
        in_parallel(self._run, -(-len(items) // LANES), users.astype(np.int64), items.astype(np.int64), out, pieces=2)

    def _run(self, first: int, last: int, *arguments: np.ndarray) -> None:
        space = self._spare.pop()
        _sweep(first, last, *arguments, *self._plan, *self._links, *space)
        self._spare.append(space)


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
