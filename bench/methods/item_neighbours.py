"""What ItemKNN and RP3β share: each item's most similar items."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.memory import require_memory
from bench.methods.common import by_item, reused
from bench.methods.models import ItemWeights
from bench.numerics.strongest import Divisor, strongest, strongest_products

NEIGHBOURS = 2, 5, 20, 100, 500, 2000


class ItemBased:
    def fold_in(self, model: ItemWeights, graph: Graph, links: sp.csr_array, friends: sp.csr_array) -> np.ndarray:
        return ItemWeights(links, model.weights).score(np.array([0]))


def item_neighbours(method: Any, graph: Graph, weighted: sp.csr_array, divisor: Divisor) -> sp.csr_array:
    """Row i keeps the `method.neighbours` largest entries of `Xᵀ weighted / divisor` besides i."""
    size = method.neighbours

    def similar() -> sp.csr_array:
        reach = by_item(graph) @ np.diff(weighted.indptr)
        require_memory(32 * np.minimum(reach, min(size, graph.n_items)).sum(), "the neighbours of each item")
        return strongest_products(by_item(graph), weighted, size, np.arange(graph.n_items), divisor)

    # A grid goes from the largest size down, so each is cut from the one before.
    by_size = reused(graph, "similar", method, "neighbours", lambda: {size: similar()}, size)
    if size not in by_size:
        by_size[size] = strongest(by_size[min(known for known in by_size if known > size)], size)
    return by_size[size]
