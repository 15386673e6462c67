"""Routes through other users: friends, their friends, and users with similar items."""

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.methods.common import by_item
from bench.methods.learned.family import Found, Nomination, Steps
from bench.numerics.neighbours import CosineIndex
from bench.numerics.products import inverse, powered, row_sums, scaled, stochastic
from bench.numerics.shortlist import meetings
from bench.numerics.sparse_rows import products_at, sparse_product
from bench.numerics.strongest import strongest, strongest_products
from bench.seeds import generator

_REACH = 300  # users at which a second hop, or a jump, can end
_NEAR_FRIENDS, _NEAR_USERS = 30, 80  # of those, the ones that a learned step can go to
_MOST_CANDIDATES = 100_000  # users who are searched for similar ones


class ThroughUsers:
    def __init__(self, graph: Graph, profiles: sp.csr_array, friends: bool, jumps: bool) -> None:
        self.owned, self.profiles, self.has_friends = graph.owned, profiles, friends
        self.history, self.picks = np.diff(graph.owned.indptr), stochastic(graph.owned)
        self.absorption = scaled(graph.owned, rows=inverse(np.sqrt(self.history)))
        candidates = generator("candidates").permutation(graph.n_users)[:_MOST_CANDIDATES]
        self.index = CosineIndex(graph.owned, np.sort(candidates)) if jumps else None
        self.follows = graph.social.maximum(0) if friends else sp.csr_array(graph.social.shape)
        self.friends = self.follows.maximum(self.follows.T).tocsr()
        self.degree, self.hop = np.diff(self.friends.indptr), stochastic(self.friends)
        self.about_items = [stochastic(by_item(graph)) @ np.log1p(self.degree)] * friends

    def nominations(self, users: np.ndarray) -> list[Nomination]:
        first, second, far, near = self._others(users)
        ways = [(0.5, first), (0.5, second)] * self.has_friends + [(0.5, powered(near, 2)), (0.5, far)] * bool(
            self.index
        )
        return [(weight, sparse_product(others, self.absorption)) for weight, others in ways]

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        first, second, far, near = self._others(users)
        ways = dict[str, tuple[sp.csr_array, sp.csr_array]]()
        if self.has_friends:
            ways |= {"friends": (first, self.absorption), "friends of friends": (second, self.absorption)}
        if self.index:
            ways |= {
                "80 users": (powered(near, 2), self.absorption),
                "300 users": (stochastic(far), self.picks),
                "300 users, squared": (powered(far, 2), self.owned),
                "300 users, fourth power": (powered(far, 4), self.owned),
            }
        targets = first + near + strongest(second, _NEAR_FRIENDS, ties=False)
        return Found(
            {name: products_at(*way, items) for name, way in ways.items()},
            [np.log1p(self.degree[users]), row_sums(near) * inverse(np.diff(near.indptr))],
            [self._steps(users, items, targets, second.sorted_indices())],
        )

    def _others(self, users: np.ndarray) -> tuple[sp.csr_array, ...]:
        """Weights of friends, of friends of friends, of similar users, and of the most similar."""
        first = self.hop[users]
        far = self.index.search(users, _REACH).weights(_REACH) if self.index else sp.csr_array(first.shape)
        second = strongest_products(first, self.hop, _REACH, users, ties=False)
        return first, second, far, strongest(far, _NEAR_USERS, ties=False)

    def _steps(self, users: np.ndarray, items: np.ndarray, targets: sp.csr_array, second: sp.csr_array) -> Steps:
        cosines, arrivals = meetings(self.profiles, users, targets, items)
        rows, ends = np.repeat(np.arange(len(users)), np.diff(targets.indptr)), targets.indices
        starts, closest = users[rows], np.zeros(len(users))
        np.maximum.at(closest, rows, cosines)
        features = [cosines, np.log(cosines + 0.01), cosines * inverse(closest)[rows]]
        features += [np.log1p(self.history[who]) for who in (starts, ends)]
        if self.has_friends:
            friendship, common_friends = _at(self.friends[users], rows, ends), _at(second, rows, ends)
            features += [
                friendship > 0,
                np.log1p(friendship),
                _at(self.follows[users], rows, ends) > 0,
                np.log(common_friends * self.degree[starts] + 1e-3),
                *(np.log1p(self.degree[who]) for who in (starts, ends)),
            ]
        return Steps(np.stack(features, axis=-1, dtype=np.float32), arrivals)


def _at(matrix: sp.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.empty(0)
