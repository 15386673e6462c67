"""The biased absorbing random walk (Singh, Gunawardana, Meek and Surendran, NESCAI 2007, §3)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.memory import require_memory
from bench.methods.common import grouped
from bench.methods.transitions import Transitions
from bench.numerics.lanes import LANES
from bench.numerics.products import normalise_rows
from bench.numerics.propagation import Chain, Push, Sweep
from bench.numerics.threads import thread_count
from bench.schema import require_set, schema, tuned
from bench.scoring import TILE_CELLS, Query, Tile

MOST_HOPS = 10_000
_CACHED_USERS = 100_000
_MOST_SHARED_HOPS = 32  # past this, holding every hop's term costs more than walking again for each α


@schema
class Absorbing(Transitions):
    """`(1 - α) Σ αᵏ UᵏG` over k = 0 to `hops`, or to the first k that leaves an error of at most `tolerance`."""

    alpha: Annotated[float, Field(ge=0, lt=1)] | None = tuned(
        0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99
    )
    hops: Annotated[int, Field(ge=1, le=MOST_HOPS)] = 3
    tolerance: Annotated[float, Field(gt=0, lt=1)] | None = None

    tuned_by_alternating: ClassVar[bool] = True

    @property
    def label(self) -> str:
        return f"Absorbing-{'∞' if self.tolerance else self.hops}"

    def hop_weights(self) -> np.ndarray:
        """The chance of being absorbed after exactly k hops."""
        assert self.alpha is not None
        hops = self.hops
        if self.tolerance:  # Property 3: the error is at most α^(hops + 1)
            hops = math.ceil(math.log(self.tolerance) / math.log(self.alpha)) - 1 if self.alpha else 0
            if hops > MOST_HOPS:
                raise BenchError(f"alpha={self.alpha} needs {hops:,} hops, over {MOST_HOPS:,}; raise the tolerance")
        return (1 - self.alpha) * self.alpha ** np.arange(hops + 1)

    def fit(self, graph: Graph) -> "Walk":
        require_set(self)
        return Walk(self.chain(graph), self.hop_weights(), graph)

    @staticmethod
    def score_grid(variants: Sequence["Absorbing"], graph: Graph, query: Query) -> Iterator[Tile]:
        """Tiles are not renormalised, which changes no ranking."""
        for first, members in grouped(variants, lambda v: replace(v, alpha=0, hops=1, tolerance=None)):
            chain, weights = first.chain(graph), [variants[member].hop_weights() for member in members]
            depth = max(map(len, weights))
            if len(members) > 1 and 1 < depth <= _MOST_SHARED_HOPS:
                mix = np.stack([np.pad(row, (0, depth - len(row))) for row in weights])
                yield from _tiles(chain, np.eye(depth), graph, query, Tile(members, 0, np.empty(0), mix))
            else:
                for member, row in zip(members, weights, strict=True):
                    yield from _tiles(chain, row[None], graph, query, Tile([member], 0, np.empty(0)))


@dataclass(frozen=True)
class Walk:
    chain: Chain
    weights: np.ndarray
    graph: Graph

    def score(self, users: np.ndarray) -> np.ndarray:
        """Probabilities. Mass that is lost at users with no items, or is still walking, is renormalised away."""
        mix, users = self.weights[None], np.asarray(users)
        push, out = Push(self.chain, mix), np.empty((len(users), 1, self.graph.n_items))
        if push.is_cheaper(users):
            push(users, out)
        else:
            Sweep(self.chain, mix)(users, np.arange(self.graph.n_items), out)
        return normalise_rows(out[:, 0])

    def absorbed(self) -> np.ndarray:
        """For every user, the chance that their walk ends at an item: what a tile must be divided by."""
        reach = (np.diff(self.chain.absorption.indptr) > 0).astype(float)
        total = np.zeros(len(reach))
        for weight in self.weights:
            total += weight * reach
            reach = self.chain.steps @ reach + self.chain.jumps * (reach.sum() - reach) * self.chain.jump_share
        return total[: self.graph.n_users]


def _tiles(chain: Chain, mix: np.ndarray, graph: Graph, query: Query, blank: Tile) -> Iterator[Tile]:
    """Push from the users asked for, or sweep over all, whichever takes fewer steps."""
    push, slots, users = Push(chain, mix), len(mix), query.users
    least = 2 * thread_count() * LANES
    width = min(graph.n_items, max(least, 2 * TILE_CELLS // (slots * max(len(users), 1)) // least * least))
    cells = len(users) * slots * max(width, len(query.first_items))
    if cells > max(50 * TILE_CELLS, 2 * len(users) * least) or push.is_cheaper(users):
        buffer = np.empty(0)
        for start, block in query.user_blocks(slots):
            buffer = buffer[: len(block)] if len(buffer) else np.empty((len(block), slots, graph.n_items))
            push(block, buffer)
            yield replace(blank, start=start, terms=buffer)
        return
    # A sweep beyond the cache is bound by memory traffic, which single precision halves.
    precision = np.float32 if query.rough and graph.n_users > _CACHED_USERS else np.float64
    require_memory(np.dtype(precision).itemsize * (cells + least * graph.n_users), "sweeping over every user")
    sweep, buffer = Sweep(chain, mix, precision), np.empty(cells, precision)
    for items in query.item_blocks(width):
        terms = buffer[: len(users) * slots * len(items)].reshape(len(users), slots, len(items))
        sweep(users, items, terms)
        yield replace(blank, terms=terms, items=items)
