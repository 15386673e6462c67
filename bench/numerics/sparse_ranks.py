"""Rank a `Sparse` tile from the items that each user reaches. The others are only counted, in a sorted list."""

from typing import NamedTuple

import numpy as np

from bench.numerics.ranks import offer, slack
from bench.numerics.sparse_rows import add_product_row
from bench.numerics.threads import Rows, compiled, in_parallel, leaf
from bench.numerics.tiles import CANCELLED

_STRETCH = 256  # scores that are counted between two looks at the horizon


class SortedRest(NamedTuple):
    """The vectors of `Sparse.rest`, and under each lift an order of the items that lets a search stop early."""

    by_item: np.ndarray  # items × vectors, before any lift
    order: np.ndarray  # lifts × items
    least: np.ndarray  # each lifted vector's minimum up to a place in the order
    most: np.ndarray  # its maximum from that place on
    precedence: np.ndarray  # the lowest from that place on

    @staticmethod
    def of(rest: np.ndarray, lifts: np.ndarray | None, precedence: np.ndarray) -> "SortedRest":
        by_item, sums = np.ascontiguousarray(rest.T, np.float64), rest.sum(axis=0)
        lifts, by_precedence = np.ones((1, len(sums))) if lifts is None else lifts, precedence.argsort()
        order = by_precedence[(-sums * lifts)[:, by_precedence].argsort(kind="stable")].copy()
        least, most = np.empty((2, *order.shape, len(rest)))
        lowest = np.empty_like(order)
        in_parallel(_bounds, len(order), by_item, lifts, precedence, order, least, most, lowest, pieces=1)
        return SortedRest(by_item, order, least, most, lowest)


@compiled
def _bounds(
    first: int,
    last: int,
    by_item: np.ndarray,
    lifts: np.ndarray,
    precedence: np.ndarray,
    order: np.ndarray,
    least: np.ndarray,
    most: np.ndarray,
    lowest: np.ndarray,
) -> None:
    items, vectors = by_item.shape
    for lift in range(first, last):
        for place, item in enumerate(order[lift]):
            lowest[lift, place] = precedence[item]
            for vector in range(vectors):
                most[lift, place, vector] = value = by_item[item, vector] * lifts[lift, item]
                least[lift, place, vector] = min(value, least[lift, place - 1, vector]) if place else value
        for place in range(items - 2, -1, -1):
            lowest[lift, place] = min(lowest[lift, place], lowest[lift, place + 1])
            for vector in range(vectors):
                most[lift, place, vector] = max(most[lift, place, vector], most[lift, place + 1, vector])


class SparseBlock(NamedTuple):
    """A `Sparse` tile as arrays."""

    left: Rows
    right: Rows
    lifts: np.ndarray  # models × items, or empty
    shares: np.ndarray  # users × vectors of the rest
    rest: SortedRest
    users: np.ndarray
    owned: Rows


@leaf
def _dot(shares: np.ndarray, row: int, table: np.ndarray, place: int) -> float:
    total = 0.0
    for vector in range(shares.shape[1]):
        total += shares[row, vector] * table[place, vector]
    return total


@compiled
def _workspace(block: SparseBlock) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    width = len(block.rest.by_item)
    return np.zeros(width), np.zeros(width, np.bool_), np.empty(width + 1, np.uint32), np.empty(width)


@leaf
def _reach(
    block: SparseBlock, row: int, sums: np.ndarray, is_listed: np.ndarray, touched: np.ndarray, scores: np.ndarray
) -> tuple[int, np.int64]:
    """Lists the user's own items, and then those reached, with `scores` before the rest. Returns where each ends."""
    starts, items, _ = block.owned
    own = items[starts[block.users[row]] : starts[block.users[row] + 1]]
    for place, item in enumerate(own):
        touched[place], is_listed[item] = item, True
    count = np.int64(add_product_row(block.left, block.right, row, sums, is_listed, touched, np.uint64(len(own))))
    for place in range(count):
        scores[place], sums[touched[place]] = sums[touched[place]], 0.0
    return len(own), count


@leaf
def _with_rest(score: float, rest: float) -> float:
    return 0.0 if abs(score + rest) <= CANCELLED * rest else score + rest


@leaf
def _lifted(lifts: np.ndarray, model: int, item: int, score: float) -> float:
    if not len(lifts):
        return score
    return score * lifts[model, item] if score >= 0 else score / lifts[model, item]


@leaf
def _first_below(shares: np.ndarray, row: int, falling: np.ndarray, bound: float) -> int:
    low, high = 0, len(falling)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _dot(shares, row, falling, middle) < bound else (middle + 1, high)
    return low


@leaf
def _rest_reaching(block: SparseBlock, row: int, model: int, bound: float, enough: int) -> int:
    """How many of all the items have a rest of at least `bound`. Past `enough`, it is only a lower bound."""
    shares, rest, lift = block.shares, block.rest, min(model, len(block.rest.order) - 1)
    count = sure = _first_below(shares, row, rest.least[lift], bound)
    for item in rest.order[lift, sure : _first_below(shares, row, rest.most[lift], bound) * (sure < enough)]:
        count += _lifted(block.lifts, model, item, _dot(shares, row, rest.by_item, item)) >= bound
    return count


@leaf
def _rivals(
    lifts: np.ndarray, model: int, items: np.ndarray, scores: np.ndarray, target: float, enough: int
) -> tuple[int, int]:
    """How many of these scores, once lifted, are above the target, and how many are at least level with it."""
    high, low, higher, reaching = target + slack(target), target - slack(target), 0, 0
    for start in range(0, len(scores), _STRETCH):
        some, stretch = items[start:], scores[start : start + _STRETCH]
        for place in range(len(stretch)):
            score = _lifted(lifts, model, some[place], stretch[place])
            higher, reaching = higher + (score > high), reaching + (score >= low)
        if higher >= enough:
            break
    return higher, reaching


@compiled
def count_sparse_rivals(
    first: int,
    last: int,
    block: SparseBlock,
    models: np.ndarray,
    link_starts: np.ndarray,
    link_items: np.ndarray,
    horizon: int,
    above: np.ndarray,
    level: np.ndarray,
) -> bool:
    """As `count_rivals`."""
    sums, is_listed, touched, scores = _workspace(block)
    rests, lifts = np.empty(len(sums)), block.lifts
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, scores)
        for place in range(count):
            is_listed[touched[place]], rests[place] = False, _dot(block.shares, row, block.rest.by_item, touched[place])
            scores[place] = _with_rest(scores[place], rests[place])
            if scores[place] != scores[place]:
                return False
        for link in range(link_starts[row], link_starts[row + 1]):
            item, found = link_items[link], 0
            for place in range(count):
                found += (place + 1) * (touched[place] == item)
            score = scores[found - 1] if found else _dot(block.shares, row, block.rest.by_item, item)
            for at, model in enumerate(models):
                target = _lifted(lifts, at, item, score)
                higher, reaching = _rivals(lifts, at, touched[own:], scores[own:count], target, horizon)
                if higher < horizon:  # add the rest of every item, less that of the items which are counted already
                    twice_higher, twice_reaching = _rivals(lifts, at, touched, rests[:count], target, count + 1)
                    high, enough = np.nextafter(target + slack(target), np.inf), horizon + count
                    higher += _rest_reaching(block, row, at, high, enough) - twice_higher
                    reaching += _rest_reaching(block, row, at, target - slack(target), enough) - twice_reaching
                above[model, link], level[model, link] = higher, reaching - higher
    return True


@compiled
def keep_sparse_best(
    first: int, last: int, block: SparseBlock, precedence: np.ndarray, best_scores: np.ndarray, best_items: np.ndarray
) -> bool:
    """As `keep_best`."""
    sums, is_listed, touched, scores = _workspace(block)
    rest, lifts, bounds = block.rest, block.lifts, block.rest.most[0]
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, scores)
        floor, listed, items = -np.inf, best_scores[row], best_items[row]
        most = _dot(block.shares, row, bounds, 0)
        for place in range(own, count):
            if not (_lifted(lifts, 0, touched[place], scores[place]) + most < floor and most < floor):
                score = _with_rest(scores[place], _dot(block.shares, row, rest.by_item, touched[place]))
                score = _lifted(lifts, 0, touched[place], score)
                if score != score:
                    return False
                if score >= floor:
                    floor = offer(touched[place], score, precedence, listed, items)
        for place, item in enumerate(rest.order[0]):
            most = _dot(block.shares, row, bounds, place)
            can_only_tie = most - slack(most) <= listed[-1]
            if most < floor or (can_only_tie and rest.precedence[0, place] > precedence[items[-1]]):
                break
            if not is_listed[item]:
                score = _lifted(lifts, 0, item, _dot(block.shares, row, rest.by_item, item))
                floor = offer(item, score, precedence, listed, items)
        for item in touched[:count]:
            is_listed[item] = False
    return True
