"""What EASE and PureSVD share: the choice of the smaller side, and the cap on large data."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.numerics.gram import most_owned
from bench.numerics.products import dense_sparse, sparse_dense, sparse_sparse
from bench.schema import schema


@schema
class Linear:
    """Exact if users or items number at most `exact_up_to`. Else only the `head` most-owned items are solved for."""

    exact_up_to: PositiveInt = 3000
    head: PositiveInt = 1000

    def has_few_users(self, graph: Graph) -> bool:
        return graph.n_users <= min(graph.n_items, self.exact_up_to)

    def solved_items(self, graph: Graph) -> np.ndarray:
        return np.arange(graph.n_items) if graph.n_items <= self.exact_up_to else most_owned(graph.owners, self.head)


@dataclass(frozen=True)
class Capped:
    """`S XᵀX`, scaled by item, where S stands in for `X (XᵀX + λI)⁻¹`.

    An item of the tail is solved for as if it were uncorrelated with the others, and the head then takes what is left:
    one Gauss-Seidel sweep towards the exact solution.
    """

    owned: sp.csr_array
    by_item: sp.csr_array
    head: np.ndarray
    head_inverse: np.ndarray
    tail_inverse: np.ndarray  # for each item; 0 in the head
    to_head: sp.csr_array  # the head's columns of XᵀX
    scale: np.ndarray

    @staticmethod
    def of(graph: Graph, head: np.ndarray, inverse: np.ndarray, tail: np.ndarray, scale: np.ndarray) -> "Capped":
        by_item = graph.shared("by item", lambda: graph.owned.T.tocsr())
        to_head = graph.shared(("to head", len(head)), lambda: by_item @ graph.owned[:, head])
        return Capped(graph.owned, by_item, head, inverse, tail, to_head, scale)

    def score(self, users: np.ndarray) -> np.ndarray:
        rows = self.owned[users]
        tail = rows @ sp.diags_array(self.tail_inverse)
        scores = sparse_sparse(tail @ self.by_item, self.owned)
        solved = sparse_dense(rows[:, self.head] - tail @ self.to_head, self.head_inverse)
        scores += dense_sparse(solved, self.to_head)
        scores *= self.scale
        return scores
