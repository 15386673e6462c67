"""The propagation operator: some users' rows of a polynomial `Σ cₖ UᵏG`, with no decomposition.

It takes whichever way needs the fewest steps. Each dense way fills `out[user, slot] = Σₖ mix[slot, k] · (UᵏG)[user]`,
where `mix` is one row of coefficients, or the identity, which gives every hop's term for a grid to share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bench.memory import require_memory
from bench.numerics.bundle import Bundle
from bench.numerics.chain import Chain
from bench.numerics.chebyshev import padded
from bench.numerics.lanes import LANES, LINE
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
_FEWEST_BUNDLED = 4  # a bundle costs as much as pushing about three chains
_MOST_BUNDLED_CELLS = 1_000_000  # in one user's terms, of which a bundle holds 64 at least
_MOST_SHARED_HOPS = 32  # past this, holding every hop's term costs more than walking again for each polynomial


def propagated(chain: Chain, coefficients: np.ndarray, users: np.ndarray) -> np.ndarray:
    """`Σ cₖ UᵏG` at the rows of `users`."""
    users = checked_rows(users, len(chain.jumps))
    out, mix = np.empty((len(users), 1, chain.absorption.shape[1])), coefficients[None]
    (_by_users(chain, mix, users) or Sweep(chain, mix))(users, out)
    return out[:, 0]


def propagated_tiles(
    chains: Sequence[Chain], polynomials: Sequence[np.ndarray], query: Query
) -> Iterator[Tile | Sparse]:
    """The same for several models, each a chain and its coefficients. The chains are one, or have one `kin`."""
    models = {chain: np.flatnonzero([each is chain for each in chains]) for chain in dict.fromkeys(chains)}
    mix, distinct = padded(polynomials), list(models)
    for some in (distinct[start : start + LINE] for start in range(0, len(distinct), LINE)):
        if len(some) >= _FEWEST_BUNDLED and _suits_a_bundle(some[0], mix.shape[1], query):
            blocks = list(query.user_blocks(mix.shape[1]))
            bundle = Bundle(some, mix.shape[1], len(blocks[0][1]))
            for start, users in blocks:
                for chain, terms in zip(some, bundle(users), strict=True):
                    yield Tile(models[chain].tolist(), start, terms, mix[models[chain]])
            continue
        for chain in some:
            for tile in _of_one_chain(chain, [polynomials[place] for place in models[chain].tolist()], query):
                yield replace(tile, models=models[chain][list(tile.models)].tolist())


def _suits_a_bundle(chain: Chain, depth: int, query: Query) -> bool:
    """Where one chain would be pushed, and reaches enough to pay for looking at every node's mark."""
    too_large = depth > _MOST_SHARED_HOPS or depth * query.n_items > _MOST_BUNDLED_CELLS
    if too_large or _sparse_steps(chain, depth, query) is not None:
        return False
    way, enough = _by_users(chain, np.eye(depth), query.users), depth * len(chain.jumps) * len(query.users) / 50
    return isinstance(way, Push) and way.costs(query.users, enough).sum() > enough


def _sparse_steps(chain: Chain, depth: int, query: Query) -> float | None:
    """The steps of one user's walk, if they are so few that it should do without a dense row."""
    if query.n_items < _LARGE_CATALOGUE or depth > _MOST_SHARED_HOPS:
        return None
    enough = _SPARSE_REACH * query.n_items * len(query.users)
    steps = Push(chain, np.ones((1, depth))).costs(query.users, enough).sum()
    return steps / max(len(query.users), 1) if steps <= enough else None


def _of_one_chain(chain: Chain, polynomials: Sequence[np.ndarray], query: Query) -> Iterator[Tile | Sparse]:
    depth = max(map(len, polynomials))
    if (steps := _sparse_steps(chain, depth, query)) is not None:
        yield from visited_tiles(chain, padded(polynomials), query, steps)
    elif len(polynomials) > 1 and 1 < depth <= _MOST_SHARED_HOPS:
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
