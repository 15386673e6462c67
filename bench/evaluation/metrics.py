"""Accuracy metrics, each the expected value over every order of tied items.

A metric is a sum of gains over ranked lists, divided by a sum of weights that is the same for all methods.
"""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import BeforeValidator, Field

from bench.schema import schema

RScore = Literal["r_population", "r_user"]
Accuracy = Literal["recall", "ndcg", "precision", "hit", "map", "mrr", "link_recall"]
OfLists = Literal["coverage", "gini", "novelty"]
R_SCORES, ACCURACY, OF_LISTS = map(get_args, (RScore, Accuracy, OfLists))
MOST_CUTOFF = 10_000

Terms = tuple[np.ndarray, np.ndarray]  # a gain and a weight for each list
ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list | tuple | range | np.ndarray) else [value])


@schema
class Evaluation:
    """What is measured. The first four, left unset, are the protocol's."""

    objective: str = ""
    cutoffs: Annotated[tuple[Annotated[int, Field(ge=1, le=MOST_CUTOFF)], ...], ONE_OR_MORE] = ()
    metrics: Annotated[tuple[Literal[RScore, Accuracy, OfLists], ...], ONE_OR_MORE] = ()
    refit: bool | None = None
    half_life: Annotated[float, Field(gt=1, le=1000)] = 5
    utility: Literal["users", "links"] = "users"  # an item's owners are taken as a share of these
    ties: Literal["expected", "index"] = "expected"

    def __post_init__(self) -> None:
        if self.objective and not is_accuracy(self.objective):
            raise ValueError(no_accuracy_metric(f"objective={self.objective}"))

    @property
    def horizon(self) -> int:
        """The rank past which a link adds nothing to the objective, or only what is lost in rounding."""
        return parsed(self.objective)[1] or int(50 * (self.half_life - 1)) + 1

    def names(self, among: tuple[str, ...]) -> list[str]:
        """Those of this run's metrics that are of some kinds, at every cut-off."""
        kinds = [name for name in self.metrics if name in among]
        return [name for kind in kinds for name in ([kind] if kind in R_SCORES else at_each(kind, self.cutoffs))]

    def utilities(self, owners: np.ndarray, n_users: int) -> np.ndarray:
        return utility_of(owners, n_users if self.utility == "users" else owners.sum())


def utility_of(owners: np.ndarray, total: int) -> np.ndarray:
    """Each item's `-log` share. An item with no owner has no link to score, and gets the value for one."""
    return -np.log(np.maximum(owners, 1) / total)


def is_accuracy(metric: str) -> bool:
    name, k = parsed(metric)
    return (name in R_SCORES and not k) or (name in ACCURACY and 0 < k <= MOST_CUTOFF)


def no_accuracy_metric(said: str) -> str:
    known = ", ".join([*R_SCORES, *(f"{name}_at_K" for name in ACCURACY)])
    return f"{said} is no accuracy metric; choose from {known}, as in ndcg_at_20"


def parsed(metric: str) -> tuple[str, int]:
    """`ndcg_at_20` as `("ndcg", 20)`. An R-score has the cut-off 0."""
    found = re.fullmatch(r"(\w+)_at_([1-9][0-9]*)", metric)
    return (found[1], int(found[2])) if found else (metric, 0)


def at_each(kind: str, cutoffs: tuple[int, ...]) -> list[str]:
    return [f"{kind}_at_{k}" for k in cutoffs]


class HeldOut:
    """Held-out links to be judged. `lists` numbers, from 0, the ranked list that each is in."""

    def __init__(self, lists: np.ndarray, utility: np.ndarray, half_life: float) -> None:
        self.lists, self.sizes = lists, np.bincount(lists)
        self.utility, self._decay = utility, np.log(2) / (half_life - 1)

    def value(self, metric: str, above: np.ndarray, tied: np.ndarray) -> float:
        gains, weights = self.terms(metric, above, tied)
        return float(gains.sum() / max(weights.sum(), np.finfo(float).tiny))

    def terms(self, metric: str, above: np.ndarray, tied: np.ndarray) -> Terms:
        """A link takes each of the positions `above + 1` to `above + tied + 1` with equal chance."""
        (name, k), each = parsed(metric), np.ones(len(self.sizes))
        match name:
            case "r_population":
                return self.summed(self._read(above, tied) * self.utility), self.summed(self.utility)
            case "r_user":
                best = self._best_read
                return self.summed(self._read(above, tied) * self.utility) / np.where(best > 0, best, 1), 1.0 * (
                    best > 0
                )
            case "link_recall":
                return self.summed(hits(above, tied, k)), 1.0 * self.sizes
            case "recall" | "precision":
                return self.summed(hits(above, tied, k)) / (self.sizes if name == "recall" else k), each
            case "ndcg":
                ideal = np.cumsum(discounts(k))[np.minimum(self.sizes, k) - 1]
                return self.summed(mean_over_places(discounts(k), above, tied)) / ideal, each
            case "map":
                return self.summed(self._precision_at_link(above, tied, k)) / self.sizes, each
            case _:
                return self._at_first_link(np.ones(k) if name == "hit" else 1 / np.arange(1, k + 1), above, tied), each

    def summed(self, by_link: np.ndarray) -> np.ndarray:
        return np.bincount(self.lists, by_link, len(self.sizes))

    def _read(self, above: np.ndarray, tied: Any = 0) -> np.ndarray:
        """The chance that a user reads as far as the link: `2^(-(position - 1) / (half_life - 1))`."""
        decay = self._decay
        return np.exp(-decay * above) * np.expm1(-decay * (tied + 1)) / (np.expm1(-decay) * (tied + 1))

    @cached_property
    def _best_read(self) -> np.ndarray:
        """The utility read from a list that begins with its links, the most useful first."""
        order, places = np.lexsort((-self.utility, self.lists)), np.empty(len(self.lists), int)
        places[order] = np.arange(len(order)) - np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)
        return self.summed(self._read(places) * self.utility)

    def _company(self, above: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many links of its own list rank above each link, and how many others tie with it."""
        keys = self.lists * (above.max() + 1) + above
        first, last = (np.searchsorted(np.sort(keys), keys, side) for side in ("left", "right"))
        return first - (np.cumsum(self.sizes) - self.sizes)[self.lists], last - first - 1

    def _precision_at_link(self, above: np.ndarray, tied: np.ndarray, k: int) -> np.ndarray:
        """At position p, each of the `p - above - 1` tied places before it holds a link with chance `density`."""
        before, beside = self._company(above)
        density, reciprocal = beside / np.maximum(tied, 1), mean_over_places(1 / np.arange(1, k + 1), above, tied)
        return (before + 1 - density * (above + 1)) * reciprocal + density * hits(above, tied, k)

    def _at_first_link(self, worth: np.ndarray, above: np.ndarray, tied: np.ndarray) -> np.ndarray:
        """The expected `worth` of the position of each list's first link, going down the places that it ties for."""
        before, beside = self._company(above)
        firsts = np.flatnonzero((before == 0) & (above < len(worth)))
        lists, one_each = np.unique(self.lists[firsts], return_index=True)
        place, others, links = (each[firsts[one_each]] for each in (above, tied, beside + 1))
        out, none_yet = np.zeros(len(self.sizes)), np.ones(len(lists))
        while len(lists):
            here = links / np.maximum(others + 1, links)
            out[lists] += none_yet * here * worth[place]
            going = (here < 1) & (place + 1 < len(worth))
            state = lists, place + 1, others - 1, links, none_yet * (1 - here)
            lists, place, others, links, none_yet = (each[going] for each in state)
        return out


def discounts(k: int) -> np.ndarray:
    return 1 / np.log2(np.arange(k) + 2)


def mean_over_places(worth: np.ndarray, above: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """A link's expected `worth`, which has a value for each of the first positions and is 0 after them."""
    sums, k = np.append(0, np.cumsum(worth)), len(worth)
    return (sums[np.minimum(above + tied + 1, k)] - sums[np.minimum(above, k)]) / (tied + 1)


def hits(above: np.ndarray, tied: np.ndarray, k: int) -> np.ndarray:
    """The chance that a link is in the top k."""
    return np.clip(k - above, 0, tied + 1) / (tied + 1)
