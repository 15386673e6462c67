"""For methods that draw at random or round to single precision: work in the order of the ids, not of a file."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bench.data.graph import Graph
from bench.scoring import Scorer


def fit_in_id_order(fit: Callable[[Graph], Scorer], graph: Graph) -> Scorer:
    """Fit to the graph with its users and items sorted by id, and score in the graph's own numbering."""
    if graph.users.is_monotonic_increasing and graph.items.is_monotonic_increasing:
        return fit(graph)
    users, items = graph.users.argsort(), graph.items.argsort()
    links, social = graph.interactions[users][:, items], graph.social[users][:, users]
    ordered = Graph(graph.users[users], graph.items[items], links.sorted_indices(), social.sorted_indices(), graph.name)
    return _Renumbered(fit(ordered), users.argsort(), items.argsort())


@dataclass(frozen=True)
class _Renumbered:
    scorer: Scorer
    users: np.ndarray
    items: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer.score(self.users[users]).take(self.items, axis=1)
