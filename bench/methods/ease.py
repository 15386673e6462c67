"""EASE, the embarrassingly shallow autoencoder."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveFloat

from bench.data.graph import Graph
from bench.methods.common import by_item
from bench.methods.linear import Capped, Linear
from bench.methods.models import ItemWeights, Through, UserWeights
from bench.numerics.gram import gram_inverse, inverse_bytes, most_owned, quadratic_forms, regression_weights
from bench.numerics.products import dense_sparse, inverse, scaled, sparse_dense
from bench.schema import require_set, schema, tuned, unset


@schema
class Ease(Linear):
    """Ridge regression of each item on all the others.

        score = X (I - P / diag P),  P = (XᵀX + ridge · I)⁻¹

    X is the binary users × items matrix. Scores of items that the user already owns mean nothing.

    >>> from bench import make_graph
    >>> graph = make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1], [1, 1, 0]])
    >>> Ease(ridge=1).fit(graph).score([0])[:, 1:].round(2)
    array([[ 0.5 , -0.17]])

    Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", WWW 2019.
    """

    ridge: PositiveFloat | None = tuned(1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, costly=True)

    @property
    def label(self) -> str:
        return "EASE"

    def side(self, graph: Graph) -> int:
        return min(graph.n_users, int(np.count_nonzero(graph.owners > 1)))

    def exact_bytes(self, graph: Graph) -> float:
        return 2.3 * inverse_bytes(self.side(graph))  # a search holds its best model beside the next

    def seconds(self, graph: Graph, users: int) -> float:
        fits = 5 if unset(self) else 1
        return 0.0 if self.suited_to(graph)[1] else fits * self.side(graph) ** 3 / 4e11

    def fit(self, graph: Graph) -> ItemWeights | UserWeights | Through | Capped:
        require_set(self)
        ridge = self.ridge or 0.0
        if not self.is_exact(graph):
            return _capped(graph, ridge, most_owned(graph.owners, self.head))
        if self.side(graph) == graph.n_users:
            return _among_users(graph, ridge)
        if self.side(graph) < graph.n_items:
            return _among_shared_items(graph, ridge)
        return ItemWeights(graph.owned, regression_weights(gram_inverse(by_item(graph), ridge)))

    def fold_in(self, model: Any, graph: Graph, links: sp.csr_array, friends: sp.csr_array) -> np.ndarray:
        """`x P = (x - x Xᵀ K X) / ridge`, so a newcomer's scores mix those of the users who share items with them."""
        if isinstance(model, Capped | ItemWeights):
            return model.of_rows(links) if isinstance(model, Capped) else sparse_dense(links, model.weights)
        ridge, overlaps = self.ridge or 0, links @ by_item(graph)
        if isinstance(model, UserWeights):
            return dense_sparse(sparse_dense(overlaps, model.weights), model.by_item) / -ridge
        # `Through` leaves out what each user gives to their own private items.
        X, private, damping = _eliminated(graph, ridge)
        own = overlaps.toarray()[0] * inverse(damping * (1 - _k_diagonal(X, model.weights, damping, ridge)))
        return private @ own - replace(model, by_user=overlaps @ model.by_user).score(np.array([0])) / ridge


def _among_users(graph: Graph, ridge: float) -> UserWeights:
    """By Woodbury's identity, `X P = K X` for `K = (X Xᵀ + ridge · I)⁻¹`."""
    K = gram_inverse(graph.owned, ridge)
    diagonal = (1 - quadratic_forms(by_item(graph), K)) / ridge
    return UserWeights(K, scaled(by_item(graph), rows=-1 / diagonal))


def _among_shared_items(graph: Graph, ridge: float) -> Through:
    """Items with one owner, often most of a catalogue, can be eliminated exactly: they only weigh their owner down."""
    (X, private, damping), shared = _eliminated(graph, ridge), np.flatnonzero(graph.owners > 1)
    weights = ridge / damping
    P = gram_inverse(by_item(graph)[shared], ridge, weights)
    to_shared = sp.csr_array((-1 / P.diagonal(), (shared, range(len(shared)))), shape=(graph.n_items, len(shared)))
    to_private = private @ scaled(X, rows=weights * inverse(1 - _k_diagonal(X, P, damping, ridge)))
    return Through(scaled(X, rows=weights), P, to_shared + to_private)


def _eliminated(graph: Graph, ridge: float) -> tuple[sp.csr_array, sp.csr_array, np.ndarray]:
    """The shared items' columns, the owner of each private item, and each user's ridge plus their private items."""
    private = sp.diags_array(1.0 * (graph.owners == 1)) @ by_item(graph)
    return graph.owned[:, graph.owners > 1], private, ridge + private.sum(axis=0)


def _k_diagonal(X: sp.csr_array, P: np.ndarray, damping: np.ndarray, ridge: float) -> np.ndarray:
    return (1 - ridge / damping * quadratic_forms(X, P)) / damping


def _capped(graph: Graph, ridge: float, head: np.ndarray) -> Capped:
    P = gram_inverse(by_item(graph)[head], ridge)
    tail, scale = 1 / (graph.owners + ridge), np.ones(graph.n_items)
    tail[head], scale[head] = 0, 1 / (ridge * P.diagonal())
    return Capped.of(graph, head, P, tail, scale)
