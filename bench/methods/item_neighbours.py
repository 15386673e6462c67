"""Methods that keep, for each item, a few similar items, and add up those of the items that a user owns."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy.sparse as sp
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.common import grouped
from bench.numerics.products import inverse, scaled, sparse_sparse
from bench.numerics.strongest import Divisor, strongest, strongest_products
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Query, Tile


@schema
class ItemNeighbours:
    """A similarity is a weighted count of common owners over a divisor. Items tied for the last place are all kept."""

    neighbours: PositiveInt | None = tuned(5, 50, 500)

    @property
    def history_power(self) -> float:
        """A common owner counts as the number of their items to the power of minus this."""
        return 0.0

    def divisor(self, owners: np.ndarray) -> Divisor:
        raise NotImplementedError

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["ItemNeighbours"], graph: Graph, query: Query) -> Iterator[Tile]:
        needed = np.unique(graph.owned[query.users].indices)
        rows = graph.owned[query.users][:, needed]
        for first, members in grouped(variants, lambda v: v.history_power):
            kinds = list(dict.fromkeys(replace(variants[member], neighbours=1) for member in members))
            largest = min(graph.n_items, max(variants[member].neighbours or 0 for member in members))
            require_memory(36 * len(kinds) * len(needed) * largest, "the neighbours of each item")
            factors = graph.shared(("owners and items", first.history_power), partial(first._factors, graph))
            divisors = [kind.divisor(np.maximum(graph.owners, 1.0)) for kind in kinds]
            divisors = [(by_row[needed], by_column, constant) for by_row, by_column, constant in divisors]
            found = strongest_products(factors[0][needed], factors[1], largest, needed, divisors)
            for member in members:
                variant = variants[member]
                similar = strongest(found[kinds.index(replace(variant, neighbours=1))], variant.neighbours or 0)
                for start, users in query.user_blocks():
                    yield Tile([member], start, sparse_sparse(rows[start : start + len(users)], similar)[:, None])

    def _factors(self, graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
        weights = inverse(np.diff(graph.owned.indptr) ** self.history_power)
        return graph.owned.T.tocsr(), scaled(graph.owned, rows=weights)
