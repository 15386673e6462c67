"""The contract between methods and whatever ranks their scores.

A method needs only `fit(graph).score(users)`. One that can share work across a grid of parameters, or is quicker a few
items at a time, also has a class method `score_grid(variants, graph, query)` that yields `Tile`s.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.schema import require_set

TILE_CELLS = 3_000_000  # 24 MB of scores: large enough to keep threads busy, small enough to be reused from cache


class Scorer(Protocol):
    def score(self, users: np.ndarray) -> np.ndarray:
        """A dense `len(users) × items` array; higher is better, and `-inf` ranks last."""
        ...


@runtime_checkable
class Method(Protocol):
    """A frozen dataclass of parameters. It may also have a `label`, and a `seed` field that runs fill in."""

    def fit(self, graph: Graph) -> Scorer: ...


@dataclass(frozen=True)
class Query:
    """The users to score, and the items whose scores are needed before any others."""

    users: np.ndarray
    n_items: int
    first_items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    rough: bool = False  # whether single precision will do, as it does for lists but not for counting ties

    def user_blocks(self, depth: int = 1, least: int = 8, most: int = TILE_CELLS) -> Iterator[tuple[int, np.ndarray]]:
        """`(start, users)` for blocks whose `depth` dense layers fill about one tile."""
        size = min(most, max(least, TILE_CELLS // (depth * max(self.n_items, 1))))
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
    """Scores of `query.users[start:]` for some items, under some variants. Valid until the next tile is asked for.

    Variant `variants[v]` scores `(mix[v] @ terms[user]) * scale`, so terms that a grid shares are held once.
    """

    variants: Sequence[int]
    start: int
    terms: np.ndarray  # users × terms × items
    mix: np.ndarray | None = None  # variants × terms; unset, each variant is one term
    items: np.ndarray | None = None  # a block from `query.item_blocks`; unset, all items
    scale: np.ndarray | None = None  # one factor for each of the graph's items


def label_of(method: Any) -> str:
    return str(getattr(method, "label", type(method).__name__))


def is_built_in(cls: type) -> bool:
    return cls.__module__.startswith("bench.")


def score_grid(variants: Sequence[Any], graph: Graph, query: Query) -> Iterator[Tile]:
    """Tiles that cover the query once for each variant. The variants are of one class, with no parameter unset."""
    if hasattr(variants[0], "score_grid"):
        yield from variants[0].score_grid(variants, graph, query)
        return
    for index, variant in enumerate(variants):
        # A method from elsewhere gets a copy, so that normalising in place cannot spoil the others' results.
        scorer = variant.fit(graph if is_built_in(type(variant)) else copy.deepcopy(graph))
        for start, users in query.user_blocks(least=64):
            scores = scorer.score(users.copy())
            if getattr(scores, "shape", None) != (len(users), graph.n_items) or not isinstance(scores, np.ndarray):
                raise BenchError(
                    f"{label_of(variant)} returned {type(scores).__name__} of shape {getattr(scores, 'shape', None)}; "
                    f"score(users) must return a dense array of shape {(len(users), graph.n_items)}"
                )
            yield Tile([index], start, scores[:, None, :])


@dataclass(frozen=True)
class GridScorer:
    """`score` for a method that is written as `score_grid`: its `fit` returns `GridScorer(self, graph)`."""

    method: Any
    graph: Graph

    def __post_init__(self) -> None:
        require_set(self.method)

    def score(self, users: np.ndarray) -> np.ndarray:
        out = np.empty((len(users), self.graph.n_items))
        for tile in self.method.score_grid([self.method], self.graph, Query(np.asarray(users), self.graph.n_items)):
            scores = tile.terms[:, 0] if tile.mix is None else tile.mix[0] @ tile.terms
            items = slice(None) if tile.items is None else tile.items
            out[tile.start : tile.start + len(scores), items] = (
                scores if tile.scale is None else scores * tile.scale[items]
            )
        return out
