"""A method of your own that trains by epochs. Try it with

python -m bench experiment=benchmark dataset=filmtrust 'methods=[ease]' methods.bpr._target_=examples/bpr.py:Bpr
"""

from dataclasses import dataclass

import numpy as np

import bench
from bench.methods.models import Factors


@dataclass(frozen=True)
class Bpr:
    """Factors that put each link above a random item, by gradient steps on `-log σ(score(u, i) - score(u, j))`."""

    decay: float | None = bench.tuned(0.003, 0.03, 0.1)
    rate: float = 0.05
    factors: int = 32
    seed: int | None = None  # filled in from the run's seed

    def fit(self, graph: bench.Graph, training: bench.Training) -> Factors:
        return training.run(self.epochs(graph, training), epochs=200, patience=10)

    def epochs(self, graph: bench.Graph, training: bench.Training):
        rng, (users, items) = np.random.default_rng(self.seed), graph.owned.nonzero()
        model = Factors(*(rng.normal(0, 0.1, (size, self.factors)) for size in graph.owned.shape))
        while True:
            loss = 0.0
            for batch in np.array_split(rng.permutation(len(users)), len(users) // 512 + 1):
                u, i, j = users[batch], items[batch], rng.integers(graph.n_items, size=len(batch))
                user, liked, other = model.users[u], model.items[i], model.items[j]
                margin = (user * (liked - other)).sum(axis=1, keepdims=True)
                pull, loss = 1 / (1 + np.exp(margin)), loss + np.logaddexp(0, -margin).sum()
                np.add.at(model.users, u, self.rate * (pull * (liked - other) - self.decay * user))
                np.add.at(model.items, i, self.rate * (pull * user - self.decay * liked))
                np.add.at(model.items, j, self.rate * (-pull * user - self.decay * other))
            training.record(loss=loss / len(users))
            yield model
