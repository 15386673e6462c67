"""Scores move in tiles, so that nothing ever holds all users × all items."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from bench.numerics.products import sparse_sparse
from bench.numerics.sparse_rows import steps_by_row

TILE_CELLS = 3_000_000  # 24 MB of scores: large enough to keep threads busy, small enough to be reused from cache
CANCELLED = 1e-13  # when two terms cancel, up to this share of one is left as rounding, and is set to 0
_SPARSE_STEP_COST = 2  # one sparse multiplication costs as much as this many cells of a dense row


@dataclass(frozen=True)
class Query:
    """The users to score, and the items whose scores are needed before any others."""

    users: np.ndarray
    n_items: int
    first_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    rough: bool = False  # whether single precision will do, as it does for lists but not for counting ties
    still_open: Callable[[], np.ndarray] | None = None  # marks the users for whom more scores could change anything

    def user_blocks(self, depth: int = 1, least: int = 8, most: int = TILE_CELLS) -> Iterator[tuple[int, np.ndarray]]:
        """`(start, users)` for blocks whose `depth` dense layers fill about one tile, in multiples of `least`."""
        size = min(most, max(1, TILE_CELLS // (depth * max(self.n_items, 1) * least)) * least)
        for start in range(0, len(self.users), size):
            yield start, self.users[start : start + size]

    def sparse_blocks(self, most: int = TILE_CELLS) -> Iterator[tuple[int, np.ndarray]]:
        """Blocks for `Sparse` tiles, each large enough to pay for a workspace as wide as the catalogue."""
        return self.user_blocks(least=(size := max(4096, self.n_items // 32)), most=min(size, most))

    def item_blocks(self, size: int) -> Iterator[np.ndarray]:
        """Every item once, with all of `first_items` in the first block."""
        order = np.concatenate([self.first_items, np.setdiff1d(np.arange(self.n_items), self.first_items)])
        head = max(size, len(self.first_items))
        yield order[:head]
        for start in range(head, self.n_items, size):
            yield order[start : start + size]


Index = np.ndarray | slice
Scorer = Callable[[Index, Index], np.ndarray]  # some of the rows of a block of users, at some items
ALL = slice(None)


class Lifts(NamedTuple):
    """A factor for each item, which multiplies a positive score and divides a negative one."""

    factors: np.ndarray  # rows × items; the same array in every tile
    rows: np.ndarray  # the row of each model


NO_LIFTS = Lifts(np.empty((0, 0)), np.empty(0, np.int64))


@dataclass(frozen=True)
class Tile:
    """Scores of `query.users[start:]` for some items, under some models. Valid until the next tile is asked for.

    Model `models[m]` scores `mix[m] @ terms[user]`, so terms that a grid shares are held once.
    """

    models: Sequence[int]
    start: int
    terms: np.ndarray  # users × terms × items
    mix: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))  # models × terms
    items: np.ndarray | None = None  # a block from `query.item_blocks`; unset, all items
    lifts: Lifts | None = None  # of all items

    @property
    def cells(self) -> int:
        return self.terms.shape[0] * self.terms.shape[2]


@dataclass(frozen=True)
class Sparse:
    """Scores of `query.users[start:]`, as `left @ right + shares @ rest`, with no dense row.

    `rest` is a few non-negative vectors, such as popularity, that order the items which a user does not reach. For a
    grid, the rows are every user's first term, then every user's second, and so on, which are mixed as in `Tile`.
    """

    left: sp.csr_array
    right: sp.csr_array
    rest: np.ndarray | None = None  # vectors × items; the same array in every tile, since it is sorted once
    shares: np.ndarray | None = None  # rows × vectors; no model's are negative
    lifts: Lifts | None = None
    mix: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))
    models: Sequence[int] = (0,)
    start: int = 0

    @property
    def n_users(self) -> int:
        return self.left.shape[0] // self.mix.shape[1]

    @property
    def cells(self) -> int:
        return self.n_users * self.right.shape[1]

    def is_crowded(self) -> bool:
        """Whether users reach so much that dense rows are quicker."""
        return bool(_SPARSE_STEP_COST * steps_by_row(self.left, self.right).mean() > self.right.shape[1])

    def dense(self, rows: Index = ALL) -> np.ndarray:
        """Some rows, before any mix or lift."""
        scores = sparse_sparse(self.left[rows], self.right)
        if self.rest is not None and self.shares is not None:
            scores += (rest := self.shares[rows] @ self.rest)
            scores[np.abs(scores) <= CANCELLED * rest] = 0
        return scores

    def dense_tiles(self) -> Iterator[Tile]:
        depth = self.mix.shape[1]
        for start, users in Query(np.arange(self.n_users), self.right.shape[1]).user_blocks(depth):
            terms = self.dense(np.add.outer(users, self.n_users * np.arange(depth)).ravel())
            yield Tile(
                self.models, self.start + start, terms.reshape(len(users), depth, -1), self.mix, None, self.lifts
            )
