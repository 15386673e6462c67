"""The paired differences that test what Kunegis et al. observe about their curves.

A row holds a statistic of `method`'s curve, less the same of `other`'s if one is named. A method such as
`Laplacians-signed` is the mean of the rows of the kernels that it stands for.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from bench.evaluation.curves import Curves, Spans, with_intervals
from bench.kernels.spectra import Signs

PLAIN, PLAIN_NEIGHBOURS, EXPONENTIAL = "Reduction", "Reduction-neighbours", "Exponential"
Kinds = dict[str, tuple[str, str]]  # a kernel's family and variant, by its label
Statistic = Callable[[Curves, str, str], np.ndarray | None]  # of a method and a metric; None if its ks were not run


def spans(small_k: int, large_k: int, full_rank: int) -> Spans:
    """The two spans of a contrast share no k, or a best k in both would be subtracted from itself."""
    return {
        "middle": lambda k: small_k < k <= large_k and k != full_rank,
        "small or full": lambda k: k <= small_k or k == full_rank,
        "large": lambda k: k == large_k,
        "below large": lambda k: k < large_k,
        "full": lambda k: k == full_rank,
        "below full": lambda k: k < full_rank,
    }


def _gain(span: str, over: str) -> Statistic:
    def gain(curves: Curves, method: str, metric: str) -> np.ndarray | None:
        ours, theirs = (curves.best_within(method, metric, name) for name in (span, over))
        return None if ours is None or theirs is None else ours - theirs

    return gain


def _roughness(curves: Curves, method: str, metric: str, least_k: int = 1) -> np.ndarray:
    """The mean change from one k to the next. Each change keeps its measured sign, or noise could only add to it."""
    steps = np.diff(curves.curve(method, metric)[np.array(curves.ks[method]) >= least_k], axis=0)
    return (np.sign(steps[:, :1]) * steps).sum(axis=0) / max(len(steps), 1)


_STATISTICS: dict[str, Statistic] = {
    "best_k": Curves.best,
    "mean_over_k": lambda curves, *of: curves.curve(*of).mean(axis=0),
    "largest_k": lambda curves, *of: curves.curve(*of)[-1],
    "overfitting": lambda curves, *of: curves.curve(*of)[-1] - curves.best(*of),
    "middle_k_gain": _gain("middle", "small or full"),
    "large_k_gain": _gain("large", "below large"),
    "full_rank_gain": _gain("full", "below full"),
    "roughness": _roughness,
    "roughness_from_2": partial(_roughness, least_k=2),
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
            "largest_k": [PLAIN, EXPONENTIAL, *twins],
            "overfitting": ["", PLAIN],
            "roughness": ["", PLAIN],
            "roughness_from_2": ["", PLAIN],
        }
        for metric, (contrast, statistic) in itertools.product(curves.metrics, _STATISTICS.items()):
            if (ours := statistic(curves, method, metric)) is None:
                continue
            for other in others.get(contrast, [""]):
                if other in ("", *curves.methods) and other != method:
                    theirs = statistic(curves, other, metric) if other else np.zeros(1)
                    yield contrast, method, other, metric, ours - theirs
