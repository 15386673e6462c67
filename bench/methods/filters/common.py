"""What the graph filters share: the normalised graph, its leading vectors, and the model that they all are.

R is the users × items matrix, with D for its column sums. `Rn = Du^-½ R D^-½`, and `P = Rnᵀ Rn` has the eigenvectors V.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from numpy.polynomial import Chebyshev
from pydantic import PositiveFloat

from bench.data.graph import Graph
from bench.methods.common import reused
from bench.numerics.chebyshev import padded
from bench.numerics.gram import precision_for
from bench.numerics.gram_series import GramSeries, is_small_gram
from bench.numerics.products import inverse, row_sums, scaled, sparse_dense
from bench.numerics.singular import leading_singular, whole_rank
from bench.numerics.tiles import Query, Tile
from bench.schema import schema

P = Chebyshev([0.5, 0.5], domain=(0, 1))  # the matrix P as a variable, so that a filter is written as its formula
RANKS = 16, 64, 256, 512
_TOLERANCE = 1e-3  # the largest relative residual of an eigenvector
_MOST_CELLS = 64_000_000  # a tile is this large so that many users share each reading of V


@schema
class Filter:
    """With `friends`, R gains a column for each user, which they and their friends own at `social_weight`."""

    friends: bool = False
    social_weight: PositiveFloat = 0.2

    name: ClassVar[str]
    products: ClassVar[int]  # with P, for each user

    @property
    def label(self) -> str:
        return self.name + " + friends" * self.friends

    def seconds(self, graph: Graph, users: int) -> float:
        links = graph.owned.nnz + self.friends * graph.social.nnz
        links = graph.n_items**2 if is_small_gram(graph.n_items, links) and not self.friends else links
        rows = users + 5 * min(graph.n_users, 5000)  # a search scores its validation users a few times
        return rows * (self.products * links / 1.5e10 + graph.n_items / 1e8)

    def kept(self, model: Filtered) -> dict[str, Any]:
        return {"values": model.basis.values, "vectors": model.basis.vectors}

    def restored(self, graph: Graph, kept: dict[str, Any]) -> Filtered:
        self.spectrum(graph).known = np.inf, (kept["values"], kept["vectors"])
        return self.fit(graph)  # type: ignore[attr-defined]

    def fold_in(self, model: Filtered, graph: Graph, links: sp.csr_array, friends: sp.csr_array) -> np.ndarray:
        return model.of_rows(sp.hstack([links, self.social_weight * friends], format="csr") if self.friends else links)

    def spectrum(self, graph: Graph) -> Spectrum:
        weight = self.social_weight * self.friends
        return graph.shared(("spectrum", weight), lambda: Spectrum(_with_friends(graph, weight), graph.n_items))

    def filtered(
        self, graph: Graph, series: Chebyshev, power: float, rank: int, ideal: float, *, low_pass: LowPass
    ) -> Filtered:
        """`r D^-power series(P) D^power`, plus `ideal` times the low-pass filter of this `rank`."""
        spectrum = self.spectrum(graph)
        settings = _Settings(spectrum, power, low_pass.power, str(low_pass.then.coef))
        basis = reused(graph, "filters", settings, "", lambda: Basis(spectrum, power, low_pass, rank), rank)
        return Filtered(basis, tuple(series.coef), whole_rank(basis.values, rank), ideal)


@dataclass(frozen=True)
class LowPass:
    """`r D^-power V Vᵀ D^power then(P)`."""

    power: float
    then: Chebyshev = field(default_factory=lambda: P**0)


@dataclass(frozen=True)
class _Settings:
    spectrum: Spectrum
    power: float
    low_power: float
    then: str


def _with_friends(graph: Graph, weight: float) -> sp.csr_array:
    if not weight:
        return graph.owned
    social = graph.friendships().sign()
    circles = social + sp.diags_array(1.0 * (social.sum(axis=0) > 0))
    return sp.hstack([graph.owned, weight * circles], format="csr")


class Spectrum:
    def __init__(self, links: sp.csr_array, n_items: int) -> None:
        self.links, self.n_items, self.degrees = links, n_items, links.sum(axis=0)
        self.normalised = scaled(links, inverse(np.sqrt(row_sums(links))), self.powers(-0.5))
        self.series = GramSeries([self.normalised], precision_for(min(links.shape)))
        self.known: tuple[float, Any] = -1, None  # the largest rank asked for, and its values and vectors

    def powers(self, exponent: float) -> np.ndarray:
        """The diagonal of `D^exponent`, with 0 for a column that nobody owns."""
        return np.power(self.degrees, exponent, out=np.zeros(len(self.degrees)), where=self.degrees > 0)

    def leading(self, rank: int) -> tuple[np.ndarray, np.ndarray]:
        if rank > self.known[0]:  # one more than asked for, to see whether the last is repeated
            values, vectors = leading_singular(self.normalised, rank + 1, tolerance=_TOLERANCE)
            self.known = rank, (values, vectors.astype(self.series.precision))
        return self.known[1]


class Basis:
    """All that filters share if they differ only in their polynomial, their rank and their weights."""

    def __init__(self, spectrum: Spectrum, power: float, low_pass: LowPass, rank: int) -> None:
        self.series, precision, items = spectrum.series, spectrum.series.precision, slice(spectrum.n_items)
        self.links, self.scale = spectrum.links, spectrum.powers(power)[items]
        self._inwards, self._low_inwards = spectrum.powers(-power), spectrum.powers(-low_pass.power)
        self.values, self.vectors = spectrum.leading(rank)
        self.low_items: np.ndarray = np.empty((len(self.values), spectrum.n_items), precision)
        weighted = self.vectors.T * spectrum.powers(low_pass.power).astype(precision)
        self.series(weighted, low_pass.then.coef[None], 1.0, self.low_items[:, None])

    def fill(self, rows: sp.csr_array, polynomials: Sequence[Any], ranks: Sequence[int], out: np.ndarray) -> None:
        """`out[r]` gets scores for each polynomial, and then for each rank."""
        series = padded(polynomials)
        self.series(scaled(rows, columns=self._inwards), series, 1.0, out[:, : len(series)], self.scale)
        points = sparse_dense(scaled(rows, columns=self._low_inwards), self.vectors).astype(out.dtype)
        for slot, rank in enumerate(ranks, len(series)):
            np.matmul(points[:, :rank], self.low_items[:rank], out=out[:, slot])


@dataclass(frozen=True)
class Filtered:
    basis: Basis
    polynomial: tuple[float, ...]  # Chebyshev coefficients
    rank: int
    ideal: float

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.of_rows(self.basis.links[users])

    def of_rows(self, rows: sp.csr_array) -> np.ndarray:
        terms = np.empty((rows.shape[0], 2, len(self.basis.scale)), self.basis.low_items.dtype)
        self.basis.fill(rows, [self.polynomial], [self.rank], terms)
        return terms[:, 0] + np.float64(self.ideal) * terms[:, 1]

    @staticmethod
    def tiles(models: Sequence[Filtered], query: Query) -> Iterator[Tile]:
        """Each distinct polynomial and rank is applied once, and a model is a mix of two of them."""
        polynomials, ranks = (sorted({getattr(each, name) for each in models}) for name in ("polynomial", "rank"))
        basis, mix = models[0].basis, np.zeros((len(models), len(polynomials) + len(ranks)))
        for row, model in zip(mix, models, strict=True):
            row[polynomials.index(model.polynomial)] = 1
            row[len(polynomials) + ranks.index(model.rank)] = model.ideal
        terms, block = np.empty(0), min(128, max(16, _MOST_CELLS // (mix.shape[1] * query.n_items)))
        for start, users in query.user_blocks(mix.shape[1], least=block):
            shape = len(users), mix.shape[1], query.n_items
            terms = terms[: len(users)] if len(terms) else np.empty(shape, basis.low_items.dtype)
            basis.fill(basis.links[users], polynomials, ranks, terms)
            yield Tile(range(len(models)), start, terms, mix)
