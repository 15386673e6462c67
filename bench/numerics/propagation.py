"""The propagation operator: some users' rows of a polynomial `Σ cₖ UᵏG`, with no decomposition.

It takes whichever way needs the fewest steps. Each dense way fills `out[user, slot] = Σₖ mix[slot, k] · (UᵏG)[user]`,
where `mix` is one row of coefficients, or the identity, which gives every hop's term for a grid to share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bench.memory import require_memory
from bench.numerics.chain import Chain
from bench.numerics.chebyshev import padded
from bench.numerics.lanes import LANES
from bench.numerics.push import Push
from bench.numerics.spread import Spread
from bench.numerics.sweep import Sweep
from bench.numerics.threads import checked_rows, thread_count
from bench.numerics.tiles import TILE_CELLS, Query, Sparse, Tile
from bench.numerics.visits import visited_tiles

_LANE_STEP_COST = 1.5  # costs are relative to following one link in `Push`
_TRANSPOSING_COST = 5  # for each link that `Spread` must first reverse
_LARGE_CATALOGUE = 5000
_SPARSE_REACH = 0.4  # steps for each item, up to which a walk does without a dense row
_MOST_SWEPT_CELLS = 50 * TILE_CELLS  # more users than fit here take several sweeps
_CACHED_LANES = 50_000  # nodes, past which a step in lanes waits for memory
_CACHED_NODES = 100_000
_MOST_SHARED_HOPS = 32  # past this, holding every hop's term costs more than walking again for each polynomial


def propagated(chain: Chain, coefficients: np.ndarray, users: np.ndarray) -> np.ndarray:
    """`Σ cₖ UᵏG` at the rows of `users`."""
    users = checked_rows(users, len(chain.jumps))
    out, mix = np.empty((len(users), 1, chain.absorption.shape[1])), coefficients[None]
    (_by_users(chain, mix, users) or Sweep(chain, mix))(users, out)
    return out[:, 0]


def propagated_tiles(chain: Chain, polynomials: Sequence[np.ndarray], query: Query) -> Iterator[Tile | Sparse]:
    """The same for several lists of coefficients."""
    depth = max(map(len, polynomials))
    if query.n_items >= _LARGE_CATALOGUE and depth <= _MOST_SHARED_HOPS:
        enough = _SPARSE_REACH * query.n_items * len(query.users)
        if (steps := Push(chain, np.ones((1, depth))).costs(query.users, enough).sum()) <= enough:
            yield from visited_tiles(chain, padded(polynomials), query, steps / max(len(query.users), 1))
            return
    if len(polynomials) > 1 and 1 < depth <= _MOST_SHARED_HOPS:
        mix = padded(polynomials)
        yield from _tiles(chain, np.eye(depth), query, Tile(range(len(mix)), 0, np.empty(0), mix))
    else:
        for place, row in enumerate(polynomials):
            yield from _tiles(chain, row[None], query, Tile([place], 0, np.empty(0)))


def _by_users(chain: Chain, mix: np.ndarray, users: np.ndarray, sweeps: int = 1) -> Push | Spread | None:
    """The cheaper way to go outwards from these users, or None if sweeping over all users is cheaper still."""
    (nodes, items), (slots, depth), links = chain.absorption.shape, mix.shape, chain.steps.nnz
    step = _LANE_STEP_COST * (1 if nodes <= _CACHED_LANES else 2)
    hop = step * (links + 3 * nodes)
    sweep, batches = sweeps * depth * hop * -(-items // LANES), -(-len(users) // LANES)
    ending = step * (chain.absorption.nnz + 6 * items) * batches
    by_lanes = hop * batches * np.arange(depth, 0, -1) + ending * np.minimum(slots, np.arange(depth, 0, -1))
    by_lanes += _TRANSPOSING_COST * links  # for the hops from each one on
    pushing = Push(chain, mix).costs(users, min(sweep, by_lanes[0]))
    # Of pushing up to each hop and spreading from there. Handing over costs as much as pushing did.
    costs = np.append(2 * pushing.cumsum()[:-1] + by_lanes[1:], pushing.sum())
    costs[1:-1] = np.inf if chain.jumps.any() else costs[1:-1]
    if sweep < costs.min():
        return None
    if (pushed := int(costs.argmin()) + 1) == depth:
        return Push(chain, mix, scans=pushing[-1] > len(users) * nodes / 2)
    require_memory(8 * LANES * thread_count() * (3 * nodes + items) + 12 * links, "spreading over the graph")
    return Spread(chain, mix, pushed)


def _tiles(chain: Chain, mix: np.ndarray, query: Query, blank: Tile) -> Iterator[Tile]:
    slots, users, nodes, least = len(mix), query.users, len(chain.jumps), 2 * thread_count() * LANES
    width = min(query.n_items, max(least, 2 * TILE_CELLS // (slots * max(len(users), 1)) // least * least))
    widest = slots * max(width, len(query.first_items))
    at_once = max(1, len(users) if widest <= 2 * least else min(len(users), _MOST_SWEPT_CELLS // widest))
    if outwards := _by_users(chain, mix, users, sweeps=-(-len(users) // at_once)):
        buffer = np.empty(0)
        for start, block in query.user_blocks(slots, least // 2 if isinstance(outwards, Spread) else 8):
            buffer = buffer[: len(block)] if len(buffer) else np.empty((len(block), slots, query.n_items))
            outwards(block, buffer)
            yield replace(blank, start=start, terms=buffer)
        return
    # A sweep beyond the cache is bound by memory traffic, which single precision halves.
    precision = np.float32 if query.rough and nodes > _CACHED_NODES else np.float64
    require_memory(np.dtype(precision).itemsize * (at_once * widest + least * nodes), "sweeping over every user")
    sweep, buffer = Sweep(chain, mix, precision), np.empty(at_once * widest, precision)
    for start in range(0, len(users), at_once):
        some = users[start : start + at_once]
        for items in query.item_blocks(width):
            terms = buffer[: len(some) * slots * len(items)].reshape(len(some), slots, len(items))
            sweep(some, terms, items)
            yield replace(blank, start=start, terms=terms, items=items)
