"""What each family of routes gives: items for the shortlist, and then evidence on those that made it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import scaled
from bench.numerics.sparse_rows import sparse_product
from bench.numerics.strongest import strongest_of_dense

Nomination = tuple[float, sp.csr_array]  # a weight in the prior, and users × items scores


@dataclass(frozen=True)
class Nominator:
    """Cuts dense scores down to the unowned items that are worth most."""

    owned: sp.csr_array
    worth: np.ndarray
    size: int
    to_items: sp.csr_array | None = None  # where the scores have a column for only some items

    @cached_property
    def _per_worth(self) -> np.ndarray:
        return 1 / self.worth

    def among(self, items: np.ndarray) -> Nominator:
        to_items = sp.eye_array(len(self.worth), format="csr")[items]
        return Nominator(self.owned[:, items], self.worth[items], self.size, to_items)

    def __call__(self, users: np.ndarray, scores: np.ndarray) -> sp.csr_array:
        scores *= self.worth.astype(scores.dtype)
        scores[self.owned[users].nonzero()] = 0
        best = scaled(strongest_of_dense(scores, self.size), columns=self._per_worth)
        return best if self.to_items is None else sparse_product(best, self.to_items)


@dataclass(frozen=True)
class Steps:
    """Transitions that a walker can take from some users."""

    features: np.ndarray  # steps × features
    arrivals: sp.csc_array  # (users · places) × steps: 1 where a step leads to the item in a place


@dataclass(frozen=True)
class Found:
    routes: dict[str, np.ndarray]  # each users × places
    about_users: list[np.ndarray] = field(default_factory=list)
    steps: list[Steps] = field(default_factory=list)


class Family(Protocol):
    about_items: list[np.ndarray]

    def nominations(self, users: np.ndarray) -> list[Nomination]: ...

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        """`items` is users × places, with -1 in an empty place."""
        ...
