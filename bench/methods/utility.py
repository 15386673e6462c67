"""Rank for R_p, which rewards rare items: weigh any method's scores by a power of each item's utility."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from bench.data.graph import Graph
from bench.methods.common import grouped
from bench.numerics.threads import compiled, in_parallel
from bench.schema import schema, tuned
from bench.scoring import GridScorer, Method, Query, Tile, label_of, score_grid


def estimated_utility(owners: np.ndarray, n_users: int) -> np.ndarray:
    """`-log((owners + 1) / (n + 1))`. An item that everyone owns counts half an owner less, to stay positive."""
    return -np.log((np.minimum(owners, n_users - 0.5) + 1) / (n_users + 1))


@schema
class Utility:
    """`score · utility^power`. A negative score is divided instead, so that rarity lifts an item at either sign."""

    method: Method
    power: Annotated[float, Field(ge=0, le=20)] | None = tuned(0, 0.5, 1, 2, 4)

    @property
    def label(self) -> str:
        return f"{label_of(self.method)} + utility"

    def fit(self, graph: Graph) -> GridScorer:
        return GridScorer(self, graph)

    @staticmethod
    def score_grid(variants: Sequence["Utility"], graph: Graph, query: Query) -> Iterator[Tile]:
        """Each wrapped method is scored once, whatever the number of powers."""
        utility = estimated_utility(graph.owners, graph.n_users)
        factors = {variant.power: utility ** (variant.power or 0) for variant in variants}
        for _, members in grouped(variants, lambda v: type(v.method)):
            methods: list[Method] = []  # a list, as someone's own method need not be hashable
            wrappers: list[list[int]] = []
            for member in members:
                if variants[member].method not in methods:
                    methods.append(variants[member].method)
                    wrappers.append([])
                wrappers[methods.index(variants[member].method)].append(member)
            for tile in score_grid(methods, graph, query):
                for scores, own in zip(_unmixed(tile), tile.variants, strict=True):
                    signed = scores.terms.min(initial=0) < 0
                    for member in wrappers[own]:
                        yield _weighed(replace(scores, variants=[member]), factors[variants[member].power], signed)


def _unmixed(tile: Tile) -> Iterator[Tile]:
    """A tile of one term for each variant, so that terms are mixed once and not again for each power."""
    for place in range(len(tile.variants)):
        scores = tile.terms[:, place] if tile.mix is None else tile.mix[place] @ tile.terms
        yield replace(tile, terms=np.ascontiguousarray(scores, np.float64)[:, None], mix=None)


def _weighed(tile: Tile, factors: np.ndarray, signed: bool) -> Tile:
    if not signed:
        return replace(tile, scale=factors if tile.scale is None else factors * tile.scale)
    terms = np.empty_like(tile.terms)
    in_parallel(_lift, len(terms), tile.terms, factors if tile.items is None else factors[tile.items], terms, pieces=1)
    return replace(tile, terms=terms)


@compiled
def _lift(first: int, last: int, scores: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    inverses = 1 / factors
    for row in range(first, last):
        for item in range(len(factors)):
            score, up, down = scores[row, 0, item], factors[item], inverses[item]
            out[row, 0, item] = score * (up if score > 0 else down)
