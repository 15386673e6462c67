"""An absorbing Markov chain: steps between nodes, and the items at which a node ends a walk."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import longest_first


@dataclass(frozen=True, eq=False)
class Ends:
    """G, nodes × items. It has a class of its own so that chains with other steps share its transpose."""

    by_node: sp.csr_array

    @cached_property
    def by_item(self) -> sp.csr_array:
        return self.by_node.T.tocsr()

    @cached_property
    def by_length(self) -> tuple[np.ndarray, sp.csr_array]:
        """The nodes with most items first, and their rows."""
        order = longest_first(self.by_node)
        return order.astype(np.uint32), self.by_node[order]


@dataclass(frozen=True, eq=False)
class Chain:
    """U and G. U is `steps`, except that a node marked in `jumps` steps to every other node alike."""

    steps: sp.csr_array
    ends: Ends
    jumps: np.ndarray
    copied: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # the users that the last nodes are copies of
    kin: object = None  # chains with the same one differ only in the chances of their steps

    @property
    def absorption(self) -> sp.csr_array:
        return self.ends.by_node

    @property
    def owners(self) -> sp.csr_array:
        return self.ends.by_item

    @cached_property
    def arrivals(self) -> sp.csr_array:
        return self.steps.T.tocsr()

    @property
    def jump_share(self) -> float:
        return 1 / max(len(self.jumps) - 1, 1)

    def people(self, rows: np.ndarray) -> np.ndarray:
        """The user behind each row."""
        originals = len(self.jumps) - len(self.copied)
        return np.where(rows < originals, rows, np.append(self.copied, 0)[np.maximum(rows - originals, -1)])

    def step(self, visits: np.ndarray) -> np.ndarray:
        """`visits @ U`, for one dense row."""
        jumping = visits * self.jumps * self.jump_share
        return visits @ self.steps + (jumping.sum() - jumping)

    def from_everyone(self, depth: int) -> np.ndarray:
        """Row k is the column sums of `UᵏG`."""
        visits, terms = np.ones(len(self.jumps)), np.empty((depth, self.absorption.shape[1]))
        for hop in range(depth):
            terms[hop], visits = visits @ self.absorption, self.step(visits)
        return terms

    def absorbed(self, coefficients: np.ndarray) -> np.ndarray:
        """The row sums of `Σ cₖ UᵏG`."""
        reach = self.absorption @ np.ones(self.absorption.shape[1])
        total = np.zeros(len(reach))
        for coefficient in coefficients:
            total += coefficient * reach
            reach = self.steps @ reach + self.jumps * (reach.sum() - reach) * self.jump_share
        return total
