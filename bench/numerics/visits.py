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
    if hops and chain.jumps.any():
        steps, rest = sp.csr_array(steps - sp.diags_array(jumping)), chain.from_everyone(hops)
    for start, users in query.sparse_blocks(most=max(64, int(5e7 / (steps_a_user + 1)))):
        visits = [sp.csr_array((np.ones(len(users)), users, np.arange(len(users) + 1)), (len(users), nodes))]
        for _ in range(hops):
            visits.append(sparse_product(visits[-1], steps))
        together, jumped = sp.hstack(visits, format="csr"), np.column_stack([each @ jumping for each in visits])
        hop, node = np.divmod(together.indices, nodes)
        for place, coefficients in enumerate(polynomials):
            left = sp.csr_array((together.data * coefficients[hop], node, together.indptr), (len(users), nodes))
            if rest is not None:
                shares = (jumped[:, :-1] @ scipy.linalg.hankel(coefficients[1:])).clip(0)
            yield Sparse(left, chain.absorption, rest, shares, models=[place], start=start)
