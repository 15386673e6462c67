"""Simulated absorbing walks."""

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.threads import Rows, checked_rows, compiled, in_parallel, rows_of


class Simulation:
    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._steps, self._absorption = (_cumulative(rows_of(matrix)) for matrix in (chain.steps, chain.absorption))

    def __call__(self, users: np.ndarray, seeds: np.ndarray, alpha: float, hops: int, walks: int) -> np.ndarray:
        """The share of each user's walks that ends at each item. A user's seed alone decides their walks."""
        out = np.zeros((len(users), self.chain.absorption.shape[1]))
        links = self._steps, self._absorption, self.chain.jumps
        in_parallel(
            _simulate,
            len(users),
            checked_rows(users, len(self.chain.jumps)),
            seeds,
            float(alpha),
            hops,
            walks,
            *links,
            out,
        )
        return out


@compiled
def _cumulative(matrix: Rows) -> Rows:
    starts, columns, values = matrix
    sums = np.empty(len(values))
    for row in range(len(starts) - 1):
        total = 0.0
        for entry in range(starts[row], starts[row + 1]):
            total += values[entry]
            sums[entry] = total
    return starts, columns, sums


@compiled
def _uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """SplitMix64 (Steele, Lea and Flood, 2014): one word of state, so every user can have a stream."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, ((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@compiled
def _choose(matrix: Rows, row: int, draw: float) -> int:
    """The column that `draw` falls on, or -1 in an empty row."""
    starts, columns, sums = matrix
    low, high = np.int64(starts[row]), np.int64(starts[row + 1]) - 1
    if high < low:
        return -1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if sums[middle] <= draw else (low, middle)
    return int(np.int64(columns[low]))


@compiled
def _simulate(
    first: int,
    last: int,
    users: np.ndarray,
    seeds: np.ndarray,
    alpha: float,
    hops: int,
    walks: int,
    steps: Rows,
    absorption: Rows,
    jumps: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(first, last):
        state = seeds[row]
        for _ in range(walks):
            user = users[row]
            for _hop in range(hops + 1):
                state, draw = _uniform(state)
                if draw >= alpha:
                    item = _choose(absorption, user, (draw - alpha) / (1 - alpha))
                    if item >= 0:
                        out[row, item] += 1 / walks
                    break
                if jumps[user]:
                    other = np.int64(draw / alpha * (len(jumps) - 1))
                    user = other + (other >= user)
                else:
                    user = _choose(steps, user, draw / alpha)
                if not 0 <= user < len(jumps):
                    break
