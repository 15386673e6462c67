"""Item-based top-N recommendation (Deshpande and Karypis, ACM TOIS 2004), with shrunk cosines."""

import numpy as np
from pydantic import NonNegativeFloat

from bench.methods.item_neighbours import ItemNeighbours
from bench.numerics.strongest import Divisor
from bench.schema import schema, tuned


@schema
class ItemKnn(ItemNeighbours):
    """Items i and j, with oᵢ and oⱼ owners and c in common, have the similarity `c / (√(oᵢ oⱼ) + shrink)`."""

    shrink: NonNegativeFloat | None = tuned(0, 5, 25, 125)

    @property
    def label(self) -> str:
        return "ItemKNN"

    def divisor(self, owners: np.ndarray) -> Divisor:
        return np.sqrt(owners), np.sqrt(owners), self.shrink or 0.0
