"""Hold out social links by the pair of users, so that no test link has its reverse in training."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph, id_ranks
from bench.data.splits import Holdout, Split


def pair_graph(graph: Graph) -> Graph:
    """Each linked pair once, as a link from the user with the smaller id to an "item" that is the other user."""
    ends = _ends(graph)
    return _as_items(graph, sp.csr_array((np.ones(graph.social.nnz), ends), shape=graph.social.shape))


def pair_splits(graph: Graph, holdout: Holdout, seed: int, repeats: int) -> list[Split]:
    """Splits of a graph whose `interactions` are this one's social links. The sizes in `holdout` count pairs."""
    arcs, keys = _as_items(graph, graph.social), np.ravel_multi_index(_ends(graph), graph.social.shape)

    def arcs_of(split: Split, entries: np.ndarray) -> np.ndarray:
        pairs = split.links(entries)
        return np.flatnonzero(np.isin(keys, pairs.users * graph.n_users + pairs.items))

    splits = holdout.splits(pair_graph(graph), seed, repeats)
    return [Split(arcs, arcs_of(split, split.validation), arcs_of(split, split.test)) for split in splits]


def _ends(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    links, places = graph.social.tocoo(), id_ranks(graph.users)
    forward = places[links.row] < places[links.col]
    return np.where(forward, links.row, links.col), np.where(forward, links.col, links.row)


def _as_items(graph: Graph, links: sp.csr_array) -> Graph:
    return replace(graph, items=graph.users, interactions=links, titles=None, times=None, parts=None)
