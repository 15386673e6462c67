"""The most-owned items, for everyone."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.common import Remembering
from bench.numerics.tiles import Sparse
from bench.schema import schema


@schema
class Popularity(Remembering):
    """An item's score is its number of owners.

    >>> from bench import make_graph
    >>> Popularity().fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])
    array([[2., 2., 1.]])
    """

    def fit(self, graph: Graph) -> SameForAll:
        return SameForAll(graph.owners.astype(np.float64)[None])


@dataclass(frozen=True)
class SameForAll:
    scores: np.ndarray  # one row

    def score(self, users: np.ndarray) -> np.ndarray:
        return np.tile(self.scores, (len(users), 1))

    def sparse(self, users: np.ndarray) -> Sparse:
        nothing = sp.csr_array((len(users), 1)), sp.csr_array(self.scores.shape)
        return Sparse(*nothing, self.scores, np.ones((len(users), 1)))
