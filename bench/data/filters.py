"""Filters that any data set can pass through before it is split. Each notes what it removed."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.schema import schema
from bench.seeds import generator

_SWAP_ROUNDS = 20  # each tries to swap every friendship once


@schema
class Filter:
    """Applied in the order of the fields."""

    min_rating: float | None = None
    core: PositiveInt | None = None  # the fewest links that a user or an item must have
    friends: Literal["keep", "none", "shuffled"] = "keep"

    def apply(self, graph: Graph, seed: int = 0) -> Graph:
        if self.min_rating is not None:
            graph = _accounted(graph, _rated_at_least(graph, self.min_rating), f"filter.min_rating={self.min_rating:g}")
        if self.core:
            graph = _accounted(graph, _core(graph, self.core), f"filter.core={self.core}")
        if self.friends == "none":
            note = f"filter.friends=none removed {graph.social.nnz:,} social links"
            return replace(graph, social=sp.csr_array(graph.social.shape)).noting(note)
        if self.friends == "shuffled":
            social = _shuffled(graph, generator(seed, "friends"))
            moved = social.nnz - social.multiply(graph.social).nnz
            note = f"filter.friends=shuffled moved {moved:,} of {social.nnz:,} social links, and kept every degree"
            return replace(graph, social=social).noting(note)
        return graph


def _accounted(before: Graph, after: Graph, setting: str) -> Graph:
    if not after.interactions.nnz:
        raise BenchError(f"{setting} leaves none of the {before.interactions.nnz:,} links of {before.name}; lower it")
    return after.noting(
        f"{setting} removed {before.interactions.nnz - after.interactions.nnz:,} links to items, "
        f"{before.n_users - after.n_users:,} users, {before.n_items - after.n_items:,} items and "
        f"{before.social.nnz - after.social.nnz:,} social links"
    )


def _rated_at_least(graph: Graph, least: float) -> Graph:
    """An item with no rating left goes too. A user stays, since a walk can still pass through them."""
    kept = graph.without(np.flatnonzero(graph.interactions.data < least))
    return kept.select(np.arange(graph.n_users), np.unique(kept.interactions.indices))


def _core(graph: Graph, least: int) -> Graph:
    """Each round looks only at the links of those who went in the round before."""
    links = graph.interactions
    both = sp.block_array([[None, links], [links.T, None]], format="csr")
    degrees = np.diff(both.indptr).astype(np.int64)
    gone = degrees < least
    going = np.flatnonzero(gone)
    while len(going):
        touched, losses = np.unique(both[going].indices, return_counts=True)
        degrees[touched] -= losses
        going = touched[(degrees[touched] < least) & ~gone[touched]]
        gone[going] = True
    return graph.select(np.flatnonzero(~gone[: graph.n_users]), np.flatnonzero(~gone[graph.n_users :]))


def _shuffled(graph: Graph, rng: np.random.Generator) -> sp.csr_array:
    """Pairs of links swap their ends, unless that makes a self-link or a repeat. Mutual links stay mutual."""
    by_id, n = graph.users.argsort(), graph.n_users
    social = graph.social[by_id][:, by_id].sorted_indices()
    mutual = not (social != social.T).nnz
    links = (sp.triu(social, format="csr") if mutual else social).tocoo()
    sources, targets = links.row.astype(np.int64), links.col.astype(np.int64)

    def keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.minimum(one, other) * n + np.maximum(one, other) if mutual else one * n + other

    for _ in range(_SWAP_ROUNDS):
        if mutual:
            turned = rng.random(links.nnz) < 0.5
            sources, targets = np.where(turned, targets, sources), np.where(turned, sources, targets)
        pairs = rng.permutation(links.nnz)[links.nnz % 2 :].reshape(2, -1)
        starts, ends = sources[pairs], targets[pairs[::-1]]
        proposed = keys(starts, ends)
        taken = np.sort(np.append(proposed, keys(sources, targets)))
        repeats = pd.Index(proposed.ravel()).isin(taken[1:][taken[1:] == taken[:-1]]).reshape(pairs.shape)
        allowed = ~(repeats | (starts == ends)).any(axis=0)
        targets[pairs[:, allowed]] = ends[:, allowed]
    shuffled = sp.csr_array((links.data, (by_id[sources], by_id[targets])), shape=social.shape)
    return shuffled + shuffled.T if mutual else shuffled
