"""A small set of star ratings with known structure, which needs no download."""

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from bench.data.graph import Graph
from bench.data.links import graph_from_links
from bench.memory import require_memory
from bench.schema import schema
from bench.seeds import generator


@schema
class SyntheticRatings:
    """Stars from 1 to 5: two biases, a product of `factors` tastes, and noise. Activity and popularity are skewed."""

    users: int = Field(300, ge=10)
    items: int = Field(200, ge=10)
    density: float = Field(0.15, gt=0, le=1)
    factors: PositiveInt = 3
    noise: NonNegativeFloat = 0.5
    seed: NonNegativeInt = 0

    def load(self) -> Graph:
        require_memory(32 * self.users * self.items, f"drawing ratings among {self.users:,} × {self.items:,} pairs")
        rng, sizes = generator(self.seed, "synthetic ratings"), (self.users, self.items)
        chances = np.outer(*(rng.lognormal(sigma=0.7, size=size) for size in sizes)).ravel()
        count = max(1, round(self.density * len(chances)))
        users, items = np.divmod(rng.choice(len(chances), count, replace=False, p=chances / chances.sum()), self.items)
        user_biases, item_biases = (rng.normal(scale=0.4, size=size) for size in sizes)
        tastes, traits = (rng.standard_normal((size, self.factors)) for size in sizes)
        liking = 0.8 * (tastes[users] * traits[items]).sum(axis=1) / np.sqrt(self.factors)
        stars = 3.4 + user_biases[users] + item_biases[items] + liking + rng.normal(scale=self.noise, size=count)
        ratings = pd.DataFrame({"user": users, "item": items, "weight": np.clip(np.rint(stars), 1, 5)})
        return graph_from_links(ratings, name="synthetic_ratings", caveat="synthetic")
