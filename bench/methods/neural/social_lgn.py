"""SocialLGN."""

from typing import TYPE_CHECKING, Any, ClassVar

from bench.data.graph import Graph
from bench.methods.neural.common import Layers, Network, Neural, adjacency, friendships, normalised
from bench.schema import schema

if TYPE_CHECKING:
    from torch import Tensor

    from bench.methods.neural.tensors import Tensors


@schema
class SocialLgn(Neural):
    """LightGCN in which each layer fuses what a user hears from their friends and from their items.

        users ← F / ‖F‖,  F = [tanh(S users W₁), tanh(A items W₂)] W₃ + b;   items ← A users

    S and A are the normalised social and item graphs, and the layers are averaged. As in the authors' code, the norm
    is that of the whole matrix.

    >>> from bench import make_graph
    >>> graph = make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]], social=[[0, 1, 0], [1, 0, 0], [0, 0, 0]])
    >>> int(SocialLgn(decay=0.001, epochs=20).fit(graph).score([0]).argmax())
    0

    Liao et al., "SocialLGN: Light graph convolution network for social recommendation", Information Sciences, 2022.
    """

    layers: Layers = 3

    passes: ClassVar[float] = 4

    @property
    def label(self) -> str:
        return "SocialLGN"

    def network(self, graph: Graph, tensors: Tensors) -> Network:
        A, S = tensors.symmetric(adjacency(graph)), tensors.symmetric(normalised(friendships(graph)))
        sizes, d = [graph.n_users, graph.n_items], self.factors
        W1, W2, W3_friends, W3_items, b = (
            tensors.weights(*shape, deviation=(3 * inputs) ** -0.5)
            for shape, inputs in [((d, d), d)] * 2 + [((d, d), 2 * d)] * 2 + [((d,), 2 * d)]
        )

        def forward(E: Tensor, batch: Any) -> tuple[Tensor, float]:
            total, users = E, E[: graph.n_users]
            for _ in range(self.layers):
                from_items, items = (A @ E).split(sizes)
                F = b.addmm((S @ users @ W1).tanh(), W3_friends).addmm((from_items @ W2).tanh(), W3_items)
                users = F / F.norm()
                E = tensors.cat([users, items])
                total = total + E
            return total / (self.layers + 1), 0.0

        return forward
