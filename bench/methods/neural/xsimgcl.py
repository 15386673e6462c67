"""XSimGCL."""

from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.methods.neural.common import Layers, Network, Neural, adjacency
from bench.schema import schema, tuned

if TYPE_CHECKING:
    from torch import Tensor

    from bench.methods.neural.tensors import Tensors


@schema
class XSimGcl(Neural):
    """LightGCN without layer 0, with noise in each layer, and with a loss that contrasts the first with their mean.

        E ← A E + noise · sign(A E) ⊙ a random unit vector;   loss += contrast · InfoNCE(mean of the layers, first)

    InfoNCE costs the square of its size, so it takes the users and the items of only `contrasted` links of a batch.

    >>> from bench import make_graph
    >>> model = XSimGcl(contrast=0.1, epochs=20).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    >>> int(model.score([0]).argmin())
    2

    Yu et al., "XSimGCL: Towards Extremely Simple Graph Contrastive Learning for Recommendation", IEEE TKDE.
    """

    decay: NonNegativeFloat | None = 1e-4
    contrast: NonNegativeFloat | None = tuned(0.005, 0.02, 0.05, 0.2, 0.5, costly=True)
    layers: Layers = 2
    noise: NonNegativeFloat = 0.2
    temperature: PositiveFloat = 0.15
    contrasted: PositiveInt = 2048
    every: PositiveInt = 5

    passes: ClassVar[float] = 5

    @property
    def label(self) -> str:
        return "XSimGCL"

    def network(self, graph: Graph, tensors: Tensors) -> Network:
        A = tensors.symmetric(adjacency(graph))

        def forward(E: Tensor, batch: Any) -> tuple[Tensor, Any]:
            layers = []
            for _ in range(self.layers):
                E = A @ E
                if batch:
                    E = E.addcmul(E.detach().sign(), _unit(tensors.uniform(E)), value=self.noise)
                layers.append(E)
            mean = sum(layers[1:], layers[0]) / self.layers
            sides = (tensors.of(pd.unique(nodes[: self.contrasted])) for nodes in batch or ())
            return mean, (self.contrast or 0) * sum(self._info_nce(mean[at], layers[0][at]) for at in sides)

        return forward

    def _info_nce(self, one: Tensor, other: Tensor) -> Tensor:
        cosines = (_unit(one) / self.temperature) @ _unit(other).T
        return -cosines.log_softmax(dim=1).diagonal().mean()


def _unit(rows: Tensor) -> Tensor:
    return rows / rows.norm(dim=1, keepdim=True).clamp_min(1e-12)
