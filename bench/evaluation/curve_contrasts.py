"""The paired differences that test what Kunegis et al. observe about their curves.

A row holds a statistic of `method`'s curve, less the same of `other`'s if one is named. A method such as
`Laplacians-signed` is the mean of the rows of the kernels that it stands for.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import get_args

import numpy as np
import pandas as pd

from bench.evaluation.curves import Curves, with_intervals
from bench.kernels.spectra import Signs

PLAIN, PLAIN_NEIGHBOURS, CHANCE = "Reduction", "Reduction-neighbours", "Mean"
Kinds = dict[str, tuple[str, str]]  # a kernel's family and variant, by its label


def _roughness(curves: Curves, method: str, metric: str) -> np.ndarray:
    """The mean change from one k to the next. Each change keeps its measured sign, or noise could only add to it."""
    steps = np.diff(curves.curve(method, metric), axis=0)
    return (np.sign(steps[:, :1]) * steps).sum(axis=0) / max(len(steps), 1)


_STATISTICS: dict[str, Callable[[Curves, str, str], np.ndarray]] = {
    "best_k": Curves.best,
    "mean_over_k": lambda curves, *of: curves.curve(*of).mean(axis=0),
    "largest_k": lambda curves, *of: curves.curve(*of)[-1],
    "overfitting": lambda curves, *of: curves.curve(*of)[-1] - curves.best(*of),
    "middle_k_gain": lambda curves, *of: curves.best(*of) - curves.best_extreme(*of),
    "roughness": _roughness,
}


def contrasts_table(curves: Curves, kinds: Kinds) -> pd.DataFrame:
    members: dict[tuple[str, str, str, str], list[np.ndarray]] = defaultdict(list)
    pooled = {label: f"Laplacians-{signs}" for label, (_, signs) in kinds.items() if signs in get_args(Signs)}
    for contrast, method, other, metric, estimate in _contrasts(curves, kinds):
        members[contrast, method, other, metric].append(estimate)
        if method in pooled:
            members[contrast, pooled[method], pooled.get(other, other), metric].append(estimate)
    rows = [(*key, np.mean(estimates, axis=0)) for key, estimates in members.items()]
    table = with_intervals(rows, ["contrast", "method", "other", "metric"])
    return table.sort_values("contrast", kind="stable", ignore_index=True)


def _contrasts(curves: Curves, kinds: Kinds) -> Iterator[tuple[str, str, str, str, np.ndarray]]:
    baselines = [method for method in curves.methods if curves.ks[method] == [None]]
    for method in (method for method in curves.methods if method not in baselines):
        family, variant = kinds[method]
        twins = [
            label for label, kind in kinds.items() if variant == "signed" and label != method and kind[0] == family
        ]
        others = {
            "best_k": [*baselines, PLAIN, *twins],
            "mean_over_k": twins,
            "largest_k": [PLAIN],
            "overfitting": ["", PLAIN],
            "middle_k_gain": [""],
            "roughness": ["", PLAIN],
        }
        for metric in curves.metrics:
            for contrast, statistic in _STATISTICS.items():
                ours = statistic(curves, method, metric)
                for other in others[contrast]:
                    if other in ("", *curves.methods) and other != method:
                        theirs = statistic(curves, other, metric) if other else 0.0
                        yield contrast, method, other, metric, ours - theirs
            if metric.startswith("ndcg"):
                yield "ranking_over_rating", method, "", metric, _ranking_over_rating(curves, method, metric)


def _ranking_over_rating(curves: Curves, method: str, metric: str) -> np.ndarray:
    """The share of the way from the global mean's nDCG to 1, less the share of the way from its RMSE to 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ranking_left = (1 - curves.best(method, metric)) / (1 - curves.best(CHANCE, metric))
        return curves.best(method, "rmse") / curves.best(CHANCE, "rmse") - ranking_left
