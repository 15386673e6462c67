"""EASE, the embarrassingly shallow autoencoder."""

import numpy as np
from pydantic import PositiveFloat

from bench.data.graph import Graph
from bench.methods.linear import Capped, Linear
from bench.methods.models import ItemWeights, UserWeights
from bench.numerics.gram import gram, quadratic_forms, ridge_inverse
from bench.numerics.products import scaled
from bench.schema import require_set, schema, tuned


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

    ridge: PositiveFloat | None = tuned(1, 3, 10, 30, 100, 300, 1000, 5000)

    @property
    def label(self) -> str:
        return "EASE"

    def fit(self, graph: Graph) -> ItemWeights | UserWeights | Capped:
        require_set(self)
        X, ridge = graph.owned, self.ridge or 0.0
        if self.has_few_users(graph):  # by Woodbury's identity, X P = K X
            K = ridge_inverse(graph.shared("user products", lambda: gram(X)), ridge)
            by_item = X.T.tocsr()
            diagonal = (1 - quadratic_forms(by_item, K)) / ridge
            return UserWeights(K, scaled(by_item, rows=-1 / diagonal))
        head = self.solved_items(graph)
        P = ridge_inverse(graph.shared(("item products", len(head)), lambda: gram(X[:, head].T.tocsr())), ridge)
        if len(head) == graph.n_items:
            return ItemWeights(X, np.eye(len(P)) - P / P.diagonal())
        tail, scale = 1 / (graph.owners + ridge), np.ones(graph.n_items)
        tail[head], scale[head] = 0, 1 / (ridge * P.diagonal())
        return Capped.of(graph, head, P, tail, scale)
