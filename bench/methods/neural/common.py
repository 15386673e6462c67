"""The settings that every neural method has, and what one must define."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
import scipy.sparse as sp
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.errors import from_extra
from bench.memory import require_memory
from bench.methods.id_order import in_id_order
from bench.numerics.products import inverse, scaled
from bench.schema import require_set, schema, tuned, unset
from bench.scoring import Model
from bench.training import Training

if TYPE_CHECKING:
    from torch import Tensor

    from bench.methods.neural.tensors import Tensors

# From the trained embeddings, users above items, to those that are scored and any loss of the model's own. The second
# argument is the batch's users and items, and None outside training.
Network = Callable[["Tensor", tuple[np.ndarray, np.ndarray] | None], tuple["Tensor", "Tensor | float"]]
Layers = Annotated[int, Field(ge=1, le=10)]


@schema
class Neural:
    """Adam minimises `softplus(score of a random unowned item - score of an owned one)` over the links.

    `decay` weighs the squares of the embeddings in a batch. Since every step runs over the whole graph, an epoch has
    only a few large `batches`.
    """

    factors: PositiveInt = 64
    decay: NonNegativeFloat | None = tuned(1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, costly=True)
    rate: PositiveFloat = 0.01
    batches: PositiveInt = 6
    epochs: PositiveInt = 600
    patience: PositiveInt = 4  # validations with no gain
    every: PositiveInt = 10  # epochs between validations
    seed: NonNegativeInt | None = None

    passes: ClassVar[float]  # the cost of a step, as against LightGCN's

    def network(self, graph: Graph, tensors: Tensors) -> Network:
        raise NotImplementedError

    def seconds(self, graph: Graph, users: int) -> float:
        step = self.factors * (graph.owned.nnz + 10 * (graph.n_users + graph.n_items)) / 2e9
        fits = 4 if unset(self) else 1
        return fits * self.epochs * self.batches * self.passes * step

    def fit(self, graph: Graph, training: Training | None = None) -> Model:
        require_set(self)
        with from_extra("neural"):
            from bench.methods.neural.trainer import trained
        size = 80 * self.factors * (graph.n_users + graph.n_items) + 100 * graph.owned.nnz
        require_memory(size, f"{self.factors} factors, their gradients and copies of the links")
        training, (ordered, restore) = training or Training(), in_id_order(graph)
        models = map(restore, trained(self, ordered, training))
        # A copy is plain arrays, and holds on to no network.
        return copy.deepcopy(training.run(models, self.epochs, self.patience, self.every, least=12 * self.every))


def adjacency(graph: Graph, social: sp.csr_array | None = None) -> sp.csr_array:
    """`D^-½ A D^-½` for the graph of users and items, with any `social` links between users."""
    return normalised(sp.block_array([[social, graph.owned], [graph.owned.T, None]], format="csr"))


def friendships(graph: Graph) -> sp.csr_array:
    """1 between two users if either links to the other."""
    social = graph.friendships()
    return (social + social.T).sign()


def normalised(matrix: sp.csr_array) -> sp.csr_array:
    scale = inverse(np.sqrt(matrix.sum(axis=1)))
    return scaled(matrix, scale, scale)
