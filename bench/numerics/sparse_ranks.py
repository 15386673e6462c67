"""Rank a `Sparse` tile from the items that each user reaches. The others are only counted, in a sorted list."""

from typing import NamedTuple

import numpy as np

from bench.numerics.ranks import offer, slack
from bench.numerics.sparse_rows import add_product_row
from bench.numerics.threads import Rows, compiled, leaf
from bench.numerics.tiles import CANCELLED


class SortedRest(NamedTuple):
    """The vectors of `Sparse.rest`, with the items in an order that lets a search stop early."""

    by_item: np.ndarray  # items × vectors
    order: np.ndarray
    least: np.ndarray  # each vector's minimum up to a place in the order
    most: np.ndarray  # its maximum from that place on
    precedence: np.ndarray  # the lowest from that place on

    @staticmethod
    def of(rest: np.ndarray, precedence: np.ndarray) -> "SortedRest":
        by_item, order = np.ascontiguousarray(rest.T, np.float64), np.lexsort((precedence, -rest.sum(axis=0)))
        most = np.maximum.accumulate(by_item[order[::-1]])[::-1].copy()
        lowest = np.minimum.accumulate(precedence[order[::-1]])[::-1].copy()
        return SortedRest(by_item, order, np.minimum.accumulate(by_item[order]), most, lowest)


class SparseBlock(NamedTuple):
    """A `Sparse` tile as arrays."""

    left: Rows
    right: Rows
    lifts: np.ndarray  # for each item, or empty
    shares: np.ndarray  # users × vectors of the rest
    rest: SortedRest  # already lifted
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
    width = len(block.rest.order)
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
    for place in range(count if len(block.lifts) else 0):
        lift = block.lifts[touched[place]]
        scores[place] = scores[place] * lift if scores[place] >= 0 else scores[place] / lift
    return len(own), count


@leaf
def _with_rest(score: float, rest: float) -> float:
    return 0.0 if abs(score + rest) <= CANCELLED * rest else score + rest


@leaf
def _first_below(shares: np.ndarray, row: int, falling: np.ndarray, bound: float) -> int:
    low, high = 0, len(falling)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _dot(shares, row, falling, middle) < bound else (middle + 1, high)
    return low


@leaf
def _rest_reaching(block: SparseBlock, row: int, bound: float) -> int:
    """How many of all the items have a rest of at least `bound`."""
    shares, rest = block.shares, block.rest
    count = sure = _first_below(shares, row, rest.least, bound)
    for place in range(sure, _first_below(shares, row, rest.most, bound)):
        count += _dot(shares, row, rest.by_item, rest.order[place]) >= bound
    return count


@compiled
def count_sparse_rivals(
    first: int,
    last: int,
    block: SparseBlock,
    link_starts: np.ndarray,
    link_items: np.ndarray,
    above: np.ndarray,
    level: np.ndarray,
) -> bool:
    """The candidates above and level with each link (itself included). False if a score is NaN."""
    sums, is_listed, touched, scores = _workspace(block)
    rests = np.empty(len(sums))
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, scores)
        for place in range(count):
            is_listed[touched[place]], rests[place] = False, _dot(block.shares, row, block.rest.by_item, touched[place])
            scores[place] = _with_rest(scores[place], rests[place])
            if scores[place] != scores[place]:
                return False
        for link in range(link_starts[row], link_starts[row + 1]):
            found = 0
            for place in range(count):
                found += (place + 1) * (touched[place] == link_items[link])
            target = scores[found - 1] if found else _dot(block.shares, row, block.rest.by_item, link_items[link])
            high, low = np.nextafter(target + slack(target), np.inf), target - slack(target)
            higher, reaching = _rest_reaching(block, row, high), _rest_reaching(block, row, low)
            for rest in rests[:count]:
                higher, reaching = higher - (rest >= high), reaching - (rest >= low)
            for score in scores[own:count]:
                higher, reaching = higher + ((score >= high) & (score > target)), reaching + (score >= low)
            above[link], level[link] = higher, reaching - higher
    return True


@compiled
def keep_sparse_best(
    first: int, last: int, block: SparseBlock, precedence: np.ndarray, best_scores: np.ndarray, best_items: np.ndarray
) -> bool:
    """As `keep_best`."""
    sums, is_listed, touched, scores = _workspace(block)
    rest = block.rest
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, scores)
        floor, listed, items = -np.inf, best_scores[row], best_items[row]
        most = _dot(block.shares, row, rest.most, 0)
        for place in range(own, count):
            if not scores[place] + most < floor:
                score = _with_rest(scores[place], _dot(block.shares, row, rest.by_item, touched[place]))
                if score != score:
                    return False
                if score >= floor:
                    floor = offer(touched[place], score, precedence, listed, items)
        for place, item in enumerate(rest.order):
            most = _dot(block.shares, row, rest.most, place)
            can_only_tie = most - slack(most) <= listed[-1]
            if most < floor or (can_only_tie and rest.precedence[place] > precedence[items[-1]]):
                break
            if not is_listed[item]:
                score = _dot(block.shares, row, rest.by_item, item)
                floor = offer(item, score, precedence, listed, items)
        for item in touched[:count]:
            is_listed[item] = False
    return True
