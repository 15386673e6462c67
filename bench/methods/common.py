"""Pieces of a training graph that several methods use, each computed once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import scipy.sparse as sp

from bench.data.graph import Graph
from bench.numerics.neighbours import CosineIndex
from bench.numerics.products import stochastic

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def absorption(graph: Graph, counts: bool) -> sp.csr_array:
    """G: the chance that each user picks each of their items."""
    return graph.shared(("absorption", counts), lambda: stochastic(graph.ownership(counts)))


def cosine_index(graph: Graph, counts: bool) -> CosineIndex:
    return graph.shared(("cosine index", counts), lambda: CosineIndex(graph.ownership(counts)))


def grouped(variants: Sequence[T], key: Callable[[T], K]) -> Iterable[tuple[T, list[int]]]:
    """For each set of variants that agree on `key`: the first of them, and the positions of them all."""
    groups: dict[K, list[int]] = {}
    for index, variant in enumerate(variants):
        groups.setdefault(key(variant), []).append(index)
    return ((variants[members[0]], members) for members in groups.values())
