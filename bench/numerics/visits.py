"""Rows of `Σ cₖ UᵏG` as `Sparse` tiles, for walks that reach a small part of a large catalogue."""

from collections.abc import Iterator

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from bench.numerics.chain import Chain
from bench.numerics.sparse_rows import sparse_product
from bench.numerics.tiles import Query, Sparse


def visited_tiles(chain: Chain, polynomials: np.ndarray, query: Query, steps_a_user: float) -> Iterator[Sparse]:
    """A dangler's jump is a step to everyone, which is the tile's rest, less a step to the dangler itself.

    If there are danglers, no row of `polynomials` may rise, so that no share of the rest is negative.
    """
    nodes, hops, jumping = len(chain.jumps), polynomials.shape[1] - 1, chain.jumps * chain.jump_share
    steps, rest, shares = chain.steps, None, None
    terms, mix = (polynomials, np.ones((1, 1))) if len(polynomials) == 1 else (np.eye(hops + 1), polynomials)
    if hops and chain.jumps.any():
        steps, rest = sp.csr_array(steps - sp.diags_array(jumping)), chain.from_everyone(hops)
    for start, users in query.sparse_blocks(most=max(64, int(5e7 / (steps_a_user + 1)))):
        visits = [sp.csr_array((np.ones(len(users)), users, np.arange(len(users) + 1)), (len(users), nodes))]
        for _ in range(hops):
            visits.append(sparse_product(visits[-1], steps))
        jumped = np.column_stack([each @ jumping for each in visits])[:, :-1]
        left = sp.vstack([_weighted(visits, weights) for weights in terms], format="csr")
        if rest is not None:
            shares = np.vstack([jumped @ scipy.linalg.hankel(weights[1:]) for weights in terms])
        yield Sparse(left, chain.absorption, rest, shares, None, mix, range(len(mix)), start)


def _weighted(visits: list[sp.csr_array], weights: np.ndarray) -> sp.csr_array:
    """Their weighted sum, with a node listed once for each hop that reaches it, which is quicker than merging."""
    sides = sp.hstack([weight * each for weight, each in zip(weights, visits, strict=True) if weight], format="csr")
    return sp.csr_array((sides.data, sides.indices % visits[0].shape[1], sides.indptr), visits[0].shape)
