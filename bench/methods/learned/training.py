"""Mask links of the training graph, and descend on the loss of finding them again."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.learned.model import Batch, Pass, Weights, rank_loss
from bench.methods.learned.routes import Evidence, Routes
from bench.methods.learned.settings import Settings
from bench.methods.utility import estimated_utility
from bench.numerics.tiles import TILE_CELLS

_FOLDS, _ROUNDS = 10, 6  # each round masks another tenth of the links
_ENOUGH_LINKS = 25_000
_BATCH_USERS = 64
_LEARNING_RATE = 0.03
_DECAY = 0.1


def masked_examples(
    graph: Graph, settings: Settings, rng: np.random.Generator
) -> Iterator[tuple[Evidence, np.ndarray]]:
    """Batches of evidence from a graph that lacks some links, with the utility of those that are shortlisted."""
    links, utility = graph.owned.tocoo(), estimated_utility(graph.owners, graph.n_users)
    users_left, links_left = settings.examples, _ENOUGH_LINKS
    size = min(_BATCH_USERS, max(8, TILE_CELLS // graph.n_items))
    for fold in np.array_split(rng.permutation(links.nnz), _FOLDS)[:_ROUNDS]:
        users = rng.permutation(np.unique(links.row[fold]))[:users_left]
        if not len(users) or links_left <= 0:
            return
        masked = fold[np.isin(links.row[fold], users)]
        users_left, links_left = users_left - len(users), links_left - len(masked)
        routes = Routes(graph.without(masked), settings)
        wanted = sp.csr_array((utility[links.col[masked]], (links.row[masked], links.col[masked])), shape=links.shape)
        for block in np.array_split(users, -(-len(users) // size)):
            _, evidence = routes.explore(block)
            gains = wanted[block[:, None], evidence.items].toarray() * (evidence.items >= 0)
            if gains.any():
                yield evidence, gains.astype(np.float32)


def descend(
    weights: Weights, examples: Sequence[tuple[Batch, np.ndarray]], updates: int, rng: np.random.Generator
) -> Weights:
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019), at a rate that falls linearly to 0."""
    weights = {name: values.copy() for name, values in weights.items()}
    means, squares = ({name: np.zeros_like(values) for name, values in weights.items()} for _ in range(2))
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(updates // len(examples) + 1)])
    for update in range(updates):
        batch, gains = examples[order[update]]
        forward, rate = Pass(weights, batch), _LEARNING_RATE * (1 - update / updates)
        for name, gradient in forward.gradient(rank_loss(forward.scores, batch.listed, gains)[1]).items():
            means[name] += 0.1 * (gradient - means[name])
            squares[name] += 0.01 * (gradient**2 - squares[name])
            mean, square = means[name] / (1 - 0.9 ** (update + 1)), squares[name] / (1 - 0.99 ** (update + 1))
            weights[name] -= rate * (mean / (np.sqrt(square) + 1e-3) + _DECAY * weights[name])
    return weights
