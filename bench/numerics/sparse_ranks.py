"""Rank a `Sparse` tile from the items that each user reaches. The others are only counted, in a sorted list."""

from typing import NamedTuple

import numpy as np

from bench.numerics.ranks import offer, slack
from bench.numerics.sparse_rows import add_product_row
from bench.numerics.threads import Rows, compiled, in_parallel, leaf
from bench.numerics.tiles import CANCELLED, Lifts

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
    mix: np.ndarray  # models × terms
    lifts: Lifts  # or empty
    shares: np.ndarray  # for each row of `left` and vector of the rest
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
    terms, width = block.mix.shape[1], len(block.rest.by_item)
    sums, is_listed = np.zeros(width), np.zeros(width, np.bool_)
    return sums, is_listed, np.empty(width + 1, np.uint32), np.empty((terms, width))


@leaf
def _reach(
    block: SparseBlock, row: int, sums: np.ndarray, is_listed: np.ndarray, touched: np.ndarray, scores: np.ndarray
) -> tuple[int, np.int64]:
    """Lists the user's own items, then those reached, and each term's `scores` before the rest. Returns both ends."""
    starts, items, _ = block.owned
    own = items[starts[block.users[row]] : starts[block.users[row] + 1]]
    for place, item in enumerate(own):
        touched[place], is_listed[item] = item, True
    count = len(own)
    for term in range(len(scores)):
        before, at = count, term * len(block.users) + row
        count = np.int64(add_product_row(block.left, block.right, at, sums, is_listed, touched, np.uint64(count)))
        scores[:term, before:count] = 0
        for place in range(count):
            scores[term, place], sums[touched[place]] = sums[touched[place]], 0.0
    return len(own), count


@leaf
def _with_rest(score: float, rest: float) -> float:
    return 0.0 if abs(score + rest) <= CANCELLED * rest else score + rest


@leaf
def _lifted(lifts: Lifts, model: int, item: int, score: float) -> float:
    factor = lifts.factors[lifts.rows[model], item] if len(lifts.rows) else 1.0
    return score * factor if score >= 0 else score / factor


@leaf
def _first_below(shares: np.ndarray, falling: np.ndarray, bound: float) -> int:
    low, high = 0, len(falling)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _dot(shares, 0, falling, middle) < bound else (middle + 1, high)
    return low


@leaf
def _rest_reaching(block: SparseBlock, shares: np.ndarray, model: int, bound: float, enough: int) -> int:
    """How many of all the items have a rest of at least `bound`. Past `enough`, it is only a lower bound."""
    rest, lift = block.rest, block.lifts.rows[model] if len(block.rest.order) > 1 else 0
    count = sure = _first_below(shares, rest.least[lift], bound)
    for item in rest.order[lift, sure : _first_below(shares, rest.most[lift], bound) * (sure < enough)]:
        count += _lifted(block.lifts, model, item, _dot(shares, 0, rest.by_item, item)) >= bound
    return count


@leaf
def _mix(block: SparseBlock, model: int, terms: np.ndarray, items: np.ndarray, start: int, out: np.ndarray) -> None:
    """A model's scores of the listed items from `start` on."""
    out[:] = 0
    for term in range(len(terms)):
        weight, source = block.mix[model, term], terms[term, start:]
        for place in range(len(out)):
            out[place] += weight * source[place]
    for place in range(len(out) if len(block.lifts.rows) else 0):
        out[place] = _lifted(block.lifts, model, items[start + place], out[place])


@leaf
def _tally(scores: np.ndarray, targets: np.ndarray, sign: int, above: np.ndarray, level: np.ndarray) -> None:
    for link, target in enumerate(targets):
        high, low, higher, reaching = target + slack(target), target - slack(target), 0, 0
        for place in range(len(scores) if target == target else 0):
            higher, reaching = higher + (scores[place] > high), reaching + (scores[place] >= low)
        above[link] += sign * higher
        level[link] += sign * (reaching - higher)


@leaf
def _open_links(targets: np.ndarray, above: np.ndarray, horizon: int) -> int:
    """How many links are still within the horizon. The target of any other becomes NaN, and is passed over."""
    count = 0
    for link in range(len(targets)):
        targets[link] = targets[link] if above[link] < horizon else np.nan
        count += above[link] < horizon
    return count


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
    rests, spare, shares = np.empty_like(scores), np.empty(_STRETCH), np.empty((1, block.shares.shape[1]))
    place_of, all_targets = np.empty(len(sums), np.int32), np.empty(link_starts[last] - link_starts[first])
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, scores)
        for term in range(len(scores)):
            for place in range(count):
                rests[term, place] = _dot(
                    block.shares, term * len(block.users) + row, block.rest.by_item, touched[place]
                )
                scores[term, place] = _with_rest(scores[term, place], rests[term, place])
                if scores[term, place] != scores[term, place]:
                    return False
        for place in range(count):
            place_of[touched[place]] = place
        links = slice(link_starts[row], link_starts[row + 1])
        items = link_items[links]
        targets = all_targets[: len(items)]
        for at, model in enumerate(models):
            _mix_shares(block, at, row, shares[0])
            higher, equal = above[model, links], level[model, links]
            for link, item in enumerate(items):
                if is_listed[item]:
                    _mix(block, at, scores, touched, place_of[item], targets[link : link + 1])
                else:
                    targets[link] = _lifted(block.lifts, at, item, _dot(shares, 0, block.rest.by_item, item))
            for start in range(own, count, _STRETCH):
                stretch = spare[: count - start]
                _mix(block, at, scores, touched, start, stretch)
                _tally(stretch, targets, 1, higher, equal)
                if not _open_links(targets, higher, horizon):
                    break
            if not _open_links(targets, higher, horizon):
                continue
            # The others are counted by their rest: that of every item, less that of the listed ones.
            for start in range(0, count, _STRETCH):
                stretch = spare[: count - start]
                _mix(block, at, rests, touched, start, stretch)
                _tally(stretch, targets, -1, higher, equal)
            for link, target in enumerate(targets):
                if target == target:
                    more = _rest_reaching(
                        block, shares, at, np.nextafter(target + slack(target), np.inf), horizon + count
                    )
                    higher[link] += more
                    equal[link] += _rest_reaching(block, shares, at, target - slack(target), horizon + count) - more
        for item in touched[:count]:
            is_listed[item] = False
    return True


@leaf
def _mix_shares(block: SparseBlock, model: int, row: int, out: np.ndarray) -> None:
    out[:] = 0
    for term, weight in enumerate(block.mix[model]):
        for vector in range(len(out)):
            out[vector] += weight * block.shares[term * len(block.users) + row, vector]


@compiled
def keep_sparse_best(
    first: int, last: int, block: SparseBlock, precedence: np.ndarray, best_scores: np.ndarray, best_items: np.ndarray
) -> bool:
    """As `keep_best`, for one model of one term."""
    sums, is_listed, touched, terms = _workspace(block)
    rest, lifts, bounds, scores = block.rest, block.lifts, block.rest.most[0], terms[0]
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, terms)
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
