"""LightGCN."""

from typing import TYPE_CHECKING, ClassVar

from bench.data.graph import Graph
from bench.methods.neural.common import Layers, Network, Neural, adjacency, friendships
from bench.schema import schema

if TYPE_CHECKING:
    from bench.methods.neural.tensors import Tensors


@schema
class LightGcn(Neural):
    """Average each node's embedding with those one, two and more steps away.

        scored embeddings = mean of Aᵏ E,  k = 0 … layers

    A is the normalised adjacency matrix of users and items. With `friends`, friendships are edges of it too.

    >>> from bench import make_graph
    >>> model = LightGcn(decay=0.001, epochs=20).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    >>> int(model.score([0]).argmin())
    2

    He et al., "LightGCN: Simplifying and Powering Graph Convolution Network for Recommendation", SIGIR 2020.
    """

    layers: Layers = 3
    friends: bool = False

    passes: ClassVar[float] = 1

    @property
    def label(self) -> str:
        return "LightGCN" + " + friends" * self.friends

    def network(self, graph: Graph, tensors: Tensors) -> Network:
        A = tensors.symmetric(adjacency(graph, friendships(graph) if self.friends else None))
        mean = (1 / (self.layers + 1),) * (self.layers + 1)
        return lambda E, batch: (A.series(E, mean), 0.0)
