"""Ownership metrics, each the expected value over the positions that a link ties for (§6.1 of Singh et al.).

Every metric is a sum of gains over links, divided by a sum of weights that is the same for all methods.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from bench.schema import schema

CUTOFFS = (10, 20)


@schema
class Evaluation:
    half_life: float = Field(5, gt=1, le=1000)
    utility: Literal["users", "links"] = "users"  # an item's share of what
    ties: Literal["expected", "index"] = "expected"

    @property
    def horizon(self) -> int:
        """The rank past which the chance of being seen is lost in rounding."""
        return int(50 * (self.half_life - 1)) + 1

    def utilities(self, owners: np.ndarray, n_users: int) -> np.ndarray:
        """Each item's `-log` share. An item with no owner has no link to score, and gets the value for one."""
        return -np.log(np.maximum(owners, 1) / (n_users if self.utility == "users" else owners.sum()))

    def seen(self, above: np.ndarray, tied: np.ndarray | int = 0) -> np.ndarray:
        """The chance that a user reads as far as the link: `2^(-(position - 1) / (half_life - 1))`."""
        decay = np.log(2) / (self.half_life - 1)
        return np.exp(-decay * above) * np.expm1(-decay * (tied + 1)) / (np.expm1(-decay) * (tied + 1))

    def r_population(self, above: np.ndarray, tied: np.ndarray, utility: np.ndarray) -> np.ndarray:
        return self.seen(above, tied) @ utility / max(utility.sum(), np.finfo(float).tiny)

    def terms(
        self, above: np.ndarray, tied: np.ndarray, utility: np.ndarray, lists: np.ndarray
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """`(gains, weights)` for each metric. `lists` numbers, from 0, the ranked list that each link is in."""
        sizes = np.bincount(lists)
        ideal = np.empty(len(lists), int)  # where each link stands when its list begins with the most useful
        ideal[np.lexsort((-utility, lists))] = np.arange(len(lists)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        gains = self.seen(above, tied) * utility
        best = np.bincount(lists, self.seen(ideal) * utility)[lists]
        terms = {
            "r_population": (gains, utility),
            "r_user": (gains / np.where(best > 0, best, 1), (best > 0) / sizes[lists]),
        }
        terms |= {f"recall_at_{k}": (hits(above, tied, k), np.ones(len(lists))) for k in CUTOFFS}
        for k in CUTOFFS:
            reach = np.append(0, np.cumsum(1 / np.log2(np.arange(k) + 2)))  # discounts summed over the first places
            gain = (reach[np.minimum(above + tied + 1, k)] - reach[np.minimum(above, k)]) / (tied + 1)
            terms[f"ndcg_at_{k}"] = gain / reach[np.minimum(sizes, k)][lists], 1 / sizes[lists]
        return terms


def hits(above: np.ndarray, tied: np.ndarray, k: int) -> np.ndarray:
    """The chance that a link is in the top k."""
    return np.clip(k - above, 0, tied + 1) / (tied + 1)


def even_bins(values: np.ndarray, count: int) -> np.ndarray:
    """Number values into at most `count` rising bins of about equal size. Equal values are never parted."""
    _, which, sizes = np.unique(values, return_inverse=True, return_counts=True)
    bins, current, filled, left = np.empty(len(sizes), int), 0, 0, len(values)
    for index, size in enumerate(sizes):
        # Aim at an equal share of what is left, so that one huge value does not use up several bins.
        if filled and current < count - 1 and filled + size / 2 > left / (count - current):
            current, left, filled = current + 1, left - filled, 0
        bins[index], filled = current, filled + size
    return bins[which]
