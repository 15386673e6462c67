"""What a walk gains by the danglers' jumps to everyone, which are the rank-one part of U."""

import numpy as np

from bench.numerics.chain import Chain
from bench.numerics.threads import compiled
from bench.numerics.tiles import CANCELLED


class Jumps:
    def __init__(self, chain: Chain, mix: np.ndarray) -> None:
        depth = mix.shape[1]
        self._after = np.empty((0, 0, 0))  # [k, slot]: what comes of one unit on every user at hop k
        if chain.jumps.any():
            terms = chain.from_everyone(depth)
            self._after = np.stack([mix[:, hop:] @ terms[: depth - hop] for hop in range(depth)])

    def add(self, jumped: np.ndarray, out: np.ndarray) -> None:
        """Add to `out[user, slot]` what comes of `jumped[user, hop]` on every node."""
        _add_jumps(jumped, self._after, out)


@compiled
def _add_jumps(jumped: np.ndarray, after_jump: np.ndarray, out: np.ndarray) -> None:
    added = np.empty(out.shape[2])
    for row in range(len(out)):
        for slot in range(out.shape[1] if jumped[row].any() else 0):
            added[:], target = 0, out[row, slot]
            for hop, weight in enumerate(jumped[row]):
                for item in range(len(added) if weight != 0 else 0):
                    added[item] += weight * after_jump[hop, slot, item]
            for item in range(len(added)):
                total = target[item] + added[item]
                target[item] = total if total > CANCELLED * added[item] else 0.0
