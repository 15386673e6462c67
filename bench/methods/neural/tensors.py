"""The few operations that the networks need. On a processor the sparse ones run in our own loops, which are faster."""

import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from bench.numerics import embeddings
from bench.numerics.threads import Rows, rows_of


class Tensors:
    """Makes tensors on one device from one seed, and remembers which are to be trained."""

    cat = staticmethod(torch.cat)

    def __init__(self, device: str, seed: int, factors: int) -> None:
        self.device, self.trained = device, list[Tensor]()
        self._random = torch.Generator(device).manual_seed(seed)
        self._own_loops = device == "cpu" and factors % embeddings.WIDTH == 0

    def weights(self, *shape: int, deviation: float) -> Tensor:
        drawn = deviation * torch.randn(shape, generator=self._random, device=self.device)
        self.trained.append(drawn.requires_grad_())
        return drawn

    def uniform(self, like: Tensor) -> Tensor:
        return torch.rand(like.shape, generator=self._random, device=self.device)

    def of(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def symmetric(self, matrix: sp.csr_array) -> Symmetric:
        if self._own_loops:
            return Symmetric(rows_of(matrix, np.float32))
        matrix = matrix.sorted_indices()
        parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(np.float32)
        with warnings.catch_warnings(action="ignore"):  # that the layout is in beta
            return Symmetric(torch.sparse_csr_tensor(*map(self.of, parts), matrix.shape))

    def margins(self, vectors: Tensor, triples: np.ndarray) -> Tensor:
        """`user · (owned - other)` for each row of three nodes."""
        if self._own_loops:
            return _Margins.apply(vectors, triples)
        users, owned, others = vectors[self.of(triples.T)]
        return (users * (owned - others)).sum(dim=1)


class Symmetric:
    """A symmetric sparse matrix, so that the gradient of a product with it is another."""

    def __init__(self, matrix: Rows | Tensor) -> None:
        self._matrix = matrix

    def __matmul__(self, vectors: Tensor) -> Tensor:
        return self.series(vectors, (0, 1))

    def series(self, vectors: Tensor, weights: tuple[float, ...]) -> Tensor:
        """`Σ weights[k] Aᵏ vectors`."""
        return _Series.apply(vectors, self._matrix, weights)


class _Series(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, matrix: Rows | Tensor, weights: tuple[float, ...]) -> Tensor:
        context.operator = matrix, weights
        return _series(vectors.detach(), matrix, weights)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _series(gradient, *context.operator), None, None


def _series(vectors: Tensor, matrix: Rows | Tensor, weights: tuple[float, ...]) -> Tensor:
    """By Horner's rule."""
    vectors, total, factor = vectors.contiguous(), None, weights[-1]
    for weight in weights[-2::-1]:
        source = vectors if total is None else total
        if isinstance(matrix, Tensor):
            total = factor * (matrix @ source) + weight * vectors
        else:
            total = torch.empty_like(vectors)
            embeddings.times_plus(matrix, factor, source.numpy(), weight, vectors.numpy(), total.numpy())
        factor = 1
    assert total is not None
    return total


class _Margins(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, triples: np.ndarray) -> Tensor:
        context.inputs = vectors.detach().contiguous().numpy(), triples
        return torch.from_numpy(embeddings.margins(*context.inputs))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        vectors, triples = context.inputs
        out = torch.zeros(vectors.shape)
        embeddings.add_margin_gradient(vectors, triples, gradient.contiguous().numpy(), out.numpy())
        return out, None
