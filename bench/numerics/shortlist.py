"""Compiled loops that blend scores into a shortlist of items, and find which neighbours own each of them."""

import numpy as np
import scipy.sparse as sp

from bench.numerics.threads import Rows, compiled, in_parallel, rows_of

_NEGLIGIBLE = 1e-11  # what a dense solver leaves where the answer is 0


def add_share_of_best(
    scores: np.ndarray, utility: np.ndarray, owned: sp.csr_array, weight: float, out: np.ndarray
) -> None:
    """Add `weight` times each positive `scores · utility` over its row's largest. Zeroes the scores of `owned`."""
    in_parallel(_add_share_of_best, len(out), scores, utility, rows_of(owned), float(weight), out, pieces=1)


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
def _add_share_of_best(
    first: int, last: int, scores: np.ndarray, utility: np.ndarray, owned: Rows, weight: float, out: np.ndarray
) -> None:
    starts, items, _ = owned
    gains = np.empty(len(utility))
    bits = gains.view(np.int64)  # non-negative doubles order as their bits do, and only an integer maximum vectorises
    for row in range(first, last):
        source, target, best = scores[row], out[row], 0
        for entry in range(starts[row], starts[row + 1]):
            source[items[entry]] = 0
        for item in range(len(gains)):
            gain = source[item] * utility[item]
            gains[item] = gain if gain > _NEGLIGIBLE else 0.0
        for item in range(len(gains)):
            best = max(best, bits[item])
        share = weight / np.array([best]).view(np.float64)[0] if best else 0.0
        for item in range(len(gains)):
            target[item] += share * gains[item]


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
