"""Ridge regression of each row on all the others, over users when they are few and over popular items otherwise."""

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.common import by_item
from bench.methods.learned.family import Found, Nomination, Nominator
from bench.numerics.gram import (
    gram_inverse,
    most_owned,
    precision_for,
    quadratic_forms,
    regression_weights,
    ridge_inverse,
)
from bench.numerics.products import dense_sparse, sparse_dense, sparse_sparse

STRENGTHS = 0.5, 4.0  # long histories want the first and short ones the second; the blend learns which
EASE_RIDGES = 50.0, 500.0
ITEM_STRENGTHS = 0.5, 4.0, 30.0
MOST_ITEMS = 4000


class UserRidge:
    """Rebuilds a user's profile from the others', and gives their items the same weights. EASE is a second opinion."""

    def __init__(self, graph: Graph, profiles: sp.csr_array, best: Nominator) -> None:
        self.by_item, self.best = by_item(graph), best
        self.models: dict[str, tuple[np.ndarray, float | np.ndarray]] = {}  # weights of users, and factors of items
        self.about_items = []
        for ridge in EASE_RIDGES:
            K = gram_inverse(graph.owned, ridge)
            leverages = quadratic_forms(self.by_item, K)
            self.models[f"EASE at {ridge:g}"] = K, ridge / (leverages - 1)
            self.about_items.append(np.log((leverages + 1e-3) / (graph.owners + 1)))
        for ridge in STRENGTHS:
            weights = regression_weights(gram_inverse(profiles, ridge))
            self.models[f"profile ridge at {ridge:g}"] = np.ascontiguousarray(weights.T), 1.0
        totals = self.by_item @ weights.sum(axis=1)
        self.about_items += _record(quadratic_forms(self.by_item, weights), totals, graph.owners)

    def scores(self, users: np.ndarray) -> dict[str, np.ndarray]:
        return {name: dense_sparse(K[users], self.by_item) * factors for name, (K, factors) in self.models.items()}

    def nominations(self, users: np.ndarray) -> list[Nomination]:
        return [(0.75, self.best(users, scores)) for scores in self.scores(users).values()]

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        return Found({name: np.take_along_axis(scores, items, 1) for name, scores in self.scores(users).items()})


class ItemRidge:
    """EASE among the most-owned items, with a ridge that grows with popularity."""

    def __init__(self, graph: Graph, best: Nominator) -> None:
        self.head = most_owned(graph.owners, MOST_ITEMS)
        self.best = best.among(self.head)
        self.owned, rows, owners = graph.owned[:, self.head], by_item(graph)[self.head], graph.owners[self.head]
        overlaps, precision = sparse_sparse(rows, self.owned), precision_for(len(self.head))
        ridges = {f"EASE at {each:g}": each * (20 + 0.05 * owners) for each in ITEM_STRENGTHS}
        self.weights = {
            name: regression_weights(ridge_inverse(overlaps.astype(precision), ridge)) for name, ridge in ridges.items()
        }
        middle, sums = self.weights["EASE at 4"], np.zeros((3, graph.n_items))
        sums[:, self.head] = np.multiply(overlaps, middle, out=overlaps).sum(axis=0), owners @ middle, owners > 0
        self.about_items = [*_record(sums[0], sums[1], graph.owners), sums[2]]
        self.place = np.full(graph.n_items, len(self.head))  # the others all read a last column of zeros
        self.place[self.head] = np.arange(len(self.head))
        self.weight = len(self.head) and owners.sum() / graph.owned.nnz  # the share of links that it covers

    def nominations(self, users: np.ndarray) -> list[Nomination]:
        scores = (sparse_dense(self.owned[users], weights) for weights in list(self.weights.values())[:2])
        return [(self.weight, self.best(users, each)) for each in scores]

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        scores = {name: sparse_dense(self.owned[users], weights) for name, weights in self.weights.items()}
        places = self.place[items]
        return Found({name: np.take_along_axis(np.pad(s, ((0, 0), (0, 1))), places, 1) for name, s in scores.items()})


def _record(among_owners: np.ndarray, among_all: np.ndarray, owners: np.ndarray) -> list[np.ndarray]:
    """How well the model predicts each item: the item's mean score among its owners, and its total over all users."""
    return [np.log(among_owners.clip(0) / (owners + 1) + 0.003), np.log(among_all.clip(0) + 0.1)]
