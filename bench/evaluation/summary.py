"""From the ranks of test links to tidy tables of metrics, paired differences and breakdowns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bench.evaluation.intervals import interval, resampled_sums, wilson
from bench.evaluation.metrics import CUTOFFS, Evaluation, even_bins, hits
from bench.evaluation.ranks import Ranks

POPULARITY_BINS = 10
USER_GROUPS = 5
_GROUPED_BY = ("items", "friends")


def summarise(
    links: pd.DataFrame, methods: list[str], ranks: Ranks, evaluation: Evaluation, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """`links` has a row for each column of `ranks`: `repeat, user, item, owners, utility`, and the user's number of
    training `items` and of `friends`. Repeats are pooled."""
    utility = links["utility"].to_numpy()
    lists = links.groupby(["repeat", "user"]).ngroup().to_numpy()
    terms = evaluation.terms(ranks.above, ranks.tied, utility, lists)
    headline = list(terms)
    bins = even_bins(-links["owners"].to_numpy(), POPULARITY_BINS)
    rarest = (bins == bins.max()).astype(float)
    terms |= {f"rare_recall_at_{k}": (terms[f"recall_at_{k}"][0] * rarest, rarest) for k in CUTOFFS}
    compared = list(terms)
    groups = {}
    for by in _GROUPED_BY:
        sizes = links[by].to_numpy()
        numbers = even_bins(sizes, USER_GROUPS)
        for number in range(numbers.max() + 1):
            inside = numbers == number
            terms[f"{by} {number}"] = terms["r_population"][0] * inside, utility * inside
            span = {"by": by, "least": sizes[inside].min(), "most": sizes[inside].max(), "links": inside.sum()}
            groups[f"{by} {number}"] = span | {"metric": "r_population"}

    stacked = np.concatenate([np.vstack(pair) for pair in terms.values()])  # each metric's gains, then its weights
    sums = np.vstack([stacked.sum(axis=1), resampled_sums(stacked, links["user"].to_numpy(), rng)])
    sums = sums.reshape(len(sums), len(terms), len(methods) + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimates = {name: _Estimate(sums[:, i, :-1] / sums[:, i, -1:]) for i, name in enumerate(terms)}
        differences = [estimates[name].paired(methods, name) for name in compared]
    metrics = [estimates[name].table(method=methods, k=pd.NA, metric=name) for name in headline]
    return {
        "metrics": pd.concat(metrics).sort_index(kind="stable").reset_index(drop=True),
        "differences": pd.concat(differences, ignore_index=True),
        "recall_bins": _recall_bins(links.assign(bin=bins + 1), methods, ranks),
        "user_groups": pd.concat(
            [estimates[name].table(method=methods, **span) for name, span in groups.items()], ignore_index=True
        ),
    }


@dataclass(frozen=True)
class _Estimate:
    values: np.ndarray  # the measured row, then a row for each resample

    def table(self, **labels: object) -> pd.DataFrame:
        low, high = interval(self.values[1:])
        return pd.DataFrame({**labels, "value": self.values[0], "ci_low": low, "ci_high": high})

    def paired(self, methods: list[str], metric: str) -> pd.DataFrame:
        """`method` less, and over, `other`, once for each pair."""
        first, second = np.triu_indices(len(methods), 1)
        ours, theirs, names = self.values[:, first], self.values[:, second], np.array(methods)
        table = _Estimate(ours - theirs).table(method=names[first], other=names[second], metric=metric)
        low, high = interval((ours / theirs)[1:])
        return table.assign(ratio=ours[0] / theirs[0], ratio_low=low, ratio_high=high)


def _recall_bins(links: pd.DataFrame, methods: list[str], ranks: Ranks) -> pd.DataFrame:
    bins = links.groupby("bin", as_index=False).agg(
        items=("item", "nunique"), most_owners=("owners", "max"), least_owners=("owners", "min"), links=("item", "size")
    )
    tables = []
    for method, above, tied in zip(methods, ranks.above, ranks.tied, strict=True):
        for top in CUTOFFS:
            found = np.bincount(links["bin"] - 1, hits(above, tied, top))
            low, high = wilson(found, bins["links"].to_numpy())
            measured = {"hits": found, "recall": found / bins["links"], "ci_low": low, "ci_high": high}
            tables.append(pd.DataFrame({"method": method, "top": top, **bins, **measured}))
    return pd.concat(tables, ignore_index=True)
