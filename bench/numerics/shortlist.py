"""Compiled loops that blend scores into a shortlist of items, and find the ways that lead to each of them."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.sparse_rows import steps_by_row
from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_NEGLIGIBLE = 1e-11  # what a dense solver leaves where the answer is 0


def keep_shares_of_best(scores: sp.csr_array, utility: np.ndarray, owned: sp.csr_array) -> None:
    """Each positive `score · utility` becomes a share of its row's largest. The others, and `owned` ones, become 0."""
    _keep_shares_of_best(rows_of(scores), utility, rows_of(owned))


def paths(owned: sp.csr_array, similar: sp.csr_array, items: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each way from an item that user r owns to one of `items[r]`: its place, and its entries in the two matrices."""
    room = int(steps_by_row(owned, similar).sum())
    return tuple(_paths(rows_of(owned), rows_of(similar), similar.shape[1], items, room))


def meetings(
    profiles: sp.csr_array, users: np.ndarray, neighbours: sp.csr_array, items: np.ndarray
) -> tuple[np.ndarray, sp.csc_array]:
    """For each entry (r, v) of `neighbours`: the dot product of the profiles of `users[r]` and v, and a column
    that has a 1 for each place in `items[r]` whose item v owns. Places are numbered through all rows of `items`."""
    dots, counts = np.empty(neighbours.nnz), np.empty(neighbours.nnz, np.int32)
    known = rows_of(profiles), profiles.shape[1], users.astype(np.int64), rows_of(neighbours), items
    places = np.concatenate(in_parallel(_meetings, len(users), *known, dots, counts, pieces=1))
    starts = np.append(0, np.cumsum(counts)).astype(np.int32)
    return dots, sp.csc_array((np.ones(len(places), np.float32), places, starts), shape=(items.size, len(dots)))


@compiled
def _keep_shares_of_best(scores: Rows, utility: np.ndarray, owned: Rows) -> None:
    starts, items, values = scores
    own_starts, own_items, _ = owned
    is_owned = np.zeros(len(utility), np.bool_)
    for row in range(len(starts) - 1):
        own, best = own_items[own_starts[row] : own_starts[row + 1]], _NEGLIGIBLE
        is_owned[own] = True
        for entry in range(starts[row], starts[row + 1]):
            gain = values[entry] * utility[items[entry]]
            values[entry] = gain if gain > _NEGLIGIBLE and not is_owned[items[entry]] else 0.0
            best = max(best, values[entry])
        values[starts[row] : starts[row + 1]] /= best
        is_owned[own] = False


@compiled
def _paths(owned: Rows, similar: Rows, n_items: int, items: np.ndarray, room: int) -> np.ndarray:
    starts, own, _ = owned
    similar_starts, others, _ = similar
    found, place_of, used = np.empty((3, room + 1), np.int32), np.full(n_items + 1, -1, np.int32), 0
    for row in range(len(items)):
        for place, item in enumerate(items[row]):
            place_of[item] = row * items.shape[1] + place
        for link in range(starts[row], starts[row + 1]):
            for entry in range(similar_starts[own[link]], similar_starts[own[link] + 1]):
                if place_of[others[entry]] >= 0:
                    found[0, used], found[1, used], found[2, used] = place_of[others[entry]], link, entry
                    used += 1
        place_of[items[row]] = -1
    return found[:, :used].copy()


@compiled
def _meetings(
    first: int,
    last: int,
    profiles: Rows,
    n_items: int,
    users: np.ndarray,
    neighbours: Rows,
    items: np.ndarray,
    dots: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    starts, columns, values = profiles
    link_starts, others, _ = neighbours
    width = items.shape[1]
    own, place_of = np.zeros(n_items), np.full(n_items + 1, -1, np.int32)  # an empty place, -1, writes to the spare
    places, used = np.empty(np.int64(link_starts[last] - link_starts[first]) * width + 1, np.int32), 0
    for row in range(first, last):
        mine = slice(starts[users[row]], starts[users[row] + 1])
        own[columns[mine]] = values[mine]
        for place in range(width):
            place_of[items[row, place]] = row * width + place
        for link in range(link_starts[row], link_starts[row + 1]):
            dot, before = 0.0, used
            for entry in range(starts[others[link]], starts[others[link] + 1]):
                dot += own[columns[entry]] * values[entry]
                places[used] = place_of[columns[entry]]
                used += places[used] >= 0
            dots[link], counts[link] = dot, used - before
        own[columns[mine]] = 0
        place_of[items[row]] = -1
    return places[:used]
