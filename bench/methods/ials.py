"""iALS, which also shows how to train by epochs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.common import by_item
from bench.methods.id_order import in_id_order, unwrapped
from bench.methods.models import Factors
from bench.numerics.least_squares import improve
from bench.schema import require_set, schema, tuned, unset
from bench.scoring import Model
from bench.training import Training


@schema
class Ials:
    """Give each user and item a vector of `factors` numbers, by alternating least squares.

        score = U Vᵀ,  minimising Σ wᵤᵢ (Xᵤᵢ - Uᵤ · Vᵢ)² + ridge (‖U‖² + ‖V‖²)

    w is `confidence` at a link and 1 elsewhere. It takes the best of up to `iterations` sweeps on validation links.

    >>> from bench import make_graph
    >>> model = Ials(confidence=2, ridge=0.1, factors=1).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]]))
    >>> bool(model.score([0])[0, 1] > model.score([0])[0, 2])
    True

    Hu, Koren and Volinsky, "Collaborative Filtering for Implicit Feedback Datasets", ICDM 2008.
    """

    confidence: PositiveFloat | None = tuned(1, 3, 10, 30, 100, costly=True)
    ridge: PositiveFloat | None = tuned(1, 5, 25, 125, 600, costly=True)
    factors: PositiveInt | None = tuned(16, 32, 64, 128, 256, costly=True)  # 64 in a direct fit
    iterations: PositiveInt = 12
    seed: NonNegativeInt | None = None

    @property
    def label(self) -> str:
        return "iALS"

    def seconds(self, graph: Graph, users: int) -> float:
        factors, fits = self.factors or 256, 10 if unset(self) else 1
        sweep = factors * (factors * (graph.n_users + graph.n_items) / 2e10 + graph.owned.nnz / 8e8)
        return fits * self.iterations * sweep

    def fit(self, graph: Graph, training: Training | None = None) -> Model:
        factors = self.factors or 64
        require_set(replace(self, factors=factors))
        models = 3 if training and training.validate else 1  # a search keeps its best, and a fit its best sweep
        size = 4 * models * factors * (graph.n_users + graph.n_items) + 16 * graph.owned.nnz
        require_memory(size, f"{factors} factors and a copy of the links")
        ordered, restore = in_id_order(graph)
        sweeps = map(restore, self._sweeps(ordered, factors))
        return (training or Training()).run(sweeps, self.iterations, patience=1, every=2)

    def fold_in(self, model: Model, graph: Graph, links: sp.csr_array, friends: sp.csr_array) -> np.ndarray:
        """One user's half of a sweep, solved exactly."""
        factors, places = unwrapped(model)
        V, confidence = factors.items[places].astype(np.float64), self.confidence or 0
        own = V[links.indices]
        normal = V.T @ V + (confidence - 1) * own.T @ own + (self.ridge or 0) * np.eye(V.shape[1])
        return (V @ np.linalg.solve(normal, confidence * own.sum(axis=0)))[None]

    def _sweeps(self, graph: Graph, factors: int) -> Iterator[Factors]:
        rng, weights = np.random.default_rng(self.seed or 0), (self.confidence or 0.0, self.ridge or 0.0)
        U, V = (0.01 * rng.random((count, factors), np.float32) for count in graph.owned.shape)
        while True:
            improve(graph.owned, U, V, *weights)
            improve(by_item(graph), V, U, *weights)
            yield Factors(U, V)
