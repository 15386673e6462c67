"""Matrix factorisation by Bayesian personalised ranking."""

from typing import TYPE_CHECKING, ClassVar

from bench.data.graph import Graph
from bench.methods.neural.common import Network, Neural
from bench.schema import schema

if TYPE_CHECKING:
    from bench.methods.neural.tensors import Tensors


@schema
class Bpr(Neural):
    """The embeddings themselves are scored.

        score = Eᵤ · Eᵢ

    >>> from bench import make_graph
    >>> model = Bpr(decay=0.001, epochs=20).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    >>> int(model.score([0]).argmax())
    0

    Rendle, Freudenthaler, Gantner and Schmidt-Thieme, "BPR: Bayesian Personalized Ranking from Implicit Feedback",
    UAI 2009.
    """

    passes: ClassVar[float] = 0.4

    @property
    def label(self) -> str:
        return "BPR"

    def network(self, graph: Graph, tensors: Tensors) -> Network:
        return lambda E, batch: (E, 0.0)
