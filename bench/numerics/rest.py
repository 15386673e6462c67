"""The scores of the items that a user does not reach: a few vectors, sorted so that such items need only be counted."""

from typing import NamedTuple

import numpy as np

from bench.numerics.products import places_in
from bench.numerics.threads import compiled, in_parallel, leaf
from bench.numerics.tiles import Lifts


class SortedRest(NamedTuple):
    """The vectors of `Sparse.rest`, and under each lift an order of the items that lets a search stop early."""

    by_item: np.ndarray  # items × vectors, before any lift
    order: np.ndarray  # lifts × items
    least: np.ndarray  # each lifted vector's minimum up to a place in the order
    most: np.ndarray  # its maximum from that place on
    precedence: np.ndarray  # the lowest from that place on

    @staticmethod
    def of(rest: np.ndarray, lifts: np.ndarray | None, precedence: np.ndarray) -> SortedRest:
        by_item, sums = np.ascontiguousarray(rest.T, np.float64), rest.sum(axis=0)
        lifts, by_precedence = np.ones((1, len(sums))) if lifts is None else lifts, places_in(precedence)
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


@leaf
def dot(shares: np.ndarray, row: int, table: np.ndarray, place: int) -> float:
    total = 0.0
    for vector in range(shares.shape[1]):
        total += shares[row, vector] * table[place, vector]
    return total


@leaf
def lifted(lifts: Lifts, model: int, item: int, score: float) -> float:
    factor = lifts.factors[lifts.rows[model], item] if len(lifts.rows) else 1.0
    return score * factor if score >= 0 else score / factor


@leaf
def _first_below(shares: np.ndarray, falling: np.ndarray, bound: float) -> int:
    low, high = 0, len(falling)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if dot(shares, 0, falling, middle) < bound else (middle + 1, high)
    return low


@leaf
def rest_reaching(rest: SortedRest, lifts: Lifts, model: int, shares: np.ndarray, bound: float, enough: int) -> int:
    """How many of all the items have a rest of at least `bound`. Past `enough`, it is only a lower bound."""
    lift = lifts.rows[model] if len(rest.order) > 1 else 0
    count = sure = _first_below(shares, rest.least[lift], bound)
    for item in rest.order[lift, sure : _first_below(shares, rest.most[lift], bound) * (sure < enough)]:
        count += lifted(lifts, model, item, dot(shares, 0, rest.by_item, item)) >= bound
    return count
