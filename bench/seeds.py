"""Seeds come from the run's seed and names, so no result depends on order, threads or workers."""

import hashlib

import numpy as np


def derive_seed(*names: object) -> int:
    """A 31-bit seed, which every library accepts."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:4], "little") >> 1


def generator(*names: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(*names))
