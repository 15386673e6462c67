"""Metrics of the lists themselves: how much of the catalogue they show, how evenly, and how obscure it is."""

import numpy as np

from bench.data.graph import Graph
from bench.evaluation.metrics import parsed


def of_lists(metric: str, items: np.ndarray, fitted: Graph) -> np.ndarray | float:
    """Novelty for each user, or one figure for all the lists. `items` is users × places, with -1 in an empty place."""
    name, k = parsed(metric)
    top, listed = items[:, :k], items[:, :k] >= 0
    if name == "novelty":
        bits = np.log2(fitted.n_users / np.maximum(fitted.owners, 1))
        return (bits[top] * listed).sum(axis=1) / listed.sum(axis=1)
    shown, n = np.sort(np.bincount(top[listed], minlength=fitted.n_items)), fitted.n_items
    if name == "coverage":
        return float(np.mean(shown > 0))
    return float((2 * np.arange(1, n + 1) - n - 1) @ shown / (n * shown.sum()))
