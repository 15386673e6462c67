"""Routes from a user's items to similar items."""

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.common import by_item
from bench.methods.learned.family import Found, Nomination, Steps
from bench.numerics.products import inverse, powered, row_sums, scaled, stochastic
from bench.numerics.shortlist import paths
from bench.numerics.sparse_rows import products_at, sparse_product
from bench.numerics.strongest import strongest_products

_IN_THE_PRIOR = {"item cosines, cubed": 0.3, "damped item cosines": 0.7, "RP3β": 0.7}


class ThroughItems:
    def __init__(self, graph: Graph) -> None:
        self.owned, self.history, owners = graph.owned, np.diff(graph.owned.indptr), np.maximum(graph.owners, 1.0)

        def nearest(size: int, damping: float, rows: np.ndarray, columns: np.ndarray) -> sp.csr_array:
            """Common owners, each counted as `history^-damping`, over `rows[i] · columns[j]`."""
            weighted, items = scaled(graph.owned, rows=inverse(self.history**damping)), np.arange(graph.n_items)
            return strongest_products(by_item(graph), weighted, size, items, (rows, columns, 0.0), ties=False)

        norms = np.sqrt(by_item(graph) @ inverse(np.sqrt(self.history)) + 1)
        self.cosines, damped = nearest(100, 0, np.sqrt(owners), np.sqrt(owners)), nearest(50, 0.5, norms, norms)
        self.similar = {
            "item cosines": self.cosines,
            "item cosines, cubed": powered(self.cosines, 3),
            "item cosines, reversed": self.cosines.T.tocsr(),
            "damped item cosines": damped,
            "damped item cosines, cubed": powered(damped, 3),
            "RP3β": nearest(200, 0.7, owners**0.7, owners**0.3),
        }
        self.popularity, self.company = np.log1p(graph.owners), np.log(row_sums(self.cosines) + 0.1)
        self.closest = self.cosines.copy().max(axis=1).toarray()
        self.owners_history = stochastic(by_item(graph)) @ np.log1p(self.history)
        self.roots = np.sqrt(owners)
        # A score means more for an item that gets little from everyone else.
        received = [np.log(graph.owners @ each + 1e-3) for each in self.similar.values()]
        beside = stochastic(self.cosines) @ self.popularity
        self.about_items = [self.company, self.closest, self.owners_history, beside, *received]

    def nominations(self, users: np.ndarray) -> list[Nomination]:
        own = self.owned[users]
        return [(weight, sparse_product(own, self.similar[name])) for name, weight in _IN_THE_PRIOR.items()]

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        own = self.owned[users]
        routes = {name: products_at(own, similar, items) for name, similar in self.similar.items()}
        return Found(routes, steps=[self._steps(own, items)])

    def _steps(self, own: sp.csr_array, items: np.ndarray) -> Steps:
        places, links, entries = paths(own, self.cosines, items)
        cosines, starts, ends = self.cosines.data[entries], own.indices[links], self.cosines.indices[entries]
        support = np.bincount(links, cosines, own.nnz)  # how much of the shortlist each own item leads to
        features = [
            cosines,
            np.log(cosines),
            cosines / self.closest[starts],
            cosines * self.roots[starts] * self.roots[ends] < 1.5,  # one common owner, which may be chance
            np.log(support[links]),
            np.log1p(np.diff(own.indptr))[places // items.shape[1]],
            self.popularity[ends],
            *(about[starts] for about in (self.popularity, self.company, self.owners_history)),
        ]
        one_each = np.ones(len(places), np.float32), places, np.arange(len(places) + 1, dtype=np.int32)
        return Steps(np.stack(features, axis=-1, dtype=np.float32), sp.csc_array(one_each, (items.size, len(places))))
