"""Scores move in tiles, so that nothing ever holds all users × all items."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

TILE_CELLS = 3_000_000  # 24 MB of scores: large enough to keep threads busy, small enough to be reused from cache


@dataclass(frozen=True)
class Query:
    """The users to score, and the items whose scores are needed before any others."""

    users: np.ndarray
    n_items: int
    first_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    rough: bool = False  # whether single precision will do, as it does for lists but not for counting ties

    def user_blocks(self, depth: int = 1, least: int = 8, most: int = TILE_CELLS) -> Iterator[tuple[int, np.ndarray]]:
        """`(start, users)` for blocks whose `depth` dense layers fill about one tile, in multiples of `least`."""
        size = min(most, max(1, TILE_CELLS // (depth * max(self.n_items, 1) * least)) * least)
        for start in range(0, len(self.users), size):
            yield start, self.users[start : start + size]

    def item_blocks(self, size: int) -> Iterator[np.ndarray]:
        """Every item once, with all of `first_items` in the first block."""
        order = np.concatenate([self.first_items, np.setdiff1d(np.arange(self.n_items), self.first_items)])
        head = max(size, len(self.first_items))
        yield order[:head]
        for start in range(head, self.n_items, size):
            yield order[start : start + size]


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
    lifts: np.ndarray | None = None  # models × all items: multiplies a positive score, and divides a negative one
