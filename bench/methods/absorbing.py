"""The biased absorbing random walk."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.methods.common import reused
from bench.methods.models import Series
from bench.methods.transitions import Transitions
from bench.numerics.products import normalise_rows
from bench.schema import require_set, schema, tuned

MOST_HOPS = 10_000


@schema
class Absorbing(Transitions):
    """From a user, step to a friend with chance α, or stop at one of the current user's items.

        score = (1 - α) Σ αᵏ UᵏG,  k = 0 … hops

    `Transitions` builds U and G, and holds `beta`. A `tolerance` replaces `hops` with as many as that error needs.

    >>> from bench import make_graph
    >>> graph = make_graph([[1, 0, 0], [0, 1, 0], [0, 0, 1]], social=[[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> Absorbing(alpha=0.5, beta=0, hops=2).fit(graph).score([0]).round(2)
    array([[0.64, 0.29, 0.07]])

    Singh, Gunawardana, Meek and Surendran, "Recommendations using Absorbing Random Walks", NESCAI 2007, §3.
    """

    alpha: Annotated[float, Field(ge=0, lt=1)] | None = tuned(
        0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99
    )
    hops: Annotated[int, Field(ge=1, le=MOST_HOPS)] = 3
    tolerance: Annotated[float, Field(gt=0, lt=1)] | None = None

    tuned_by_alternating: ClassVar[bool] = True

    @property
    def label(self) -> str:
        return f"Absorbing-{'∞' if self.tolerance else self.hops}"

    def hop_weights(self) -> np.ndarray:
        """The chance of being absorbed after exactly k hops."""
        assert self.alpha is not None
        hops = self.hops
        if self.tolerance:  # Property 3: the error is at most α^(hops + 1)
            hops = math.ceil(math.log(self.tolerance) / math.log(self.alpha)) - 1 if self.alpha else 0
            if hops > MOST_HOPS:
                raise BenchError(f"alpha={self.alpha} needs {hops:,} hops, over {MOST_HOPS:,}; raise the tolerance")
        return (1 - self.alpha) * self.alpha ** np.arange(hops + 1)

    def fit(self, graph: Graph) -> Walk:
        require_set(self)
        return Walk(reused(graph, "chain", self, "alpha hops tolerance", lambda: self.chain(graph)), self.hop_weights())


@dataclass(frozen=True)
class Walk(Series):
    def score(self, users: np.ndarray) -> np.ndarray:
        """Probabilities. Mass that is lost at users with no items, or is still walking, is renormalised away."""
        return normalise_rows(super().score(users))

    tiles = staticmethod(Series.tiles)  # not renormalised, which changes no ranking
