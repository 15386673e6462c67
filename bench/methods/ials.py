"""iALS (Hu, Koren and Volinsky, ICDM 2008), through the `implicit` package: how to wrap another library."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from threadpoolctl import threadpool_limits

from bench.data.graph import Graph
from bench.errors import Infeasible
from bench.memory import require_memory
from bench.methods.id_order import fit_in_id_order
from bench.numerics.threads import thread_count
from bench.schema import schema, tuned
from bench.scoring import Scorer


@schema
class Ials:
    """Factors that fit 1 at links, with weight `confidence`, and 0 elsewhere, with weight 1, under a ridge."""

    confidence: PositiveFloat | None = tuned(2, 8, 32)
    ridge: PositiveFloat | None = tuned(5, 25, 125)
    factors: PositiveInt = 64
    iterations: PositiveInt = 6
    seed: NonNegativeInt | None = None

    @property
    def label(self) -> str:
        return "iALS"

    def fit(self, graph: Graph) -> Scorer:
        return graph.shared(self, lambda: fit_in_id_order(self._factorise, graph))

    def _factorise(self, graph: Graph) -> "Factors":
        try:
            from implicit.cpu.als import AlternatingLeastSquares
        except ImportError:
            raise Infeasible(
                "needs the package implicit; install the extra: pip install '.[ials]' in the clone"
            ) from None
        require_memory(16 * self.factors * (graph.n_users + graph.n_items), f"{self.factors} factors")
        links = sp.csr_matrix(
            (graph.owned.data, graph.owned.indices, graph.owned.indptr), graph.owned.shape, np.float32
        )
        with threadpool_limits(1, "blas"):  # implicit brings its own threads
            model = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.ridge,
                alpha=self.confidence,
                iterations=self.iterations,
                num_threads=thread_count(),
                random_state=self.seed or 0,
            )
            model.fit(links, show_progress=False)
        return Factors(model.user_factors, model.item_factors.astype(np.float64))


@dataclass(frozen=True)
class Factors:
    users: np.ndarray
    items: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.users[users].astype(np.float64) @ self.items.T
