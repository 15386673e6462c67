"""Rank a `Sparse` tile from the items that each user reaches. The others are only counted, in a sorted list."""

from typing import NamedTuple

import numpy as np

from bench.numerics.ranks import above_and_level, mixed, offer, slack
from bench.numerics.rest import SortedRest, dot, lifted, rest_reaching
from bench.numerics.selection import kth_largest
from bench.numerics.sparse_rows import add_product_row
from bench.numerics.threads import Rows, compiled, leaf
from bench.numerics.tiles import CANCELLED, Lifts

_STRETCH = 256  # scores that are counted between two looks at the horizon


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
    count = np.int64(len(own))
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
def _mix(block: SparseBlock, model: int, terms: np.ndarray, items: np.ndarray, start: int, out: np.ndarray) -> None:
    """A model's scores of the listed items from `start` on."""
    mixed(block.mix[model], terms, start, out)
    for place in range(len(out) if len(block.lifts.rows) else 0):
        out[place] = lifted(block.lifts, model, items[start + place], out[place])


@leaf
def _tally(scores: np.ndarray, targets: np.ndarray, sign: int, above: np.ndarray, level: np.ndarray) -> None:
    for link, target in enumerate(targets):
        if target == target:
            higher, tied = above_and_level(scores, target)
            above[link] += sign * higher
            level[link] += sign * tied


@leaf
def _tally_rest(
    block: SparseBlock,
    model: int,
    shares: np.ndarray,
    targets: np.ndarray,
    enough: int,
    above: np.ndarray,
    level: np.ndarray,
) -> None:
    for link, target in enumerate(targets):
        if target == target:
            high, low = np.nextafter(target + slack(target), np.inf), target - slack(target)
            higher = rest_reaching(block.rest, block.lifts, model, shares, high, enough)
            above[link] += higher
            level[link] += rest_reaching(block.rest, block.lifts, model, shares, low, enough) - higher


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
                rests[term, place] = dot(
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
                    targets[link] = lifted(block.lifts, at, item, dot(shares, 0, block.rest.by_item, item))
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
            _tally_rest(block, at, shares, targets, horizon + count, higher, equal)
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
    spare = np.empty(len(sums) + 1)
    for row in range(first, last):
        own, count = _reach(block, row, sums, is_listed, touched, terms)
        floor, listed, items = -np.inf, best_scores[row], best_items[row]
        for place in range(own, count if block.shares.shape[1] or len(lifts.rows) else 0):
            score = _with_rest(scores[place], dot(block.shares, row, rest.by_item, touched[place]))
            scores[place] = lifted(lifts, 0, touched[place], score)
        if count - own > len(listed):
            floor = kth_largest(scores[own:count], len(listed), spare)
            floor -= 2 * slack(floor)
        for place in range(own, count):
            if not scores[place] < floor:
                if scores[place] != scores[place]:
                    return False
                floor = max(floor, offer(touched[place], scores[place], precedence, listed, items))
        for place, item in enumerate(rest.order[0]):
            most = dot(block.shares, row, bounds, place)
            can_only_tie = most - slack(most) <= listed[-1]
            if most < floor or (can_only_tie and rest.precedence[0, place] > precedence[items[-1]]):
                break
            if not is_listed[item]:
                score = lifted(lifts, 0, item, dot(block.shares, row, rest.by_item, item))
                floor = offer(item, score, precedence, listed, items)
        for item in touched[:count]:
            is_listed[item] = False
    return True
