"""Mask links of the training graph, and see what the routes make of them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.learned.evidence import Evidence, Explorer
from bench.methods.learned.settings import Plan, Settings
from bench.numerics.products import inverse, scaled

Example = tuple[Evidence, np.ndarray]  # with the gain of finding each place's item, which is 0 unless it was masked

_FOLDS, _ROUNDS = 10, 8  # each round masks another tenth of the links
_ENOUGH_LINKS = 90_000
MOST_BYTES = 2.5e9
_USERS_AT_ONCE = 1024
_USERS_IN_A_BATCH = 64  # on any graph, so that an update costs and teaches the same


def masked_examples(graph: Graph, settings: Settings, plan: Plan, rng: np.random.Generator) -> Iterator[Example]:
    links, worth = graph.owned.tocoo(), settings.worth(graph)
    users_left, links_left, bytes_left = settings.examples, _ENOUGH_LINKS, MOST_BYTES
    for fold in np.array_split(rng.permutation(links.nnz), _FOLDS)[:_ROUNDS]:
        users = rng.permutation(np.unique(links.row[fold]))[:users_left]
        if not len(users) or links_left <= 0 or users_left < settings.examples / 10:
            return
        masked = fold[np.isin(links.row[fold], users)]
        users_left, links_left = users_left - len(users), links_left - len(masked)
        explorer = Explorer(graph.without(masked), settings, plan)
        gains = sp.csr_array((worth[links.col[masked]], (links.row[masked], links.col[masked])), shape=links.shape)
        if not settings.pools_links:
            gains = scaled(gains, rows=inverse(np.sqrt(np.diff(gains.indptr))))
        for some in np.split(users, range(_USERS_AT_ONCE, len(users), _USERS_AT_ONCE)):
            batches = explorer.by_blocks(some, partial(_example, explorer, gains), _USERS_IN_A_BATCH)
            for example in filter(None, batches):
                evidence = example[0]
                bytes_left -= 2 * evidence.routes.nbytes + evidence.context.nbytes
                bytes_left -= sum(each.features.nbytes + 8 * each.arrivals.nnz for each in evidence.steps)
                yield example
            if bytes_left <= 0:
                return
        del explorer  # freed before the next is built


def _example(explorer: Explorer, gains: sp.csr_array, users: np.ndarray) -> Example | None:
    """A user whose shortlist has no masked link teaches nothing, and is left out."""
    items = explorer.shortlists(prior := explorer.prior(users))
    found = (gains[users[:, None], items].toarray() * (items >= 0)).astype(np.float32)
    rows = np.flatnonzero(found.any(axis=1))
    return (explorer.evidence(users[rows], prior[rows], items[rows]), found[rows]) if len(rows) else None
