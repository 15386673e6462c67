"""Item-to-item cosine (Linden, Smith and York, 2003), as in §4 of Singh et al."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.numerics.products import inverse, scaled, sparse_sparse
from bench.numerics.two_step import TwoStep, running_maximum
from bench.schema import schema
from bench.scoring import TILE_CELLS


@schema
class Amazon:
    """`score(u, g)` is the mean, or the maximum (footnote 1), of `cos(g', g)` over the items g' that u owns."""

    combine: Literal["mean", "max"] = "mean"
    counts: bool = False

    def fit(self, graph: Graph) -> "ItemCosines":
        def cosines() -> TwoStep:
            links = graph.ownership(self.counts)
            squares = np.bincount(links.indices, links.data**2, graph.n_items) if self.counts else graph.owners
            unit = scaled(links, columns=inverse(np.sqrt(squares)))
            return TwoStep(unit, unit)

        return ItemCosines(graph.owned, graph.shared(("item cosines", self.counts), cosines), self.combine)


@dataclass(frozen=True)
class ItemCosines:
    owned: sp.csr_array
    cosines: TwoStep
    combine: str

    def score(self, users: np.ndarray) -> np.ndarray:
        owned = self.owned[users]
        if self.combine == "mean":
            return self.cosines.after(scaled(owned, rows=inverse(np.diff(owned.indptr))))
        best, owners = np.zeros(owned.shape), owned.T.tocsr()
        items, size = np.unique(owned.indices), max(8, TILE_CELLS // owned.shape[1])
        for start in range(0, len(items), size):
            some = items[start : start + size]
            running_maximum(owners[some].T.tocsr(), sparse_sparse(self.cosines.back[some], self.cosines.forth), best)
        return best
