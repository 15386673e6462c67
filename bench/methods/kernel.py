"""A graph kernel (Kunegis et al., 2008) on the augmented graph of users, friends and items, as a recommender."""

from collections.abc import Iterator, Sequence

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from bench.data.graph import Graph
from bench.kernels.functions import Function, Kernel, alpha_grid
from bench.kernels.networks import augmented_network
from bench.kernels.spectra import Spectrum
from bench.methods.common import grouped
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile


@schema
class KernelRanker:
    """Rank items by the rank-k kernel's entry for the user and the item. Each kernel is a subclass."""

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

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["KernelRanker"], graph: Graph, query: Query) -> Iterator[Tile]:
        for first, members in grouped(variants, lambda v: (v.kernel.matrix, v.social_weight)):
            spectrum = first.spectrum(graph, max(variants[member].k or 0 for member in members))
            for member in members:
                kernel = variants[member].kernel.reduced(spectrum, variants[member].k or 0)
                for start, users in query.user_blocks(least=128):
                    scores = kernel.block(users, graph.n_users, graph.n_users + graph.n_items)
                    yield Tile([member], start, scores[:, None])

    def spectrum(self, graph: Graph, k: int) -> Spectrum:
        """One decomposition serves every smaller k, and every kernel on the same matrix."""
        matrix = self.kernel.matrix
        known: dict[int, Spectrum] = graph.shared(("spectrum", matrix, self.social_weight), dict)
        if max(known, default=0) < k:
            known.clear()
            known[k] = matrix.decompose(augmented_network(graph, self.social_weight), k)
        return known[max(known)]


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
