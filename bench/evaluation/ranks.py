"""Where held-out links rank among a user's candidates, and each user's best candidates.

Candidates are the items that the user has no link to in the graph `seen`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bench.data.graph import Graph, id_ranks
from bench.data.splits import Links
from bench.errors import BadScores
from bench.evaluation.pace import Pace
from bench.numerics.products import places_in
from bench.numerics.ranks import Block, count_rivals, keep_best
from bench.numerics.rest import SortedRest
from bench.numerics.sparse_ranks import SparseBlock, count_sparse_rivals, keep_sparse_best
from bench.numerics.threads import in_parallel, rows_of
from bench.numerics.tiles import NO_LIFTS, Query, Sparse, Tile
from bench.scoring import Model, tiles_of


class Rivals:
    """For each model and link: how many candidates score `above` it, and how many others are `tied` with it.

    Ranks past `horizon`, if given, are only lower bounds.
    """

    def __init__(self, seen: Graph, links: Links, models: int = 1, by_index: bool = False, horizon: int = 0) -> None:
        self.seen, self.links, self.by_index, self._horizon = seen, links, by_index, horizon or seen.n_items
        self._targets = np.full((models, len(links)), np.nan)
        self.above, self._level = np.zeros((2, models, len(links)), np.int64)

    @property
    def tied(self) -> np.ndarray:
        if not (self._level.astype(bool) | (self.above >= self._horizon)).all():
            raise BadScores("left some users or items unscored; its tiles must cover the query")
        return (self._level - 1).clip(0)

    def open_users(self) -> np.ndarray:
        """Marks the users, in order, who have a link that is not yet past the horizon under every model."""
        firsts = np.flatnonzero(np.diff(self.links.users, prepend=-1))
        return np.minimum.reduceat(self.above.min(axis=0), firsts) < self._horizon

    def add(self, tile: Tile, block: Block) -> bool:
        rules, tallies = (self._horizon, self.by_index), (self._targets, self.above, self._level)
        arguments = block, np.asarray(tile.models, np.int64), *self._links_of(block.users), *rules, *tallies
        return all(in_parallel(count_rivals, len(block.users), *arguments, pieces=2))

    def add_sparse(self, tile: Sparse, block: SparseBlock) -> bool:
        arguments = block, np.asarray(tile.models, np.int64), *self._links_of(block.users), self._horizon
        return all(in_parallel(count_sparse_rivals, len(block.users), *arguments, self.above, self._level, pieces=2))

    def _links_of(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        starts = np.searchsorted(self.links.users, np.append(users, users[-1] + 1))
        return starts, np.asarray(self.links.items, np.int64)


class Best:
    """The `items` and `scores` of each user's best `n` candidates under one model; -1 where there are fewer.

    Equal scores are listed by popularity, then by id.
    """

    by_index = False

    def __init__(self, seen: Graph, users: int, n: int) -> None:
        self.seen, shape = seen, (users, min(n, seen.n_items))
        self._precedence = np.append(_precedence(seen), seen.n_items)
        self.items, self.scores = np.full(shape, -1, np.int32), np.full(shape, -np.inf)

    def add(self, tile: Tile, block: Block) -> bool:
        return self._keep(keep_best, tile.start, block)

    def add_sparse(self, tile: Sparse, block: SparseBlock) -> bool:
        return self._keep(keep_sparse_best, tile.start, block)

    def _keep(self, loop: Callable[..., bool], start: int, block: Block | SparseBlock) -> bool:
        best = self.scores[start:], self.items[start:]
        return all(in_parallel(loop, len(block.users), block, self._precedence, *best, pieces=2))


def _precedence(seen: Graph) -> np.ndarray:
    return seen.shared("precedence", lambda: places_in(np.lexsort((id_ranks(seen.items), -seen.owners))))


def scan(models: Sequence[Model], query: Query, *tallies: Rivals | Best, pace: Pace | None = None) -> None:
    """Score models of one basis once, and add each tile to every tally."""
    everything, rests = np.arange(query.n_items), _Rests(tallies[0].seen)
    for tile in tiles_of(models, query):
        if isinstance(tile, Sparse):
            _require_shapes(tile, query)
        if isinstance(tile, Sparse) and not (tile.is_crowded() or any(tally.by_index for tally in tallies)):
            added = [each.add_sparse(tile, _sparse_block(tile, query, each.seen, rests.of(tile))) for each in tallies]
        else:
            dense = tile.dense_tiles() if isinstance(tile, Sparse) else [tile]
            added = [each.add(part, _block(part, query, each.seen, everything)) for part in dense for each in tallies]
        if not all(added):
            raise BadScores("returned NaN scores; give 0 or -inf to what it cannot score")
        if pace:
            pace.add(tile.cells / (len(query.users) * query.n_items))


def _block(tile: Tile, query: Query, seen: Graph, everything: np.ndarray) -> Block:
    items = columns = everything
    lifts = tile.lifts or NO_LIFTS
    if tile.items is not None:
        items, columns = tile.items.astype(np.int64), np.full(query.n_items, -1)
        columns[items] = np.arange(len(items))
        lifts = lifts._replace(factors=lifts.factors.take(items, axis=1)) if tile.lifts else lifts
    terms = np.require(tile.terms, np.float32 if tile.terms.dtype == np.float32 else np.float64, ["C", "W"])
    mix, users = np.require(tile.mix, np.float64, ["C", "W"]), query.users[tile.start :][: len(terms)]
    if terms.shape != (len(users), mix.shape[1], len(items)) or len(mix) != len(tile.models):
        raise BadScores(f"gave a tile of shape {terms.shape}, which does not fit its users, terms and items")
    return Block(terms, mix, lifts, users.astype(np.int64), items, columns, rows_of(seen.interactions))


def _require_shapes(tile: Sparse, query: Query) -> None:
    """Compiled loops check no bounds."""
    (rows, inner), items, vectors = tile.left.shape, query.n_items, 0 if tile.rest is None else len(tile.rest)
    parts, wanted = (tile.right, tile.rest, tile.shares), ((inner, items), (vectors, items), (rows, vectors))
    fit = all(part is None or part.shape == shape for part, shape in zip(parts, wanted, strict=True))
    fit &= len(tile.mix) == len(tile.models) and (tile.rest is None) == (tile.shares is None)
    if tile.lifts:
        factors, own = tile.lifts
        fit &= factors.shape[1:] == (items,) and len(own) == len(tile.models) and max(own) < len(factors)
    if not fit or tile.start + tile.n_users > len(query.users):
        raise BadScores("gave sparse scores whose shapes do not fit its users and items")


def _sparse_block(tile: Sparse, query: Query, seen: Graph, rest: SortedRest) -> SparseBlock:
    users, shares = query.users[tile.start :][: tile.n_users].astype(np.int64), tile.shares
    shares = np.empty((tile.left.shape[0], 0)) if shares is None else np.require(shares, np.float64, ["C", "W"])
    factors, mix = (rows_of(tile.left), rows_of(tile.right)), np.require(tile.mix, np.float64, ["C", "W"])
    return SparseBlock(*factors, mix, tile.lifts or NO_LIFTS, shares, rest, users, rows_of(seen.interactions))


class _Rests:
    """Sorts a rest once for all the tiles in a row that have it, under the same lifts."""

    def __init__(self, seen: Graph) -> None:
        self._seen = seen
        self._last: tuple[np.ndarray, np.ndarray | None, SortedRest] | None = None

    def of(self, tile: Sparse) -> SortedRest:
        seen, last, lifts = self._seen, self._last, tile.lifts.factors if tile.lifts else None
        if tile.rest is None:
            return seen.shared("no rest", lambda: SortedRest.of(np.empty((0, seen.n_items)), None, _precedence(seen)))
        if not last or last[0] is not tile.rest or last[1] is not lifts:
            last = self._last = tile.rest, lifts, SortedRest.of(tile.rest, lifts, _precedence(seen))
        return last[2]


def query_for(seen: Graph, *links: Links) -> Query:
    users, items = (np.unique(np.concatenate([getattr(each, end) for each in links])) for end in ("users", "items"))
    return Query(users, seen.n_items, items)


def rank_links(models: Sequence[Model], seen: Graph, links: Links, by_index: bool = False, horizon: int = 0) -> Rivals:
    rivals = Rivals(seen, links, len(models), by_index, horizon)
    scan(models, replace(query_for(seen, links), still_open=rivals.open_users), rivals)
    return rivals


def top_items(model: Model, seen: Graph, users: np.ndarray, n: int) -> Best:
    scan([model], Query(users, seen.n_items, rough=True), best := Best(seen, len(users), n))
    return best
