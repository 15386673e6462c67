"""ChebyCF, graph filtering with Chebyshev interpolation."""

from typing import Annotated, ClassVar

import numpy as np
from numpy.polynomial import Chebyshev
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.methods.filters.common import RANKS, Filter, Filtered, LowPass
from bench.schema import require_set, schema, tuned


@schema
class ChebyCf(Filter):
    """A polynomial g of this `order` that rises from 0 to 1 with P's eigenvalue, and has a plateau half way.

        score = r D^-power (g(P) + ideal · V Vᵀ) D^power

    A larger `flatness` widens the plateau, and V holds the `rank` leading eigenvectors.

    >>> from bench import make_graph
    >>> method = ChebyCf(power=0, flatness=1, rank=1, ideal=0)
    >>> method.fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])[:, :2].round(1)
    array([[0.8, 0.3]])

    Kim, Sung, Han and Lee, "Graph Spectral Filtering with Chebyshev Interpolation for Recommendation", SIGIR 2025.
    """

    order: Annotated[int, Field(ge=1, le=64)] = 8
    power: Annotated[float, Field(ge=-1, le=1)] | None = tuned(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, costly=True)
    flatness: PositiveFloat | None = tuned(0.5, 1, 1.5, 2.5, 4, 8, 16)
    rank: PositiveInt | None = tuned(*RANKS)
    ideal: NonNegativeFloat | None = tuned(0, 0.1, 0.2, 0.4, 0.8, 2)

    name: ClassVar[str] = "ChebyCF"
    products: ClassVar[int] = 8

    def fit(self, graph: Graph) -> Filtered:
        require_set(self)
        power = self.power or 0
        return self.filtered(
            graph,
            plateau(self.order, self.flatness or 0),
            power,
            self.rank or 0,
            self.ideal or 0,
            low_pass=LowPass(power),
        )


def plateau(order: int, flatness: float) -> Chebyshev:
    """As the authors' code has it: the target is read at one set of nodes, rounded, and interpolated at another."""
    steps = np.arange(order + 1)
    x = np.cos(np.pi * steps / order).round(3)
    target = (0.5 + np.sign(x) * np.abs(x) ** flatness / 2).round(3)
    nodes = np.cos(np.pi * (steps + 0.5) / (order + 1))
    return Chebyshev.fit((nodes + 1) / 2, target, order, domain=(0, 1))
