"""The decomposition that EASE and PureSVD share, and its cap."""

from collections.abc import Iterator

import numpy as np
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.numerics.gram import ItemGram, UserGram, most_owned
from bench.numerics.lanes import LANES
from bench.schema import schema
from bench.scoring import TILE_CELLS, Query


@schema
class Linear:
    """Exact if users or items number at most `exact_up_to`. Else only the `head` most-owned items are decomposed."""

    exact_up_to: PositiveInt = 3000
    head: PositiveInt = 1000

    def gram(self, graph: Graph) -> UserGram | ItemGram:
        def decompose() -> UserGram | ItemGram:
            if graph.n_users <= min(graph.n_items, self.exact_up_to):
                return UserGram(graph.owned)
            most = graph.n_items if graph.n_items <= self.exact_up_to else self.head
            return ItemGram(graph.owned, most_owned(graph.owners, most))

        return graph.shared(("gram", self.exact_up_to, self.head), decompose)


def lane_blocks(graph: Graph, query: Query) -> Iterator[tuple[int, np.ndarray]]:
    """Blocks of users for products with a row for each user or item of the graph: whole lanes, about a tile large."""
    size = max(1, TILE_CELLS // (LANES * (graph.n_users + graph.n_items))) * LANES
    return query.user_blocks(least=size, most=size)
