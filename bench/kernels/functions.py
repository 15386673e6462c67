"""A kernel is a choice of matrix and a function of its eigenvalues."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from bench.errors import Infeasible
from bench.kernels.full import FullKernel, Inverse, Itself, Polynomial, SparseMatrix
from bench.kernels.reduced import ReducedKernel
from bench.kernels.spectra import Form, Matrix, Signs, Spectrum
from bench.numerics.chebyshev import series
from bench.numerics.components import exact_zeros
from bench.numerics.products import inverse
from bench.schema import schema

Function = Literal["reduction", "exponential", "resistance", "stochastic", "heat", "regularised"]
Rank = PositiveInt | Literal["full"]
Weights = tuple[np.ndarray, float]  # of each eigenvector, and of the identity

_LARGEST_EXPONENT = 200.0
_ROUNDING = 1e-13  # a sum over every eigenvalue but 0 counts as 0 below this share of the largest weight
_MOST_COPIED = 64  # eigenvectors; a few are quicker side by side, and many are not worth the memory
_TIMES = 0.001, 0.01, 0.1, 1, 10  # an unsigned Laplacian reaches about -300, and needs the shortest


def _exponentials(exponents: np.ndarray) -> Weights:
    """`exp(exponents)` and 1. Near overflow both are divided by one factor, which changes no mean, sign or ranking."""
    excess = exponents.max(initial=_LARGEST_EXPONENT) - _LARGEST_EXPONENT
    return np.exp(exponents - excess), float(np.exp(-excess))


def _exponential(values: np.ndarray, alpha: float) -> Weights:
    """`exp(αA / λ₁)` of the rank-k matrix, `I + Q(exp(αΛ / λ₁) - I)Qᵀ`. Dividing by λ₁ lets one grid suit any graph."""
    powers, one = _exponentials(alpha * values / np.abs(values).max(initial=1e-300))
    return powers - one, one


def _regularised(values: np.ndarray, alpha: float) -> Weights:
    """`(I + α(γD - A))⁻¹`, or its pseudo-inverse where an indefinite Laplacian has the eigenvalue -1/α."""
    shifted = 1 + alpha * values
    return inverse(np.where(np.abs(shifted) > 1e-9, shifted, 0.0)), 0.0


@dataclass(frozen=True)
class _Recipe:
    form: Form
    weights: Callable[[np.ndarray, float], Weights]
    alphas: tuple[float, ...] = ()  # to tune over


_RECIPES: dict[Function, _Recipe] = {
    "reduction": _Recipe("adjacency", lambda values, _: (values, 0.0)),
    "exponential": _Recipe("adjacency", _exponential, (1, 3, 9, 27)),
    "resistance": _Recipe("laplacian", lambda values, _: (inverse(values), 0.0)),
    "stochastic": _Recipe("normalised", lambda values, a: ((1 - a) / (1 - a + a * values), 0.0), (0.1, 0.5, 0.9, 0.99)),
    "heat": _Recipe("laplacian", lambda values, a: (_exponentials(-a * values)[0], 0.0), _TIMES),
    "regularised": _Recipe("laplacian", _regularised, _TIMES),
}
FUNCTIONS = tuple(_RECIPES)


def form_of(function: Function) -> Form:
    return _RECIPES[function].form


def alpha_grid(function: Function) -> tuple[float, ...]:
    """The values of α to tune over; none if the kernel has no α."""
    return _RECIPES[function].alphas


@schema
class Kernel:
    """`heat` is the slides' Laplacian exponential diffusion kernel, `exp(-αL)`. Only `regularised` uses γ."""

    function: Function
    signs: Signs = "signed"
    alpha: PositiveFloat = 0.5
    gamma: PositiveFloat = 1.0

    def __post_init__(self) -> None:
        if self.function == "stochastic" and self.alpha >= 1:
            raise ValueError(f"stochastic diffusion needs alpha below 1, not {self.alpha}")

    @property
    def label(self) -> str:
        name = self.function.capitalize()
        return name if form_of(self.function) == "adjacency" else f"{name}-{self.signs}"

    @property
    def matrix(self) -> Matrix:
        return Matrix(form_of(self.function), self.signs, self.gamma if self.function == "regularised" else 1.0)

    def reduced(self, spectrum: Spectrum, k: int) -> ReducedKernel:
        """The kernel at rank k, from a decomposition of `self.matrix` for at least that rank."""
        values = np.concatenate([spectrum.values, spectrum.small_values])
        weights, identity = _RECIPES[self.function].weights(values, self.alpha)
        columns = spectrum.columns(weights, k)
        floor, left_out = 0.0, np.delete(exact_zeros(spectrum.values), columns)
        if not left_out.any():
            # Entries that should be 0 are then left as rounding, which would pass for a sign or a neighbour.
            columns = columns if len(left_out) else np.arange(len(columns))
            floor = _ROUNDING * np.abs(weights[columns]).max(initial=0)
        is_leading = np.array_equal(columns, np.arange(len(columns))) and len(columns) > _MOST_COPIED
        vectors = spectrum.vectors[:, : len(columns)] if is_leading else np.take(spectrum.vectors, columns, axis=1)
        small = spectrum.small_vectors, weights[len(spectrum.values) :]
        return ReducedKernel(vectors, weights[columns], identity, *small, spectrum.root_degrees, floor)

    def full(self, matrix: SparseMatrix, tolerance: float = 1e-10) -> FullKernel:
        """The kernel at full rank, with no decomposition.

        `tolerance` bounds an inverse's relative residual, or a polynomial's error over the weight of the eigenvalue 0.
        """
        if self.function in ("resistance", "regularised"):
            if not self.matrix.definite:
                raise Infeasible("is indefinite, which conjugate gradients cannot invert; give k a number")
            return Inverse(matrix, tolerance, None if self.function == "resistance" else self.alpha)
        if self.function == "reduction":
            return Itself(matrix)
        low, high = matrix.ends

        def weights(values: np.ndarray) -> np.ndarray:
            """With the ends beside the values, so that any scaling is that of the whole spectrum."""
            own, identity = _RECIPES[self.function].weights(np.append(values, [low, high]), self.alpha)
            return own[:-2] + identity

        error = tolerance * weights(np.zeros(1))[0]
        return Polynomial(matrix, series(weights, low, high, error), error)
