"""A control for Cosine-N."""

import numpy as np
import scipy.sparse as sp
from pydantic import NonNegativeInt, PositiveInt

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.common import absorption
from bench.methods.id_order import in_id_order
from bench.methods.models import ItemWeights
from bench.numerics.products import stochastic
from bench.numerics.similarity import edge_cosines
from bench.schema import schema
from bench.scoring import Model
from bench.seeds import generator


@schema
class RandomNeighbours:
    """Cosine-N's formula, over `neighbours` other users who are drawn at random and not for being near.

    >>> from bench import make_graph
    >>> RandomNeighbours(neighbours=2).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])
    array([[0.5, 0.5, 0. ]])
    """

    neighbours: PositiveInt = 10
    counts: bool = False
    seed: NonNegativeInt | None = None

    @property
    def label(self) -> str:
        return f"Random-{self.neighbours}"

    def fit(self, graph: Graph) -> Model:
        (ordered, restore), rng, n = in_id_order(graph), generator(self.seed, "neighbours"), graph.n_users
        size = min(self.neighbours, n - 1)
        require_memory(32 * n * size, "the neighbours of each user")
        others = np.concatenate([(user + 1 + rng.choice(n - 1, size, replace=False)) % n for user in range(n)])
        drawn = sp.csr_array((np.ones(len(others)), others, size * np.arange(n + 1)), shape=(n, n))
        drawn.data = edge_cosines(ordered.ownership(self.counts), drawn)
        return restore(ItemWeights(stochastic(drawn), absorption(ordered, self.counts).by_node))
