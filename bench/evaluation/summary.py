"""From the ranks of test links to tidy tables of metrics, paired differences and breakdowns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bench.evaluation.intervals import by_user, interval, paired_p_values, resampled_sums, wilson
from bench.evaluation.metrics import ACCURACY, OF_LISTS, R_SCORES, Evaluation, HeldOut, at_each, hits

POPULARITY_BINS = 10
_LEAST_SHARE = 0.05  # a group of users with less of the test links joins its neighbour
_GROUPED_BY = ("items", "friends")


@dataclass(frozen=True)
class Tested:
    """One method on the test links of every repeat, one repeat after another."""

    above: np.ndarray
    tied: np.ndarray
    of_lists: dict[str, np.ndarray]  # novelty for each list, and coverage and Gini for each repeat


def summarise(
    links: pd.DataFrame, tested: dict[str, Tested], evaluation: Evaluation, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """`links` has a row for each test link: `list, user, item, owners, utility`, and the user's number of `items` to
    learn from and of `friends`. Repeats are pooled."""
    methods, warm = list(tested), links["items"].to_numpy() > 0
    bins = even_bins(-links["owners"].to_numpy(), POPULARITY_BINS)
    insides, groups = {f"warm_{evaluation.objective}": warm}, {}
    for by in _GROUPED_BY:
        sizes = links[by].to_numpy()
        numbers = doubling_groups(sizes)
        for number in np.unique(numbers):
            inside = insides[f"{by} {number}"] = numbers == number
            span = {"by": by, "least": sizes[inside].min(), "most": sizes[inside].max(), "links": inside.sum()}
            groups[f"{by} {number}"] = span | {"metric": evaluation.objective}

    names, totals = _totals(links, tested, evaluation, bins == bins.max(), insides)
    flat = totals.reshape(len(totals), -1)
    sums = np.vstack([flat.sum(axis=0), resampled_sums(flat, rng)]).reshape(-1, *totals.shape[1:])
    with np.errstate(all="ignore"):
        estimates = {name: Estimate(sums[:, i, :-1] / sums[:, i, -1:]) for i, name in enumerate(names)}
        differences = [
            estimates[name].paired(methods, name).assign(p_value=paired_p_values(totals[totals[:, i, -1] > 0, i, :-1]))
            for i, name in enumerate(names)
            if name not in groups
        ]
        by_group = [estimates[name].paired(methods, "").assign(**span) for name, span in groups.items()]
    for name in evaluation.names(("coverage", "gini")):  # resampling users would shrink these, so they get no interval
        means = [each.of_lists[name].mean() for each in tested.values()]
        estimates[name] = Estimate(np.array([means, [np.nan] * len(means)]))
    every = evaluation.names(R_SCORES + ACCURACY + OF_LISTS)
    if warm.any() and warm.mean() < 1 - _LEAST_SHARE:
        every.append(f"warm_{evaluation.objective}")
    metrics = [estimates[name].table(method=methods, k=pd.NA, metric=name) for name in every]
    return {
        "metrics": pd.concat(metrics).sort_index(kind="stable").reset_index(drop=True),
        "differences": pd.concat(differences, ignore_index=True),
        "group_differences": pd.concat(by_group, ignore_index=True),
        "recall_bins": _recall_bins(links.assign(bin=bins + 1), tested, evaluation.cutoffs),
        "user_groups": pd.concat(
            [estimates[name].table(method=methods, **span) for name, span in groups.items()], ignore_index=True
        ),
    }


def _totals(
    links: pd.DataFrame,
    tested: dict[str, Tested],
    evaluation: Evaluation,
    rare: np.ndarray,
    insides: dict[str, np.ndarray],
) -> tuple[list[str], np.ndarray]:
    """The measures' names, and users × measures × each method's gain and then the weight that they all share.

    The last measures are the objective among the links `insides` mark. Only one is held by list at a time.
    """
    held = HeldOut(links["list"].to_numpy(), links["utility"].to_numpy(), evaluation.half_life)
    firsts = np.unique(held.lists, return_index=True)[1]
    users = links["user"].to_numpy()[firsts]
    accuracy, novelty = evaluation.names(R_SCORES + ACCURACY), evaluation.names(("novelty",))
    names = [*accuracy, *novelty, *at_each("rare_recall", evaluation.cutoffs), *insides]

    def of_accuracy(name: str) -> np.ndarray:
        gains, weights = zip(*(held.terms(name, each.above, each.tied) for each in tested.values()), strict=True)
        return np.vstack([*gains, weights[0]])

    def by_list() -> Iterator[np.ndarray]:
        yield from map(of_accuracy, accuracy)
        for name in novelty:
            yield np.vstack([*(each.of_lists[name] for each in tested.values()), np.ones(len(firsts))])
        for k in evaluation.cutoffs:
            found = [*(hits(each.above, each.tied, k) for each in tested.values()), 1]
            yield np.vstack([held.summed(each * rare) for each in found])
        objective = of_accuracy(evaluation.objective)
        yield from (objective * inside[firsts] for inside in insides.values())

    totals = np.empty((len(np.unique(users)), len(names), len(tested) + 1))
    for place, terms in enumerate(by_list()):
        totals[:, place] = by_user(terms, users)
    return names, totals


def doubling_groups(sizes: np.ndarray) -> np.ndarray:
    """Number sizes into the groups 0, 1, 2 to 3, 4 to 7 and so on. A thin group joins its neighbour."""
    levels = np.frexp(sizes)[1]
    groups, current, filled = np.zeros(levels.max() + 1, int), 0, 0.0
    for level, share in enumerate(np.bincount(levels) / len(sizes)):
        groups[level], filled = current, filled + share
        if filled >= _LEAST_SHARE:
            current, filled = current + 1, 0.0
    return np.minimum(groups, current - 1)[levels]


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


@dataclass(frozen=True)
class Estimate:
    values: np.ndarray  # the measured row, then a row for each resample

    def table(self, **labels: Any) -> pd.DataFrame:
        low, high = interval(self.values[1:])
        return pd.DataFrame({**labels, "value": self.values[0], "ci_low": low, "ci_high": high})

    def paired(self, methods: list[str], metric: str) -> pd.DataFrame:
        """`method` less, and over, `other`, once for each pair."""
        first, second = np.triu_indices(len(methods), 1)
        ours, theirs, names = self.values[:, first], self.values[:, second], np.array(methods)
        table = Estimate(ours - theirs).table(method=names[first], other=names[second], metric=metric)
        low, high = interval((ours / theirs)[1:])
        return table.assign(ratio=ours[0] / theirs[0], ratio_low=low, ratio_high=high)


def _recall_bins(links: pd.DataFrame, tested: dict[str, Tested], cutoffs: tuple[int, ...]) -> pd.DataFrame:
    bins = links.groupby("bin", as_index=False).agg(
        items=("item", "nunique"), most_owners=("owners", "max"), least_owners=("owners", "min"), links=("item", "size")
    )
    tables = []
    for method, each in tested.items():
        for top in cutoffs:
            found = np.bincount(links["bin"] - 1, hits(each.above, each.tied, top))
            low, high = wilson(found, bins["links"].to_numpy())
            measured = {"hits": found, "recall": found / bins["links"], "ci_low": low, "ci_high": high}
            tables.append(pd.DataFrame({"method": method, "top": top, **bins, **measured}))
    return pd.concat(tables, ignore_index=True)
