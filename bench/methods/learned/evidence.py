"""Shortlist each user's items, and gather what every route says of them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from bench.data.graph import Graph
from bench.methods.learned.family import Family, Nominator, Steps
from bench.methods.learned.ridge import ItemRidge, UserRidge
from bench.methods.learned.settings import Plan, Settings
from bench.methods.learned.spectral import Spectral
from bench.methods.learned.through_items import ThroughItems
from bench.methods.learned.through_users import ThroughUsers
from bench.methods.utility import estimated_utility
from bench.numerics.products import row_sums, scaled, stochastic
from bench.numerics.shortlist import keep_shares_of_best
from bench.numerics.similarity import inverse_norms
from bench.numerics.sparse_rows import products_at, sparse_product
from bench.numerics.strongest import padded_columns, strongest, strongest_of_dense
from bench.numerics.threads import in_parallel

_TRACE = 1e-3  # the weight of popularity in the prior
_SMOOTHING = 10  # items added to each count of Good and Turing's ratio


@dataclass(frozen=True)
class Evidence:
    """All that is known of some users' shortlisted items. Each array ends in users × places."""

    items: np.ndarray  # -1 marks an empty place
    names: list[str]  # of the routes
    routes: np.ndarray  # the first is the prior, which made the shortlist
    context: np.ndarray  # features of the item, the first being its utility's logarithm, and of the user
    steps: list[Steps]


class Explorer:
    def __init__(self, graph: Graph, settings: Settings, plan: Plan) -> None:
        self.owned, self.worth, self.places = graph.owned, settings.worth(graph), min(settings.shortlist, graph.n_items)
        utility, popularity = estimated_utility(graph.owners, graph.n_users), np.log1p(graph.owners)
        weighted = scaled(graph.owned, columns=np.sqrt(utility) / (graph.owners + 1) ** 0.25)
        profiles = scaled(weighted, rows=inverse_norms(weighted))  # unit rows, in which rare items count more
        best = Nominator(graph.owned, self.worth, 2 * self.places)
        self.families: list[Family] = [ThroughUsers(graph, profiles, plan.friends, settings.jumps)]
        if settings.item_steps:
            self.families.append(ThroughItems(graph))
        if settings.ridge:
            self.families.append(UserRidge(graph, profiles, best) if plan.ridge_over_users else ItemRidge(graph, best))
        if plan.vectors:
            self.families.append(Spectral(graph, plan.vectors, best))
        about_items = [np.log(utility), popularity, _unseen_per_owner(graph.owners)]
        self.about_items = np.array(about_items + [row for each in self.families for row in each.about_items], "f4")
        self.about_users = [np.log1p(np.diff(graph.owned.indptr)), stochastic(graph.owned) @ popularity]
        self.popular = strongest_of_dense((graph.owners * self.worth)[None], 2 * self.places)
        self.popular.data /= self.worth[self.popular.indices]
        self.rest = (_TRACE**2 * graph.owners / graph.n_users)[None]

    def prior(self, users: np.ndarray) -> sp.csr_array:
        """A weighted sum of the routes' shares of their best. It is empty for a user whom no route takes anywhere."""
        nominations = [each for family in self.families for each in family.nominations(users)]
        nominations.append((_TRACE, self.popular[np.zeros(len(users), int)]))
        for _, scores in nominations:
            keep_shares_of_best(scores, self.worth, self.owned[users])
        weights = np.repeat([[weight for weight, _ in nominations]], len(users), axis=0)
        weights[:, -1] *= sum((row_sums(scores) for _, scores in nominations[:-1]), np.zeros(len(users))) > 0
        mixer = sp.hstack([sp.diags_array(column) for column in weights.T], format="csr")
        return sparse_product(mixer, sp.vstack([scores for _, scores in nominations], format="csr"))

    def shortlists(self, prior: sp.csr_array) -> np.ndarray:
        prior.eliminate_zeros()
        return padded_columns(strongest(prior, self.places, ties=False), self.places)

    def evidence(self, users: np.ndarray, prior: sp.csr_array, items: np.ndarray) -> Evidence:
        found = [family.found(users, items) for family in self.families]
        routes = {"prior": products_at(sp.eye_array(len(users), format="csr"), prior, items)}
        routes |= {name: scores for each in found for name, scores in each.routes.items()}
        about_users = [row[users] for row in self.about_users] + [row for each in found for row in each.about_users]
        context = self.about_items[:, items], np.repeat(np.array(about_users, "f4")[..., None], self.places, axis=2)
        listed = np.array(list(routes.values()), np.float32) * (items >= 0)
        return Evidence(items, list(routes), listed, np.concatenate(context), [s for each in found for s in each.steps])

    def by_blocks[T](self, users: np.ndarray, work: Callable[[np.ndarray], T], size: int | None = None) -> list[T]:
        """Each thread takes whole blocks. Unless told their size, they pay for workspaces as wide as the graph."""
        size = size or max(64, max(self.owned.shape) // 2000)
        blocks = [users[start : start + size] for start in range(0, len(users), size)]
        with threadpool_limits(1, "blas"):
            pieces = in_parallel(lambda first, last: list(map(work, blocks[first:last])), len(blocks), pieces=32)
        return [each for piece in pieces for each in piece]


def _unseen_per_owner(owners: np.ndarray) -> np.ndarray:
    """Good and Turing's estimate of how many links an item has yet to get, over those it has, as a logarithm."""
    items_with = np.bincount(owners, minlength=owners.max() + 2) + _SMOOTHING
    return np.log(items_with[owners + 1] / items_with[owners])
