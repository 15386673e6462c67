"""Metrics of predicted ratings and signs.

Each is computed from a tally: a few rows of sums with a column for each user, so that users can be resampled.
`lists` numbers each held-out link's user from 0.
"""

import numpy as np

from bench.evaluation.metrics import discounts, mean_over_places
from bench.numerics.ranks import TIE_TOLERANCE

TOP = 10


def direction(metric: str) -> int:
    """1 if higher is better, and -1 if lower is."""
    return -1 if metric == "rmse" else 1


def value_of(metric: str, sums: np.ndarray) -> np.ndarray:
    """A metric from the sums of its tally over users: the measured sums in the first row, and any resampled after."""
    with np.errstate(divide="ignore", invalid="ignore"):
        means = sums[:, ::2] / sums[:, 1::2]
    if metric == "auc":  # DeLong's linearisation: friends and foes each add their own sampling error
        return np.clip(means.sum(axis=1) - means[0].mean(), 0, 1)
    return np.sqrt(means[:, 0]) if metric == "rmse" else means[:, 0]


def measured(metric: str, tally: np.ndarray) -> float:
    return float(value_of(metric, tally.sum(axis=1)[None])[0])


def rmse_tally(predicted: np.ndarray, ratings: np.ndarray, lists: np.ndarray) -> np.ndarray:
    return _by_user(lists, (predicted - ratings) ** 2, None)


def sign_tally(predicted: np.ndarray, signs: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """+1 for a right sign and -1 for a wrong one. A prediction of 0 means friend."""
    return _by_user(lists, np.where(predicted >= 0, signs, -signs), None)


def auc_tally(predicted: np.ndarray, signs: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """For a friend, the share of foes that score below; for a foe, the share of friends above. A tie counts half."""
    _, levels = np.unique(predicted, return_inverse=True)
    friends, foes = signs > 0, signs < 0

    def share_below(group: np.ndarray) -> np.ndarray:
        counts = np.bincount(levels, group)
        return ((np.cumsum(counts) - counts / 2) / max(counts.sum(), 1))[levels]

    return _by_user(lists, friends * share_below(foes), friends, foes * (1 - share_below(friends)), foes)


def ndcg_tally(above: np.ndarray, tied: np.ndarray, gains: np.ndarray, lists: np.ndarray) -> np.ndarray:
    """nDCG@10, as its expected value over the places that a link ties for. A user with no gain to win is left out."""

    def discounted(above: np.ndarray, tied: np.ndarray) -> np.ndarray:
        return np.bincount(lists, gains * mean_over_places(discounts(TOP), above, tied))

    best = discounted(*ranks_within(gains, lists))
    return np.stack([discounted(above, tied) / np.where(best > 0, best, 1), best > 0])


def ranks_within(scores: np.ndarray, lists: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many other links in each link's own list score above it, and how many tie with it."""
    order = np.argsort(-scores)
    order = order[np.argsort(lists[order].astype(np.min_scalar_type(lists.max())), kind="stable")]
    scores, lists = scores[order], lists[order]
    drops = (np.diff(lists) > 0) | (-np.diff(scores) > TIE_TOLERANCE * np.abs(scores[1:]))
    runs, firsts = np.append(0, np.cumsum(drops)), np.flatnonzero(np.append(True, drops))
    sizes, (above, tied) = np.bincount(lists), np.empty((2, len(order)), int)
    above[order], tied[order] = firsts[runs] - (np.cumsum(sizes) - sizes)[lists], np.bincount(runs)[runs] - 1
    return above, tied


def _by_user(lists: np.ndarray, *terms: np.ndarray | None) -> np.ndarray:
    """Each term summed by user; None counts their links."""
    return np.array([np.bincount(lists, term) for term in terms], dtype=float)
