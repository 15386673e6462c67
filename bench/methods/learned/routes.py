"""The ways from a user to an item, which shortlist the items and are the evidence that `Learned` weighs."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.learned.ridge import fit_ridge
from bench.methods.learned.settings import Settings
from bench.methods.utility import estimated_utility
from bench.numerics.neighbours import CosineIndex
from bench.numerics.products import inverse, scaled, sparse_sparse, stochastic
from bench.numerics.shortlist import add_share_of_best, meetings
from bench.numerics.similarity import inverse_norms
from bench.numerics.strongest import best_columns, strongest, strongest_products

_SIMILAR_ITEMS = 50
_REACH = 300  # users at which a second hop, or a jump, can end
_NEAR_FRIENDS, _NEAR_USERS = 30, 80  # of those, the ones that a learned transition can go to


@dataclass(frozen=True)
class Evidence:
    """All that is known of some users' shortlisted items, and of the users that they can step to."""

    items: np.ndarray  # users × places; -1 marks an empty place
    prior: np.ndarray  # users × places: the score that made the shortlist
    routes: np.ndarray  # users × places × routes
    context: np.ndarray  # users × places × features
    transitions: np.ndarray  # transitions × features
    arrivals: sp.csc_array  # (users · places) × transitions: 1 if the transition leads to an owner of the item


class Routes:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        self.settings, self.owned, self.owners = settings, graph.owned, graph.owners
        self.history = np.diff(graph.owned.indptr)
        self.utility = estimated_utility(graph.owners, graph.n_users)
        # Orders the items that no route reaches, and fills the shortlist of a user with no links.
        self.fallback = 1e-3 * graph.owners * self.utility / graph.n_users
        self.absorption = scaled(graph.owned, rows=inverse(np.sqrt(self.history)))
        weighted = scaled(graph.owned, columns=np.sqrt(self.utility) / (graph.owners + 1) ** 0.25)
        self.profiles = scaled(weighted, rows=inverse_norms(weighted))  # unit rows, in which rare items count more
        self.index = CosineIndex(graph.owned) if settings.jumps else None
        self.picks = stochastic(graph.owned)
        self.follows = graph.social.maximum(0) if settings.social else sp.csr_array(graph.social.shape)
        self.friends = self.follows.maximum(self.follows.T).tocsr()
        self.degree, self.steps = np.diff(self.friends.indptr), stochastic(self.friends)
        self.similar_items = self._similar_items() if settings.item_steps else []
        self.ridge = fit_ridge(graph.owned, graph.owners, self.profiles) if settings.ridge else None
        self.about_items = [np.log1p(graph.owners), np.log(self.utility), *(self.ridge.record if self.ridge else ())]

    def _similar_items(self) -> list[sp.csr_array]:
        """Cosines, and their cubes, which let one close item outweigh many loose ones."""
        norms = np.sqrt(self.absorption.sum(axis=0) + 1)
        items = np.arange(len(norms))
        cosines = strongest_products(
            self.owned.T.tocsr(), self.absorption, _SIMILAR_ITEMS, items, (norms, norms, 0.0), ties=False
        )
        return [cosines, sp.csr_array((cosines.data**3, cosines.indices, cosines.indptr), shape=cosines.shape)]

    def explore(self, users: np.ndarray) -> tuple[np.ndarray, Evidence]:
        """The prior score of every item, and the evidence on the best of those that are not owned."""
        own, first = self.owned[users], self.steps[users]
        second = strongest_products(first, self.steps, _REACH, users, ties=False)
        far = self.index.search(users, _REACH).weights(_REACH) if self.index else sp.csr_array(first.shape)
        near = strongest(far, _NEAR_USERS, ties=False)
        routes: list[tuple[np.ndarray, float]] = []  # dense scores, and their weight in the prior
        if self.friends.nnz:
            routes += [(sparse_sparse(hop, self.absorption), 1) for hop in (first, second)]
        if self.index:
            routes += [
                (sparse_sparse(near.power(2), self.absorption), 0.5),
                (sparse_sparse(stochastic(far), self.picks), 0.5),
            ]
        routes += [(sparse_sparse(own, similar), 0.5) for similar in self.similar_items]
        if self.ridge:
            routes += [(np.ascontiguousarray(scores), 1) for scores in self.ridge.scores(users)]

        prior = np.tile(self.fallback, (len(users), 1))
        prior[own.nonzero()] = 0
        for scores, weight in routes:
            add_share_of_best(scores, self.utility, own, weight, prior)
        items = best_columns(prior, min(self.settings.shortlist, own.shape[1]))
        listed = np.zeros((*items.shape, len(routes)))
        for index, (scores, _) in enumerate(routes):
            listed[..., index] = np.take_along_axis(scores, items, 1).clip(0) * (items >= 0)
        about_users = (
            np.log1p(self.history[users]),
            np.log1p(self.degree[users]),
            self.picks[users] @ self.utility,
            near.sum(axis=1) * inverse(np.diff(near.indptr)),
        )
        context = np.broadcast_arrays(*(each[items] for each in self.about_items), *np.array(about_users)[..., None])
        targets = first + near + strongest(second, _NEAR_FRIENDS, ties=False)
        transitions = self._transitions(users, items, targets, second.sorted_indices())
        return prior, Evidence(items, np.take_along_axis(prior, items, 1), listed, np.stack(context, -1), *transitions)

    def _transitions(
        self, users: np.ndarray, items: np.ndarray, targets: sp.csr_array, second: sp.csr_array
    ) -> tuple[np.ndarray, sp.csc_array]:
        """The features of each step from a user to one of `targets`, and the shortlisted items that it arrives at."""
        cosines, arrivals = meetings(self.profiles, users, targets, items)
        rows, ends = np.repeat(np.arange(len(users)), np.diff(targets.indptr)), targets.indices
        starts, closest = users[rows], np.zeros(len(users))
        np.maximum.at(closest, rows, cosines)
        friendship, common_friends = _at(self.friends[users], rows, ends), _at(second, rows, ends)
        features = [
            friendship > 0,
            np.log1p(friendship),
            _at(self.follows[users], rows, ends) > 0,
            np.log(common_friends * self.degree[starts] + 1e-3),
            cosines,
            np.log(cosines + 0.01),
            cosines * inverse(closest)[rows],
            *(np.log1p(size[who]) for size in (self.history, self.degree) for who in (starts, ends)),
        ]
        return np.stack(features, axis=-1), arrivals


def _at(matrix: sp.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.empty(0)
