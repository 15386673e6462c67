"""Pieces of a training graph that the points of a grid share, each computed once."""

from collections.abc import Callable
from typing import Any

import scipy.sparse as sp

from bench.data.graph import Graph
from bench.numerics.chain import Ends
from bench.numerics.neighbours import CosineIndex
from bench.numerics.products import stochastic


class Remembering:
    """A method that learns nothing but the graph. So only the graph is saved, and a newcomer can just join it."""

    def kept(self, model: Any) -> dict[str, Any] | None:
        """What `restored` needs besides the graph."""
        return {}

    def restored(self, graph: Graph, kept: dict[str, Any]) -> Any:
        return self.fit(graph)  # type: ignore[attr-defined]


def by_item(graph: Graph) -> sp.csr_array:
    """The owners of each item."""
    return graph.shared("by item", lambda: graph.owned.T.tocsr())


def absorption(graph: Graph, counts: bool) -> Ends:
    """G: the chance that each user picks each of their items."""
    return graph.shared(("absorption", counts), lambda: Ends(stochastic(graph.ownership(counts))))


def cosine_index(graph: Graph, counts: bool) -> CosineIndex:
    return graph.shared(("cosine index", counts), lambda: CosineIndex(graph.ownership(counts)))


def reused[T](graph: Graph, name: str, method: Any, ignoring: str, compute: Callable[[], T], size: int = 0) -> T:
    """The last value made under `name`, if it was as large, and its method differed only in the `ignoring` parameters.

    Only one is kept. Tuning varies a method's last parameter fastest and starts from the largest, so one is enough.
    """
    key: list[Any] = [type(method), *(value for field, value in vars(method).items() if field not in ignoring.split())]
    last: list[Any] = graph.shared(name, list)
    if not (last and last[1] >= size and all(map(_same, last[0], key, strict=False))):
        last.clear()
        last[:] = key, size, compute()
    return last[2]


def _same(one: Any, other: Any) -> bool:
    """Someone's own method may have an array for a parameter, so only plain values are compared."""
    return one is other or (isinstance(one, int | float | str) and type(one) is type(other) and one == other)
