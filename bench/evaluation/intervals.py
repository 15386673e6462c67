"""95% intervals: a bootstrap over users for ratios of sums, and Wilson's for counts."""

import numpy as np
import scipy.sparse as sp

RESAMPLES = 2000
_Z = 1.959963984540054
_CELLS = 4_000_000
_FEWEST_AT_ONCE = 32  # resamples; with fewer, reading the totals costs more than multiplying them


def resampled_sums(terms: np.ndarray, users: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sums of `terms` (series × observations) under each resampling of `users` (one id for each observation).

    A user is drawn with all their observations, from every repeat, and every series shares the draws, so differences
    between series are paired. Returns resamples × series.
    """
    ids, which = np.unique(users, return_inverse=True)
    n = len(ids)
    totals = sp.csr_array((np.ones(len(which)), (which, np.arange(len(which))))) @ terms.T
    sums, size = [], max(_FEWEST_AT_ONCE, _CELLS // n)
    for done in range(0, RESAMPLES, size):
        draws = rng.integers(n, size=(min(size, RESAMPLES - done), n), dtype=np.int32)
        sums.append(np.array([np.bincount(draw, minlength=n) for draw in draws], dtype=float) @ totals)
    return np.concatenate(sums)


def interval(resampled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle 95% along the first axis. Undefined resamples (NaN) are left out."""
    ordered = np.sort(resampled, axis=0)  # NaN sorts last
    defined = np.count_nonzero(~np.isnan(ordered), axis=0)
    outside = (0.025 * defined).astype(int)
    low, high = (np.take_along_axis(ordered, np.asarray(at)[None], 0)[0] for at in (outside, defined - 1 - outside))
    return low, high


def wilson(hits: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = (hits + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * np.sqrt(np.maximum(hits * (trials - hits), 0) / trials + _Z**2 / 4) / (trials + _Z**2)
    return np.clip(centre - half, 0, hits / trials), np.clip(centre + half, hits / trials, 1)
