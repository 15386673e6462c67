"""What EASE and PureSVD share: they are exact wherever memory allows, and say so where they are not."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.memory import available_memory
from bench.methods.common import by_item
from bench.numerics.products import dense_sparse, sparse_dense, sparse_sparse
from bench.schema import schema
from bench.scoring import label_of


@schema
class Linear:
    """Past `exact_up_to` rows on the smaller side, only the `head` most-owned items are solved for.

    Left unset, the limit is what memory allows.
    """

    exact_up_to: PositiveInt | None = None
    head: PositiveInt = 1000

    def side(self, graph: Graph) -> int:
        return min(graph.n_users, graph.n_items)

    def exact_bytes(self, graph: Graph) -> float:
        raise NotImplementedError

    def suited_to(self, graph: Graph) -> tuple[Self, str]:
        """This method with its limit decided, and what its label must then admit."""
        side = self.side(graph)
        fits = side <= self.head or self.exact_bytes(graph) <= available_memory()
        limit = self.exact_up_to or (max(side, 1) if fits else self.head)
        return replace(self, exact_up_to=limit), "approximate" * (side > limit)

    def is_exact(self, graph: Graph) -> bool:
        approximate = self.suited_to(graph)[1]
        if approximate and not self.exact_up_to:  # fitted directly, where no label can say it
            needed = f"{self.exact_bytes(graph) / 1e9:.3g} GB"
            warnings.warn(f"{label_of(self)} is approximate: the exact solution needs {needed}", stacklevel=3)
        return not approximate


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
    def of(graph: Graph, head: np.ndarray, inverse: np.ndarray, tail: np.ndarray, scale: np.ndarray) -> Capped:
        to_head = graph.shared(("to head", len(head)), lambda: by_item(graph) @ graph.owned[:, head])
        return Capped(graph.owned, by_item(graph), head, inverse, tail, to_head, scale)

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.of_rows(self.owned[users])

    def of_rows(self, rows: sp.csr_array) -> np.ndarray:
        tail = rows @ sp.diags_array(self.tail_inverse)
        scores = sparse_sparse(tail @ self.by_item, self.owned)
        solved = sparse_dense(rows[:, self.head] - tail @ self.to_head, self.head_inverse)
        scores += dense_sparse(solved, self.to_head)
        scores *= self.scale
        return scores
