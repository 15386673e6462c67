"""A synthetic stand-in for Singh et al.'s proprietary gaming data, fitted to figures that their paper prints."""

from typing import Annotated

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import Field, NonNegativeInt, PositiveFloat

from bench.data.graph import Graph
from bench.errors import BenchError, Infeasible
from bench.memory import require_memory
from bench.numerics.similarity import inverse_norms
from bench.schema import schema
from bench.seeds import generator

GAMES, FAMILY = 87, 5  # item 5g is game g, and the next four are its extensions
ITEMS = GAMES * FAMILY
_WITH_GAME = 0.98  # the chance that a purchase includes the game itself
_CIRCLE_SIZE, _FEWEST_CIRCLES = 30, 50
_MAINSTREAM_EVERY = 7  # one circle in seven is mainstream: enough for the small set at any homophily
_STEEP_SHARE = 0.8  # of its purchases; the rest follow the usual law, so that the small set has every item
_FOLLOWING, _LIST_LENGTH = 0.8, 64  # the chance that a purchase follows the circle's list; enough for homophily 0.9
_DEGREE_EXPONENT, _DEGREE_CUT_OFF = 0.7, 20.0
_QUANTILES, _BLOCK = 2**20, 20_000
_BYTES_A_USER, _BYTES_A_PURCHASE = 300, 8


@schema
class Buying:
    """What users buy. The defaults, and that of `homophily`, are fitted to published figures by `gaming_fit`."""

    purchases: Annotated[float, Field(gt=1, le=100)] = 12.3  # of a user, on average; an item bought twice counts once
    evenness: Annotated[float, Field(ge=0.1, le=100)] = 1.98  # the shape of their negative binomial
    shift: PositiveFloat = 3.82  # the appeal of the game of rank r is (r + shift)^-exponent
    exponent: Annotated[float, Field(ge=0, le=20)] = 1.82
    mainstream_exponent: Annotated[float, Field(ge=0, le=20)] = 3.89
    mainstream_following: Annotated[float, Field(ge=0, le=1)] = 0.575
    uptake: Annotated[float, Field(gt=0, lt=1)] = 0.335  # the k-th extension comes along at uptake · k^-fading
    fading: Annotated[float, Field(ge=0, le=20)] = 1.27


@schema
class Gaming:
    """Users buy games and extensions by a power law, and partly as the rest of their circle does.

    `homophily` is how much more alike friends are than chance: 0.2 makes their mean item cosine 1.2 times that of
    shuffled links among all the users, and 0 makes links carry no information. `sample` keeps about that many users,
    mainstream ones first and each with a friend among them, and drops the links that leave the sample.
    """

    users: Annotated[int, Field(ge=500, le=50_000_000)] = 900_000
    sample: Annotated[int, Field(ge=100)] | None = None
    homophily: Annotated[float, Field(ge=0)] = 0.213
    seed: NonNegativeInt = 0
    buying: Buying = Buying()

    def __post_init__(self) -> None:
        if self.sample and self.sample > self.users:
            raise ValueError(f"sample={self.sample} is more than users={self.users}; lower it, or set it to null")

    def load(self) -> Graph:
        try:
            each = _BYTES_A_USER + _BYTES_A_PURCHASE * self.buying.purchases
            require_memory(each * self.users, f"{self.users:,} users")
        except Infeasible as why:
            raise BenchError(f"the generator {why}; lower dataset.users") from None
        circles = _circles(self.users, generator(self.seed, "users"))
        owned = _ones(_purchases(self.buying, circles, generator(self.seed, "purchases")))
        friends = _friendships(circles, self._inside_share(circles, owned), generator(self.seed, "friends"))
        users: pd.Index = pd.RangeIndex(self.users)
        if self.sample:
            kept = _subsample(friends, _is_mainstream(circles), self.sample, generator(self.seed, "sample"))
            users, owned, friends = users[kept], owned[kept], friends[kept][:, kept]
        name = "gaming_small" if self.sample else "gaming_large"
        return Graph(users, pd.RangeIndex(ITEMS), owned, _ones(friends), name=name, caveat="synthetic stand-in")

    def _inside_share(self, circles: np.ndarray, owned: sp.csr_array) -> float:
        """The share of links' ends that must be paired inside a circle for the homophily asked for."""
        # Links that repeat inside a circle count once, so the share that is left is found by trial.
        few, shares = _circles(min(self.users, 10_000), generator(self.seed, "trial")), np.linspace(0, 1, 6)
        trials = (_friendships(few, share, generator(self.seed, "trial")).tocoo() for share in shares)
        inside = np.array([np.mean(few[links.row] == few[links.col]) for links in trials])
        reached = (inside - inside[0]) / (1 - inside[0]) * (_circle_likeness(circles, owned) - 1)
        if self.homophily > (most := max(reached[-1], 0)):
            raise BenchError(f"dataset.homophily={self.homophily} is out of reach; use at most {int(100 * most) / 100}")
        return float(np.interp(self.homophily, reached, shares))


def _circles(users: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(users).astype(np.int32) % max(_FEWEST_CIRCLES, users // _CIRCLE_SIZE)


def _is_mainstream(circles: np.ndarray) -> np.ndarray:
    return circles % _MAINSTREAM_EVERY == 0


def _baskets(buying: Buying) -> tuple[sp.csr_array, np.ndarray]:
    """The items of each possible purchase, and the purchase at each quantile: of the usual law, then the mainstream."""
    contents = np.arange(1, 2**FAMILY)[:, None] >> np.arange(FAMILY) & 1
    each = np.append(_WITH_GAME, buying.uptake * np.arange(1.0, FAMILY) ** -buying.fading)
    appeals = (1 + np.arange(GAMES) / (1 + buying.shift)) ** -np.array(
        [[buying.exponent], [buying.mainstream_exponent]]
    )
    usual, steep = appeals / appeals.sum(axis=1, keepdims=True)
    games = [usual, _STEEP_SHARE * steep + (1 - _STEEP_SHARE) * usual]
    chances = np.kron(games, np.where(contents, each, 1 - each).prod(axis=1))
    steps = np.rint(_QUANTILES * chances.cumsum(axis=1) / chances.sum(axis=1, keepdims=True)).astype(int)
    table = np.repeat(np.tile(np.arange(chances.shape[1], dtype=np.int16), 2), np.diff(steps, prepend=0).ravel())
    return sp.csr_array(np.kron(np.eye(GAMES, dtype=bool), contents > 0)), table


def _purchases(buying: Buying, circles: np.ndarray, rng: np.random.Generator) -> sp.csr_array:
    """A user's n-th purchase is the n-th on their circle's list, or a draw of their own from the same law."""
    baskets, table = _baskets(buying)
    lists, blocks = rng.integers(_QUANTILES, size=(circles.max() + 1) * _LIST_LENGTH, dtype=np.int32), []
    for block in np.split(circles, range(_BLOCK, len(circles), _BLOCK)):
        shape = buying.evenness
        counts = 1 + rng.negative_binomial(shape, shape / (shape + buying.purchases - 1), len(block))
        starts = np.append(0, counts.cumsum()).astype(np.int32)
        nth, circle = np.arange(starts[-1], dtype=np.int32) - np.repeat(starts[:-1], counts), np.repeat(block, counts)
        mainstream = np.repeat(_is_mainstream(block), counts)
        following = np.where(mainstream, buying.mainstream_following, _FOLLOWING)
        follows = (rng.random(len(nth), np.float32) < following) & (nth < _LIST_LENGTH)
        own = rng.integers(_QUANTILES, size=len(nth), dtype=np.int32)
        quantiles = np.where(follows, lists.take(circle * _LIST_LENGTH + nth, mode="clip"), own)
        picks = table.take(quantiles + _QUANTILES * mainstream)
        bought = sp.csr_array((np.ones(len(picks), bool), picks, starts), shape=(len(block), baskets.shape[0]))
        blocks.append((bought @ baskets).tocsc().tocsr())  # the quickest way to sort
    return sp.vstack(blocks, format="csr")


def _circle_likeness(circles: np.ndarray, owned: sp.csr_array) -> float:
    """The mean cosine of two users of one circle, over that of any two."""
    n, sizes = len(circles), np.bincount(circles)
    members = sp.csc_array((inverse_norms(owned, binary=True), circles, np.arange(n + 1, dtype=np.int32))).tocsr()
    sums = members @ owned
    within = (sums.data @ sums.data - n) / (sizes @ (sizes - 1))
    return float(within / (((sums.sum(axis=0) ** 2).sum() - n) / (n * (n - 1))))


def _friendships(circles: np.ndarray, inside_share: float, rng: np.random.Generator) -> sp.csr_array:
    """A configuration model: the ends of links are paired at random, a share of them within their circle."""
    n, possible = len(circles), np.arange(1, int(6 * _DEGREE_CUT_OFF))
    chances = possible**-_DEGREE_EXPONENT * np.exp(-((possible / _DEGREE_CUT_OFF) ** 2))
    ends = rng.permutation(np.repeat(np.arange(n, dtype=np.int32), rng.choice(possible, n, p=chances / chances.sum())))
    inside = ends[: 2 * int(inside_share * len(ends) / 2)]
    inside[:] = inside[np.sort(circles[inside].astype(np.int64) << 32 | np.arange(len(inside))) & 0xFFFFFFFF]
    pairs = ends[: len(ends) // 2 * 2].reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    lonely = np.flatnonzero(np.bincount(pairs.ravel(), minlength=n) == 0)
    pairs = np.vstack(
        [pairs, np.column_stack([lonely, (lonely + rng.integers(1, n, len(lonely))) % n])], dtype=np.int32
    )
    one_way = sp.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(n, n))
    return one_way + one_way.T


def _subsample(friends: sp.csr_array, first: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw users one by one, those marked in `first` before the rest, until `size` have a friend among the drawn."""
    turn = rng.permutation(len(first)) + len(first) * ~first
    joins = np.maximum(turn, np.minimum.reduceat(turn[friends.indices], friends.indptr[:-1]))
    return np.flatnonzero(joins <= np.partition(joins, size - 1)[size - 1])


def _ones(pattern: sp.csr_array) -> sp.csr_array:
    pattern.sort_indices()
    return sp.csr_array((np.ones(pattern.nnz), pattern.indices, pattern.indptr), shape=pattern.shape)
