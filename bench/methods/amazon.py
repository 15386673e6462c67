"""Item-to-item cosine."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.common import Remembering
from bench.numerics.products import inverse, scaled, stochastic
from bench.numerics.two_step import TwoStep
from bench.schema import schema


@schema
class Amazon(Remembering):
    """Recommend the items whose owners are most like those of the user's own.

        score(u, g) = the mean of cos(g', g) over the items g' that u owns

    `combine="max"` takes the maximum instead (Singh's footnote 1), and `counts` weighs the cosines by counts.

    >>> from bench import make_graph
    >>> Amazon().fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).round(2)
    array([[1. , 0.5, 0. ]])

    Linden, Smith and York, "Amazon.com Recommendations", IEEE Internet Computing 2003, as in §4 of Singh et al.
    """

    combine: Literal["mean", "max"] = "mean"
    counts: bool = False

    def fit(self, graph: Graph) -> ItemCosines:
        links = graph.ownership(self.counts)
        squares = np.bincount(links.indices, links.data**2, graph.n_items) if self.counts else graph.owners
        unit = scaled(links, columns=inverse(np.sqrt(squares)))
        return ItemCosines(graph.owned, TwoStep(unit, unit), self.combine)


@dataclass(frozen=True)
class ItemCosines:
    owned: sp.csr_array
    cosines: TwoStep
    combine: str

    def score(self, users: np.ndarray) -> np.ndarray:
        owned = self.owned[users]
        return self.cosines.after(stochastic(owned)) if self.combine == "mean" else self.cosines.largest_after(owned)
