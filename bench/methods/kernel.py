"""A graph kernel (Kunegis et al., 2008) on the augmented graph of users, friends and items, as a recommender."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.kernels.functions import Function, Kernel, alpha_grid
from bench.kernels.networks import augmented_network
from bench.kernels.reduced import ReducedKernel
from bench.kernels.spectra import Spectrum
from bench.methods.common import reused
from bench.schema import require_set, schema, tuned


@schema
class KernelRanker:
    """Rank items by the rank-k kernel's entry for the user and the item. Each kernel is a subclass.

    >>> from bench import make_graph
    >>> Exponential(k=3, alpha=3).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0]).round(2)
    array([[3.53, 1.13, 0.14]])

    Kunegis, Lommatzsch, Bauckhage and Albayrak, "On the Scalability of Graph Kernels Applied to Collaborative
    Recommenders", ECAI Workshop on Recommender Systems 2008.
    """

    k: PositiveInt | None = tuned(2, 4, 8, 16, 32, 64)
    social_weight: NonNegativeFloat = 1.0  # of a friendship, where a link to an item has 1

    def __post_init__(self) -> None:
        self.kernel  # noqa: B018 (checks the parameters)

    @property
    def kernel(self) -> Kernel:
        function: Function = type(self).__name__.lower()  # type: ignore[assignment]
        settings = {name: value for name in ("alpha", "gamma") if (value := getattr(self, name, None))}
        return Kernel(function=function, **settings)

    @property
    def label(self) -> str:
        return f"Kernel-{self.kernel.function}"

    def fit(self, graph: Graph) -> "KernelEntries":
        require_set(self)
        k = self.k or 0

        def decompose() -> Spectrum:
            return self.kernel.matrix.decompose(augmented_network(graph, self.social_weight), k)

        spectrum = reused(graph, "spectrum", self, "k alpha", decompose, k)
        return KernelEntries(self.kernel.reduced(spectrum, k), graph.n_users)


@dataclass(frozen=True)
class KernelEntries:
    kernel: ReducedKernel
    n_users: int

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.kernel.block(np.asarray(users), self.n_users, len(self.kernel.vectors))


@schema
class Reduction(KernelRanker):
    """`Q Λ Qᵀ`, the rank-k adjacency matrix."""


@schema
class Exponential(KernelRanker):
    """`exp(αA / λ₁)`."""

    alpha: PositiveFloat | None = tuned(*alpha_grid("exponential"))


@schema
class Resistance(KernelRanker):
    """`(D - A)⁺`."""


@schema
class Stochastic(KernelRanker):
    """`(1 - α)(I - αD⁻¹A)⁻¹`, a walk that stops with chance 1 - α at each step."""

    alpha: PositiveFloat | None = tuned(*alpha_grid("stochastic"))


@schema
class Heat(KernelRanker):
    """`exp(-α(D - A))`."""

    alpha: PositiveFloat | None = tuned(*alpha_grid("heat"))


@schema
class Regularised(KernelRanker):
    """`(I + α(γD - A))⁻¹`."""

    alpha: PositiveFloat | None = tuned(*alpha_grid("regularised"))
    gamma: PositiveFloat = 1.0
