"""Descend on the loss of finding masked links again."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from bench.methods.learned.model import Batch, Pass, Weights, rank_loss
from bench.numerics.threads import in_parallel

_BATCHES = 2  # parts of each update; fixed, so that results do not depend on the number of threads
_MOST_PASSES = 40  # over the examples, which only a tiny graph reaches
_LEARNING_RATE, _WARM_UP = 0.01, 20
_DECAY = 0.1


def descend(
    weights: Weights, examples: Sequence[tuple[Batch, np.ndarray]], updates: int, rng: np.random.Generator
) -> Weights:
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019), at a rate that falls linearly to 0."""
    weights = {name: values.copy() for name, values in weights.items()}
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    updates = min(updates, _MOST_PASSES * len(examples) // _BATCHES)
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(_BATCHES * updates // len(examples) + 1)])

    def gradients(first: int, last: int, update: int) -> list[Weights]:
        return [_gradient(weights, *examples[at]) for at in order[_BATCHES * update :][first:last]]

    with threadpool_limits(1, "blas"):  # the products are small, and their rounding must not depend on threads
        for update in range(updates):
            parts = [part for piece in in_parallel(gradients, _BATCHES, update) for part in piece]
            rate = _LEARNING_RATE * (1 - update / updates) * min(1, (update + 1) / _WARM_UP)
            for name, values in weights.items():
                gradient = sum(part[name] for part in parts)
                means[name] += 0.1 * (gradient - means[name])
                squares[name] += 0.01 * (gradient**2 - squares[name])
                mean, square = means[name] / (1 - 0.9 ** (update + 1)), squares[name] / (1 - 0.99 ** (update + 1))
                values -= rate * (mean / (np.sqrt(square) + 1e-3) + _DECAY * values)
    return weights


def _gradient(weights: Weights, batch: Batch, gains: np.ndarray) -> Weights:
    forward = Pass(weights, batch)
    return forward.gradient(rank_loss(forward.scores, batch.listed, gains)[1])
