"""A graph kernel (Kunegis et al., 2008) on the augmented graph of users, friends and items, as a recommender."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from bench.data.graph import Graph
from bench.kernels.full import FullKernel, SparseMatrix
from bench.kernels.functions import Function, Kernel, Rank
from bench.kernels.networks import Network, augmented_network
from bench.kernels.reduced import ReducedKernel
from bench.methods.common import Remembering, reused
from bench.numerics.lanes import LANES
from bench.numerics.threads import thread_count
from bench.numerics.tiles import ALL, Query, Scorer, Tile
from bench.schema import require_set, schema, tuned


@schema
class KernelRanker(Remembering):
    """Rank items by `K[user, item]`, where K is a function of the matrix `A = [wS R; Rᵀ 0]`. Each K is a subclass.

    R holds the links to items, S the friendships, and w is `social_weight`. With a number for `k`, K is built from that
    many eigenvectors. At full rank each user's row is computed when it is asked for, to within `tolerance`.

    >>> from bench import make_graph
    >>> graph = make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])
    >>> Exponential(k="full", alpha=3).fit(graph).score([0]).round(2)
    array([[3.85, 1.31, 0.15]])
    >>> Exponential(k=1, alpha=3).fit(graph).score([0]).round(2)
    array([[1.94, 2.42, 1.08]])

    Kunegis, Lommatzsch, Bauckhage and Albayrak, "On the Scalability of Graph Kernels Applied to Collaborative
    Recommenders", ECAI Workshop on Recommender Systems 2008.
    """

    k: Rank | None = "full"
    social_weight: NonNegativeFloat = 1.0  # of a friendship, where a link to an item has 1
    tolerance: Annotated[float, Field(ge=1e-14, le=0.01)] = 1e-4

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

    def kept(self, model: Any) -> dict[str, Any] | None:
        """Eigenvectors are costly, and are saved as they are."""
        return {} if self.k == "full" else None

    def fit(self, graph: Graph) -> ReducedEntries | FullEntries:
        require_set(self)
        kernel, k = self.kernel, self.k

        def network() -> Network:
            return augmented_network(graph, self.social_weight)

        if isinstance(k, int):
            spectrum = reused(graph, "spectrum", self, "k alpha", lambda: kernel.matrix.decompose(network(), k), k)
            return ReducedEntries(kernel.reduced(spectrum, k), graph.n_users)
        matrix = reused(graph, "kernel matrix", self, "alpha", lambda: SparseMatrix(kernel.matrix, network()))
        return FullEntries(kernel.full(matrix, self.tolerance), graph.n_users)


@dataclass(frozen=True)
class ReducedEntries:
    kernel: ReducedKernel
    n_users: int

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.scorer(np.asarray(users))(ALL, ALL)

    def scorer(self, users: np.ndarray) -> Scorer:
        return lambda rows, items: self.kernel.block(users[rows], self.n_users, len(self.kernel.vectors), items)


@dataclass(frozen=True)
class FullEntries:
    kernel: FullKernel
    n_users: int

    @property
    def basis(self) -> SparseMatrix:
        return self.kernel.basis

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.kernel.block(np.asarray(users), self.n_users, len(self.basis.places))

    @staticmethod
    def tiles(models: Sequence[FullEntries], query: Query) -> Iterator[Tile]:
        """From the users or from the items, whichever are fewer."""
        kernels, least = [model.kernel for model in models], LANES * thread_count()
        places, mix, first = range(len(models)), np.eye(len(models)), models[0].n_users
        if len(query.users) <= query.n_items:
            for start, users in query.user_blocks(len(models), least):
                yield Tile(places, start, kernels[0].blocks(kernels, users, first + np.arange(query.n_items)), mix)
            return
        for items in query.item_blocks(least):
            yield Tile(places, 0, kernels[0].blocks(kernels, query.users, first + items), mix, items)


@schema
class Reduction(KernelRanker):
    """`Q Λ Qᵀ`, the rank-k adjacency matrix. At full rank it would only repeat the training links."""

    k: Rank | None = tuned(2, 4, 8, 16, 32, 64)


@schema
class Exponential(KernelRanker):
    """`exp(αA / λ₁)`. A low rank is a filter of its own here, and can beat the full one, so k is tuned."""

    k: Rank | None = tuned(4, 16, 64, "full")
    alpha: PositiveFloat | None = tuned(0.1, 0.3, 1, 3)


@schema
class Resistance(KernelRanker):
    """`(D - A)⁺`."""


@schema
class Stochastic(KernelRanker):
    """`(1 - α)(I - αD⁻¹A)⁻¹`, a walk that stops with chance 1 - α at each step."""

    alpha: PositiveFloat | None = tuned(0.03, 0.1, 0.3, 0.5, 0.7)


@schema
class Heat(KernelRanker):
    """`exp(-α(D - A))`."""

    alpha: PositiveFloat | None = tuned(0.0001, 0.001, 0.01, 0.1, 1)


@schema
class Regularised(KernelRanker):
    """`(I + α(γD - A))⁻¹`."""

    alpha: PositiveFloat | None = tuned(0.0001, 0.001, 0.01, 0.1, 1)
    gamma: PositiveFloat = 1.0
