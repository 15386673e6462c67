"""Where held-out links rank among a user's candidates, and each user's best candidates.

Candidates are the items that the user does not own in the training graph.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.data.splits import Links
from bench.errors import BenchError
from bench.numerics.ranks import Block, count_rivals, keep_best
from bench.numerics.threads import in_parallel, rows_of
from bench.scoring import Query, Tile, label_of, score_grid


@dataclass(frozen=True)
class Ranks:
    """For each variant and link: how many candidates score above it, and how many others tie with it."""

    above: np.ndarray
    tied: np.ndarray


def rank_links(
    variants: Sequence[Any], train: Graph, links: Links, by_index: bool = False, horizon: int | None = None
) -> Ranks:
    """Rank links under variants of one method. Ranks past `horizon`, if given, are only lower bounds."""
    users, starts = np.unique(links.users, return_index=True)
    starts, items = np.append(starts, len(links)), links.items.astype(np.int64)
    query = Query(users, train.n_items, np.unique(items))
    targets = np.full((len(variants), len(links)), np.nan)
    above, level = np.zeros((2, *targets.shape), np.int64)
    for tile, block in _blocks(score_grid(variants, train, query), train, users):
        tally = np.asarray(tile.variants, np.int64), starts[tile.start :], items, horizon or train.n_items, by_index
        broken = max(in_parallel(count_rivals, len(block.users), block, *tally, targets, above, level, pieces=2))
        _refuse_nan(variants, broken)
    if not level.all():
        raise BenchError(f"{label_of(variants[0])} left some users or items unscored; its tiles must cover the query")
    return Ranks(above, level - 1)


def top_items(method: Any, graph: Graph, users: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """`(items, scores)` of each user's best `n` candidates; the item is -1 where there are fewer.

    Equal scores are listed by popularity, then by id.
    """
    n = min(n, graph.n_items)
    precedence = np.append(np.lexsort((graph.items.argsort().argsort(), -graph.owners)).argsort(), graph.n_items)
    items, scores = np.full((len(users), n), -1, np.int32), np.full((len(users), n), -np.inf)
    for tile, block in _blocks(score_grid([method], graph, Query(users, graph.n_items, rough=True)), graph, users):
        best = scores[tile.start :], items[tile.start :]
        _refuse_nan([method], max(in_parallel(keep_best, len(block.users), block, precedence, *best, pieces=2)))
    return items, scores


def _blocks(tiles: Iterable[Tile], graph: Graph, users: np.ndarray) -> Iterator[tuple[Tile, Block]]:
    owned, everything = rows_of(graph.interactions), np.arange(graph.n_items)
    for tile in tiles:
        items = columns = everything
        if tile.items is not None:
            items, columns = tile.items.astype(np.int64), np.full(graph.n_items, -1)
            columns[items] = np.arange(len(items))
        terms = np.require(tile.terms, np.float32 if tile.terms.dtype == np.float32 else np.float64, ["C", "W"])
        mix = np.eye(len(tile.variants)) if tile.mix is None else np.require(tile.mix, np.float64, ["C", "W"])
        scale = np.empty(0) if tile.scale is None else tile.scale[items].astype(np.float64)
        rows = users[tile.start : tile.start + len(terms)].astype(np.int64)
        if terms.shape != (len(rows), mix.shape[1], len(items)) or len(mix) != len(tile.variants):
            raise BenchError(f"a tile of shape {terms.shape} does not fit its users, terms and items")
        yield tile, Block(terms, mix, scale, rows, items, columns, owned)


def _refuse_nan(variants: Sequence[Any], broken: int) -> None:
    if broken >= 0:
        raise BenchError(f"{label_of(variants[broken])} returned NaN scores; give 0 or -inf to what it cannot score")
