"""A synthetic stand-in for Singh et al.'s proprietary gaming data, calibrated to what their paper says of it."""

from typing import Annotated

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import Field, NonNegativeInt

from bench.data.graph import Graph
from bench.errors import BenchError, Infeasible
from bench.memory import require_memory
from bench.numerics.products import scaled
from bench.numerics.similarity import inverse_norms
from bench.schema import schema
from bench.seeds import generator

ITEMS = 435
_TASTES = 24  # of each of two sorts; a community is one pair of them
_TASTE_SPREAD = 1.4  # of the logarithm by which a taste favours an item; wide enough to reach Last.fm's homophily
_PURCHASE_SHAPE, _MEAN_PURCHASES = 3.0, 50.0  # negative binomial; buying an item twice counts once
_DEGREE_EXPONENT, _DEGREE_CUT_OFF = 0.7, 20.0
_BYTES_A_USER = 900


@schema
class Gaming:
    """Each user has a community, whose two tastes tilt a power law over items.

    `homophily` is how much more alike friends are than chance: 0.2 makes their mean item cosine 1.2 times that of
    shuffled links, as on FilmTrust, and 0 makes links carry no information. `sample` keeps about that many users, each
    with a friend among them, and drops the links that leave the sample.
    """

    users: Annotated[int, Field(ge=500, le=50_000_000)] = 900_000
    sample: Annotated[int, Field(ge=100)] | None = None
    homophily: Annotated[float, Field(ge=0)] = 0.2
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if self.sample and self.sample > self.users:
            raise ValueError(f"sample={self.sample} is more than users={self.users}; lower it, or set it to null")

    def load(self) -> Graph:
        try:
            require_memory(_BYTES_A_USER * self.users, f"{self.users:,} users")
        except Infeasible as why:
            raise BenchError(f"the generator {why}; lower dataset.users") from None
        tastes = _tastes(generator(self.seed, "tastes"))
        communities = generator(self.seed, "users").integers(len(tastes), size=self.users, dtype=np.int16)
        owned = _purchases(tastes, communities, generator(self.seed, "purchases"))
        friends = _friendships(communities, self._inside_share(tastes), generator(self.seed, "friends"))
        users: pd.Index = pd.RangeIndex(self.users)
        if self.sample:
            kept = _subsample(friends, self.sample, generator(self.seed, "sample"))
            users, owned, friends = users[kept], owned[kept], friends[kept][:, kept]
        name = "gaming_small" if self.sample else "gaming_large"
        return Graph(users, pd.RangeIndex(ITEMS), _ones(owned), _ones(friends), name=name, caveat="synthetic stand-in")

    def _inside_share(self, tastes: np.ndarray) -> float:
        """The share of friendships that must stay inside a community for the homophily asked for."""
        communities = np.repeat(np.arange(len(tastes), dtype=np.int16), 100)
        owned = _ones(_purchases(tastes, communities, generator(self.seed, "calibration")))
        members = len(communities) // len(tastes)
        inside = sp.csr_array((np.ones(len(communities)), (communities, np.arange(len(communities)))))
        sums = (inside @ scaled(owned, rows=inverse_norms(owned))).toarray()
        within = ((sums**2).sum(axis=1) - members).mean() / (members * (members - 1))
        most = (
            within
            / (((sums.sum(axis=0) ** 2).sum() - len(communities)) / (len(communities) * (len(communities) - 1.0)))
            - 1
        )
        if self.homophily > most:
            raise BenchError(f"dataset.homophily={self.homophily} is out of reach; use at most {most - 0.005:.2f}")
        return float(self.homophily / most)


def _tastes(rng: np.random.Generator) -> np.ndarray:
    """For each community, the chance that a purchase is of each item."""
    # A shifted power law, with the top 1% of items each owned by over half the users and the top 7.5% by over a tenth.
    target = 290 / (np.arange(1, ITEMS + 1) + 19.0) ** 2
    logs = rng.standard_normal((_TASTES, 1, ITEMS)) + rng.standard_normal((_TASTES, ITEMS))
    tastes = np.exp(_TASTE_SPREAD * logs).reshape(-1, ITEMS) * target
    for _ in range(40):
        tastes /= tastes.sum(axis=1, keepdims=True)
        missed = (1 - tastes) * (1 + (_MEAN_PURCHASES - 1) / _PURCHASE_SHAPE * tastes) ** -_PURCHASE_SHAPE
        shares = 1 - missed.mean(axis=0)
        tastes *= np.log1p(-target) / np.log1p(-shares)
    return tastes / tastes.sum(axis=1, keepdims=True)


def _purchases(tastes: np.ndarray, communities: np.ndarray, rng: np.random.Generator) -> sp.csr_array:
    order, blocks = np.argsort(communities, kind="stable"), []
    for taste, members in zip(tastes, np.bincount(communities, minlength=len(tastes)), strict=True):
        counts = 1 + rng.negative_binomial(
            _PURCHASE_SHAPE, _PURCHASE_SHAPE / (_PURCHASE_SHAPE + _MEAN_PURCHASES - 1), members
        )
        # Dealing out a multinomial total is the same as drawing each purchase, and several times quicker.
        items = np.repeat(np.arange(ITEMS, dtype=np.int32), rng.multinomial(counts.sum(), taste))
        buyers = rng.permutation(np.repeat(np.arange(members, dtype=np.int32), counts))
        owned = np.zeros(members * ITEMS, bool)
        owned[buyers * ITEMS + items] = True
        cells = np.flatnonzero(owned).astype(np.int32)
        starts = np.searchsorted(cells, ITEMS * np.arange(members + 1)).astype(np.int32)
        blocks.append(sp.csr_array((np.ones(len(cells), bool), cells % ITEMS, starts), shape=(members, ITEMS)))
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return sp.vstack(blocks, format="csr")[places]


def _friendships(communities: np.ndarray, inside_share: float, rng: np.random.Generator) -> sp.csr_array:
    """A configuration model: the ends of links are paired at random, a share of them within their community."""
    n, possible = len(communities), np.arange(1, int(6 * _DEGREE_CUT_OFF))
    chances = possible**-_DEGREE_EXPONENT * np.exp(-((possible / _DEGREE_CUT_OFF) ** 2))
    ends = rng.permutation(np.repeat(np.arange(n, dtype=np.int32), rng.choice(possible, n, p=chances / chances.sum())))
    inside = ends[: 2 * int(inside_share * len(ends) / 2)]
    inside[:] = inside[np.argsort(communities[inside], kind="stable")]
    pairs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    lonely = np.flatnonzero(np.bincount(pairs.ravel(), minlength=n) == 0)
    pairs = np.vstack(
        [pairs, np.column_stack([lonely, (lonely + rng.integers(1, n, len(lonely))) % n])], dtype=np.int32
    )
    one_way = sp.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(n, n))
    return one_way + one_way.T


def _subsample(friends: sp.csr_array, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw users one by one until `size` of them have a friend among the drawn, and keep those."""
    turn = rng.permutation(friends.shape[0])
    joins = np.maximum(turn, np.minimum.reduceat(turn[friends.indices], friends.indptr[:-1]))
    return np.flatnonzero(joins <= np.partition(joins, size - 1)[size - 1])


def _ones(pattern: sp.csr_array) -> sp.csr_array:
    pattern.sort_indices()
    return sp.csr_array((np.ones(pattern.nnz), pattern.indices, pattern.indptr), shape=pattern.shape)
