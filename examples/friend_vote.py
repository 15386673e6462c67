"""A method of your own. Try it with

python -m bench experiment=compare dataset=filmtrust methods.mine._target_=examples/friend_vote.py:FriendVote
"""

from dataclasses import dataclass

import numpy as np

import bench


@dataclass(frozen=True)
class FriendVote:
    """Each friend votes for the items that they own, and everyone else adds `prior` votes between them."""

    prior: float | None = bench.tuned(0.1, 1, 10, 100)  # left unset, it is tuned on validation links

    def fit(self, graph: bench.Graph) -> Votes:
        return Votes(graph, self.prior * graph.owners / graph.n_users)


@dataclass(frozen=True)
class Votes:
    graph: bench.Graph  # the training graph: `owned` is users × items and `social` users × users, both CSR
    background: np.ndarray

    def score(self, users: np.ndarray) -> np.ndarray:
        return (self.graph.social[users] @ self.graph.owned).toarray() + self.background
