"""A kernel at full rank with no decomposition: the columns that are asked for are computed, sixteen at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import scipy.sparse as sp

from bench.kernels.networks import Network
from bench.kernels.spectra import Matrix
from bench.memory import require_memory
from bench.numerics.chebyshev import HELD_TERMS, doubled, series_columns
from bench.numerics.components import camps
from bench.numerics.conjugate_gradients import ConjugateGradients
from bench.numerics.eigenpairs import spectrum_ends
from bench.numerics.lanes import LANES
from bench.numerics.products import lanes_to_rows, longest_first, places_in, row_sums, scaled
from bench.numerics.threads import in_parallel, thread_count

Pick = Callable[..., np.ndarray]  # the wanted part of `nodes × 16` columns
_take = partial(np.take, mode="clip")  # in any other mode it would fill a copy of `out`


class SparseMatrix:
    """A network's matrix, and what its kernels share."""

    def __init__(self, kind: Matrix, network: Network) -> None:
        order = longest_first(network.adjacency)
        self.kind, self.places, self.root_degrees = kind, places_in(order), kind.root_degrees(kind.adjacency(network))
        self.matrix = kind.of(Network(network.adjacency[order][:, order].sorted_indices(), network.nodes))

    @cached_property
    def ends(self) -> tuple[float, float]:
        """Bounds on the eigenvalues."""
        if self.kind.form == "normalised":
            return 0.0, 2.0
        return spectrum_ends(self.matrix, 0.0 if self.kind.definite else None)

    @cached_property
    def doubled(self) -> sp.csr_array:
        return doubled(self.matrix, *self.ends)

    @cached_property
    def null_vectors(self) -> sp.csr_array:
        """Of a signed `D - A`, as unit columns."""
        sides = camps(sp.csr_array(sp.diags_array(self.matrix.diagonal()) - self.matrix))
        return scaled(sides, columns=row_sums(abs(sides.T.tocsr())) ** -0.5)


@dataclass(frozen=True, eq=False)
class FullKernel(ABC):
    """`f(M)`, or `D^-1/2 f(M) D^1/2` for a normalised M. The cost is by the row, however many entries it gives."""

    basis: SparseMatrix

    def entries(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The entry for each pair of nodes."""
        (distinct, own), out = np.unique(rows, return_inverse=True), np.empty(len(rows))
        places, roots = self.basis.places, self.basis.root_degrees

        def fill(first: int) -> None:
            pairs = np.flatnonzero((own >= first) & (own < first + LANES))
            pick = partial(_take, indices=places[columns[pairs]] * LANES + own[pairs] - first)
            out[pairs] = self._columns([self], places[distinct[first : first + LANES]], pick)[0]

        self._by_lanes(fill, len(distinct), 0)
        return out if roots is None else out * roots[columns] / roots[rows]

    def block(self, rows: np.ndarray, first: int, last: int) -> np.ndarray:
        """The entries of some rows in the columns from `first` to `last`."""
        return self.blocks([self], rows, np.arange(first, last))[:, 0]

    def blocks(self, kernels: Sequence[FullKernel], rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`rows × kernels × columns`, for kernels of this class and matrix. It starts from the shorter side."""
        require_memory(8 * len(rows) * len(kernels) * len(columns), "rows of the kernel")
        out, places = np.empty((len(rows), len(kernels), len(columns))), self.basis.places
        starts, ends, target = (rows, columns, out) if len(rows) <= len(columns) else (columns, rows, out.T)
        pick = partial(_take, indices=places[ends], axis=0)

        def fill(first: int) -> None:
            for place, lanes in enumerate(self._columns(kernels, places[starts[first : first + LANES]], pick)):
                lanes_to_rows(lanes, target[first : first + LANES, place])

        self._by_lanes(fill, len(starts), (HELD_TERMS + 2 * len(kernels)) * len(ends))
        if (roots := self.basis.root_degrees) is not None:
            out *= (roots[columns] / roots[rows, None])[:, None]
        return out

    def _by_lanes(self, fill: Callable[[int], None], count: int, held_rows: int) -> None:
        batches = -(-count // LANES)
        size = 8 * LANES * min(batches, thread_count()) * (3 * len(self.basis.places) + held_rows)
        require_memory(size, "columns of the kernel")

        def some(first: int, last: int) -> None:
            for batch in range(first, last):
                fill(batch * LANES)

        in_parallel(some, batches)

    def _units(self, nodes: np.ndarray) -> np.ndarray:
        units = np.zeros((len(self.basis.places), LANES))
        units[nodes, np.arange(len(nodes))] = 1
        return units

    @abstractmethod
    def _columns(self, kernels: Sequence, nodes: np.ndarray, pick: Pick) -> Sequence[np.ndarray]:
        """For each kernel, what `pick` takes from its columns at up to sixteen nodes."""


@dataclass(frozen=True, eq=False)
class Itself(FullKernel):
    """M. Its zeros are exact, as a series would not leave them."""

    def _columns(self, kernels: Sequence[Itself], nodes: np.ndarray, pick: Pick) -> Sequence[np.ndarray]:
        return [pick(self.basis.matrix @ self._units(nodes))] * len(kernels)


@dataclass(frozen=True, eq=False)
class Inverse(FullKernel):
    """`(I + αM)⁻¹`, or with no α the pseudo-inverse of M."""

    tolerance: float
    alpha: float | None

    @cached_property
    def _system(self) -> ConjugateGradients:
        matrix = self.basis.matrix
        return ConjugateGradients(matrix if self.alpha is None else matrix * self.alpha + sp.eye_array(matrix.shape[0]))

    def _columns(self, kernels: Sequence[Inverse], nodes: np.ndarray, pick: Pick) -> Sequence[np.ndarray]:
        right = self._off_null_space(self._units(nodes))
        return [pick(self._off_null_space(each._system.solve(right, each.tolerance))) for each in kernels]

    def _off_null_space(self, columns: np.ndarray) -> np.ndarray:
        if self.alpha is None:
            columns -= self.basis.null_vectors @ (self.basis.null_vectors.T @ columns)
        return columns


@dataclass(frozen=True, eq=False)
class Polynomial(FullKernel):
    """A Chebyshev series in M, within `error` of the kernel. Several on one matrix share their terms."""

    coefficients: np.ndarray
    error: float

    def _columns(self, kernels: Sequence[Polynomial], nodes: np.ndarray, pick: Pick) -> Sequence[np.ndarray]:
        # The loop is bound by memory traffic, which single precision halves.
        is_rough = all(np.abs(each.coefficients).sum() * 2**-24 < each.error for each in kernels)
        polynomials = [each.coefficients for each in kernels]
        return list(series_columns(self.basis.doubled, polynomials, nodes, pick, np.float32 if is_rough else float))
