"""The one training loop. `Training.run` validates what it yields, and stops it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import torch

from bench.data.graph import Graph
from bench.errors import BadScores
from bench.methods.models import Factors
from bench.methods.neural.common import Neural
from bench.methods.neural.tensors import Tensors
from bench.numerics.embeddings import owns
from bench.seeds import derive_seed, generator
from bench.training import Training

_DEVIATION = 0.01  # the standard deviation of the embeddings before training
_REDRAWS = 20  # tries to draw an unowned item; more would fail only for a user who owns nearly everything


def beginning(method: Neural, graph: Graph, device: str) -> tuple[np.random.Generator, Tensors, torch.Tensor]:
    """What draws the batches, what makes tensors, and the first embeddings."""
    tensors = Tensors(device, derive_seed(method.seed or 0, "weights"), method.factors)
    embeddings = tensors.weights(graph.n_users + graph.n_items, method.factors, deviation=_DEVIATION)
    return generator(method.seed or 0, "triples"), tensors, embeddings


def trained(method: Neural, graph: Graph, training: Training) -> Iterator[Epoch]:
    """The model after each epoch, for ever."""
    rng, tensors, embeddings = beginning(method, graph, training.device)
    network = method.network(graph, tensors)
    adam = torch.optim.Adam(tensors.trained, method.rate, fused=True)

    def step(triples: np.ndarray) -> float:
        vectors, own_loss = network(embeddings, (triples[:, 0], triples[:, 1]))
        loss = torch.nn.functional.softplus(-tensors.margins(vectors, triples)).mean() + own_loss
        adam.zero_grad()
        loss.backward()
        uses = tensors.of(np.bincount(triples.ravel(), minlength=len(embeddings)).astype(np.float32))
        assert embeddings.grad is not None
        embeddings.grad.addcmul_(embeddings.detach(), uses[:, None], value=(method.decay or 0) / len(triples))
        adam.step()
        return loss.item()

    def factors() -> Factors:
        with torch.no_grad():
            vectors = network(embeddings, None)[0].cpu().numpy().copy()
        return Factors(vectors[: graph.n_users], vectors[graph.n_users :])

    while True:
        with _one_thread():
            loss = np.mean(
                [step(batch) for batch in np.array_split(drawn_triples(graph, rng), method.batches) if len(batch)]
            )
        if not np.isfinite(loss):
            raise BadScores(f"diverged at rate={method.rate:g}; lower the rate")
        training.record(loss=float(loss))
        yield Epoch(factors)


class Epoch:
    """A model that runs its network only if it is scored or kept, as most are not. A copy is plain `Factors`."""

    def __init__(self, factors: Callable[[], Factors]) -> None:
        self._make = factors

    @cached_property
    def _factors(self) -> Factors:
        return self._make()

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._factors.score(users)

    def __reduce__(self) -> tuple[Any, ...]:
        return Factors, (self._factors.users, self._factors.items)


def drawn_triples(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Every link once, in a random order, as the nodes of its user, its item and an item that the user lacks."""
    order = rng.permutation(graph.owned.nnz)
    users = np.repeat(np.arange(graph.n_users), np.diff(graph.owned.indptr))
    others, clashes = np.empty(len(users), int), np.arange(len(users))
    for _ in range(_REDRAWS):
        others[clashes] = rng.integers(graph.n_items, size=len(clashes))
        if not len(clashes := clashes[owns(graph.owned, users[clashes], others[clashes])]):
            break
    return np.column_stack([users, graph.n_users + graph.owned.indices, graph.n_users + others]).take(order, axis=0)


@contextmanager
def _one_thread() -> Iterator[None]:
    """PyTorch's idle threads would spin against those of our loops, and its sums would depend on their number."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
