"""The matrices of a network, and the one decomposition of each that serves every k and every kernel on it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import scipy.sparse as sp

from bench.errors import Infeasible
from bench.kernels.networks import Network
from bench.memory import require_memory
from bench.numerics.components import camps, exact_zeros, small_eigenpairs, split_components
from bench.numerics.eigenpairs import (
    Eigenpairs,
    all_eigenpairs,
    bipartite_eigenpairs,
    largest_eigenpairs,
    smallest_eigenpairs,
)
from bench.numerics.products import inverse, row_sums, scaled

Form = Literal["adjacency", "laplacian", "normalised"]
Signs = Literal["signed", "unsigned", "blind"]

_ROUNDING = 1e-14  # a smaller entry of a unit vector counts as 0


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs that a kernel picks k of, and others that it always uses."""

    values: np.ndarray
    vectors: np.ndarray  # nodes × values
    nulls: int = 0  # the first columns: null vectors of large components, which k does not count
    step: int = 1  # 2 where k counts pairs of eigenvalues ±σ
    ordered: bool = True  # whether every kernel weights the first pairs most
    small_values: np.ndarray = field(default_factory=lambda: np.empty(0))
    small_vectors: sp.csr_array | None = None  # every eigenvector of the small components
    root_degrees: np.ndarray | None = None  # of a normalised matrix

    def __post_init__(self) -> None:
        # Otherwise a node that an eigenvector does not reach would get a sign, and neighbours, from rounding alone.
        self.vectors[np.abs(self.vectors) < _ROUNDING] = 0

    def columns(self, weights: np.ndarray, k: int) -> np.ndarray:
        """The null vectors and k others. k is lowered if it would split a repeated eigenvalue, which has no order."""
        order = np.arange(self.nulls, len(self.values))
        if not self.ordered:
            order = order[np.argsort(-np.abs(weights[order]), kind="stable")]
        chosen, left = order[: k * self.step], order[k * self.step :]
        if len(left):
            chosen = chosen[~np.isclose(abs(self.values[chosen]), abs(self.values[left[0]]), rtol=1e-8, atol=0)]
        return np.concatenate([np.arange(self.nulls), chosen])


@dataclass(frozen=True)
class Matrix:
    """A, `γD - A` or `I - D^-1/2 A D^-1/2`. Signed, `D = Σ|A|`; unsigned, `D = ΣA`; blind, A is `|A|`."""

    form: Form
    signs: Signs = "signed"
    gamma: float = 1.0

    @property
    def label(self) -> str:
        if self.form == "adjacency":
            return "adjacency matrix"
        name = f"{self.signs} {'normalised ' * (self.form == 'normalised')}Laplacian"
        return name if self.gamma == 1 else f"{name} with γ = {self.gamma:g}"

    def of(self, network: Network) -> sp.csr_array:
        adjacency = self.adjacency(network)
        if self.form == "adjacency":
            return adjacency
        degrees = self._degrees(adjacency)
        if self.form == "normalised":
            adjacency, degrees = scaled(adjacency, *[inverse(np.sqrt(degrees))] * 2), np.ones(len(degrees))
        return sp.csr_array(sp.diags_array(self.gamma * degrees) - adjacency)

    def decompose(self, network: Network, k: int) -> Spectrum:
        """Enough eigenpairs for any rank up to k, with one more to show whether the last is repeated."""
        matrix = self.of(network)
        if self.form != "adjacency":
            return self._laplacian_spectrum(self.adjacency(network), matrix, k + 1)
        if network.bipartite:
            return Spectrum(*bipartite_eigenpairs(matrix, network.users, k + 1), step=2)
        return Spectrum(*largest_eigenpairs(matrix, k + 1))

    @property
    def definite(self) -> bool:
        return self.form != "adjacency" and self.signs != "unsigned" and self.gamma >= 1

    def root_degrees(self, adjacency: sp.csr_array) -> np.ndarray | None:
        """`D^1/2`, if the matrix is normalised by it."""
        if self.form != "normalised":
            return None
        degrees = self._degrees(adjacency)
        return np.sqrt(np.where(degrees > 0, degrees, 1.0))

    def adjacency(self, network: Network) -> sp.csr_array:
        return abs(network.adjacency) if self.signs == "blind" else network.adjacency

    def _degrees(self, adjacency: sp.csr_array) -> np.ndarray:
        if self.signs != "unsigned":
            return row_sums(abs(adjacency))
        if self.form == "normalised":
            raise Infeasible("has no unsigned form, as degrees with signs have no square root")
        sums = row_sums(adjacency)
        return np.where(np.abs(sums) > _ROUNDING * row_sums(abs(adjacency)), sums, 0.0)

    def _laplacian_spectrum(self, adjacency: sp.csr_array, matrix: sp.csr_array, count: int) -> Spectrum:
        roots = self.root_degrees(adjacency)
        large, small = split_components(adjacency)
        solved = [
            self._solve(adjacency[at][:, at], matrix[at][:, at], 1.0 if roots is None else roots[at], count)
            for at in large
        ]
        values = np.concatenate([np.empty(0), *(found for found, _ in solved)])
        nulls = np.count_nonzero(values == 0)
        kept = np.lexsort((values, values != 0))[: nulls + count if self.definite else None]
        require_memory(8 * 2 * matrix.shape[0] * len(kept), f"{len(kept)} eigenvectors")
        vectors, first = np.zeros((matrix.shape[0], len(kept))), 0
        for nodes, (found, basis) in zip(large, solved, strict=True):
            own = np.flatnonzero((kept >= first) & (kept < first + len(found)))
            vectors[np.ix_(nodes, own)] = basis[:, kept[own] - first]
            first += len(found)
        return Spectrum(values[kept], vectors, int(nulls), 1, self.definite, *small_eigenpairs(matrix, small), roots)

    def _solve(
        self, adjacency: sp.csr_array, matrix: sp.csr_array, roots: np.ndarray | float, count: int
    ) -> Eigenpairs:
        """One connected component. A null vector has the eigenvalue 0 exactly."""
        if not self.definite:
            values, vectors = all_eigenpairs(matrix)
            return exact_zeros(values), vectors
        if self.gamma != 1 or not len(sides := camps(adjacency).toarray().ravel()):
            return smallest_eigenpairs(matrix, count)
        null = sides * roots / np.linalg.norm(sides * roots)
        values, vectors = smallest_eigenpairs(matrix, count + 1, null[:, None])
        values[0], vectors[:, 0] = 0.0, null
        return values, vectors
