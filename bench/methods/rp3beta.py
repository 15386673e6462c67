"""RP3β (Paudel, Christoffel, Newell and Bernstein, ACM TiiS 2016), with the α of P3α and pruned rows."""

from typing import Annotated

import numpy as np
from pydantic import Field

from bench.methods.item_neighbours import ItemNeighbours
from bench.numerics.strongest import Divisor
from bench.schema import schema, tuned

Exponent = Annotated[float, Field(ge=0, le=10)]


@schema
class Rp3Beta(ItemNeighbours):
    """From item i to an owner v and on to item j: `Σᵥ (oᵢ hᵥ)^-α / oⱼ^β`, for o owners and h items owned."""

    alpha: Exponent | None = tuned(0.2, 0.6, 1.0, 1.4)
    beta: Exponent | None = tuned(0, 0.3, 0.6)

    @property
    def label(self) -> str:
        return "RP3β"

    @property
    def history_power(self) -> float:
        return self.alpha or 0.0

    def divisor(self, owners: np.ndarray) -> Divisor:
        return owners**self.history_power, owners ** (self.beta or 0.0), 0.0
