"""The weighted mean of an item's ratings by the users most similar to a given one.

Each row of `similarity` is one user's similarity to every user. Only positive similarities count, users tied with the
last neighbour count too, and the mean is 0 where there is no neighbour. A row is sorted once for all its items.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import popcount
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_TIED = 1 - 1e-9
_ROWS = 64  # sorted at a time, so that their order is still in cache when it is used


def means_at(
    similarity: np.ndarray, raters: sp.csr_array, rows: np.ndarray, items: np.ndarray, counts: Sequence[int]
) -> np.ndarray:
    """`counts × pairs`: the mean for each (row, item) under each number of neighbours.

    `raters` is items × users. `rows` and `counts` must be in rising order.
    """
    out = np.zeros((len(counts), len(rows)))
    starts = np.searchsorted(rows, np.arange(len(similarity) + 1))
    shared = rows_of(raters), np.array(items, np.int64), np.array(counts, np.int64), out

    def some(first: int, last: int) -> None:
        for start in range(first, last, _ROWS):
            block = similarity[start : min(start + _ROWS, last)]
            _means_at(block, _nearest_first(block), starts[start:], *shared)

    in_parallel(some, len(similarity), pieces=2)
    return out


def all_means(similarity: np.ndarray, ratings: sp.csr_array, count: int) -> np.ndarray:
    """`rows × items`: the mean for every item. `ratings` is users × items."""
    out, matrix = np.empty((len(similarity), ratings.shape[1])), rows_of(ratings)

    def some(first: int, last: int) -> None:
        for start in range(first, last, _ROWS):
            block = similarity[start : min(start + _ROWS, last)]
            _all_means(block, _nearest_first(block), matrix, count, out[start:])

    in_parallel(some, len(similarity), pieces=2)
    return out


def _nearest_first(similarity: np.ndarray) -> np.ndarray:
    """`argsort(-similarity)` as far as it is positive, in half the time: each user's number rides in the last bits."""
    users = similarity.shape[1]
    low = (1 << users.bit_length()) - 1
    keys = ~similarity.view(np.int64)  # positive doubles are in the order of their bits
    keys &= ~low
    keys |= np.arange(users)
    keys.sort(axis=1)
    keys &= low
    return keys


@compiled
def _means_at(
    similarity: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    raters: Rows,
    items: np.ndarray,
    counts: np.ndarray,
    out: np.ndarray,
) -> None:
    rater_starts, rater_ids, values = raters
    size, one = similarity.shape[1], np.uint64(1)
    places, weights, ratings = np.empty(size, np.uint32), np.empty(size), np.empty(size)
    marks = np.zeros(size // 64 + 1, np.uint64)
    for row in range(len(similarity)):
        for place in range(size):
            user = np.uint32(order[row, place])
            places[user], weights[place] = place, similarity[row, user]
        for pair in range(starts[row], starts[row + 1]):
            # Mark each rater's place in the order; reading the marks back visits the raters nearest first.
            marks[:] = 0
            for entry in range(rater_starts[items[pair]], rater_starts[items[pair] + 1]):
                at = np.uint64(places[rater_ids[entry]])
                marks[at >> np.uint64(6)] |= one << (at & np.uint64(63))
                ratings[at] = values[entry]
            total, mass, last, taken, level, word, bits = 0.0, 0.0, 0.0, 0, 0, 0, marks[0]
            while level < len(counts):
                while bits == 0 and word + 1 < len(marks):
                    word += 1
                    bits = marks[word]
                at = np.uint64(64 * word + popcount(~bits & (bits - one)))
                weight = weights[at] if bits else 0.0
                while level < len(counts) and (weight <= 0 or (taken >= counts[level] and weight < _TIED * last)):
                    out[level, pair] = total / mass if taken else 0.0
                    level += 1
                if weight > 0:
                    total, mass, last, taken = total + weight * ratings[at], mass + weight, weight, taken + 1
                    bits &= bits - one


@compiled
def _all_means(similarity: np.ndarray, order: np.ndarray, ratings: Rows, count: int, out: np.ndarray) -> None:
    starts, items, values = ratings
    size, width = similarity.shape[1], out.shape[1]
    total, mass, room = np.empty(width), np.empty(width), np.empty(width)
    for row in range(len(similarity)):
        total[:], mass[:], room[:] = 0, 0, count
        first = 0
        while first < size and similarity[row, order[row, first]] > 0:
            last = first + 1  # the users from `first` to `last` are tied, and join a mean together or not at all
            while last < size and similarity[row, order[row, last]] >= _TIED * similarity[row, order[row, last - 1]]:
                last += 1
            alone = 1.0 if last == first + 1 else 0.0
            for user in order[row, first:last]:
                weight = similarity[row, user]
                for entry in range(starts[user], starts[user + 1]):
                    item = items[entry]
                    share = weight * min(max(room[item], 0.0), 1.0)
                    total[item] += share * values[entry]
                    mass[item] += share
                    room[item] -= alone
            if not alone:
                for user in order[row, first:last]:
                    for entry in range(starts[user], starts[user + 1]):
                        room[items[entry]] -= 1
            first = last
        for item in range(len(total)):
            out[row, item] = total[item] / mass[item] if mass[item] else 0.0
