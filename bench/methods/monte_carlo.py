"""The absorbing walk by simulation, which §7 of Singh et al. proposes for more than a million users."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from bench.data.graph import Graph
from bench.methods.absorbing import MOST_HOPS
from bench.methods.id_order import in_id_order
from bench.methods.transitions import Transitions
from bench.numerics.products import inverse
from bench.numerics.simulation import Simulation
from bench.schema import require_set, schema, tuned
from bench.scoring import Model
from bench.seeds import derive_seed


@schema
class MonteCarlo(Transitions):
    """The share of `walks` simulated walks that ends at each item. It nears Absorbing-`hops` as `1 / √walks`.

    >>> from bench import make_graph
    >>> graph = make_graph([[1, 0, 0], [0, 1, 0], [0, 0, 1]], social=[[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    >>> MonteCarlo(alpha=0.5, beta=0, hops=2, walks=10**6).fit(graph).score([0]).round(2)
    array([[0.64, 0.29, 0.07]])
    """

    alpha: Annotated[float, Field(ge=0, lt=1)] | None = tuned(0.2, 0.4, 0.6, 0.8, 0.9)
    hops: Annotated[int, Field(ge=1, le=MOST_HOPS)] = 3
    walks: Annotated[int, Field(ge=1, le=10**8)] = 1000

    @property
    def label(self) -> str:
        return f"MonteCarlo-{self.hops}"

    def fit(self, graph: Graph) -> Model:
        require_set(self)
        ordered, restore = in_id_order(graph)
        return restore(SimulatedWalk(self, Simulation(self.chain(ordered)), ordered.users))


@dataclass(frozen=True)
class SimulatedWalk:
    method: MonteCarlo
    simulate: Simulation
    ids: pd.Index

    def score(self, users: np.ndarray) -> np.ndarray:
        method = self.method
        assert method.alpha is not None
        seeds = pd.util.hash_array(self.ids[users].to_numpy()) + np.uint64(derive_seed(method.seed, "walks"))
        shares = self.simulate(users, seeds, method.alpha, method.hops, method.walks)
        return shares * inverse(shares.sum(axis=1))[:, None]
