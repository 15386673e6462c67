"""The walk's transitions U and G: Eq. 2's bias, and the three policies for danglers (users with no social link)."""

from typing import Annotated, Literal

import numpy as np
import scipy.sparse as sp
from pydantic import Field, NonNegativeInt, PositiveInt

from bench.data.graph import Graph
from bench.methods.common import Remembering, absorption, cosine_index, reused
from bench.numerics.chain import Chain, Ends
from bench.numerics.neighbours import CosineIndex
from bench.numerics.similarity import biased, edge_cosines
from bench.schema import schema, tuned
from bench.seeds import generator

_MOST_KINDRED_LINKS = 2_000_000  # up to here, a search holds the chains of every β, to score them together


@schema
class Transitions(Remembering):
    """A link of weight w to a friend at cosine c is taken in proportion to `w · exp(β c)`.

    A dangler steps to every other user (`uniform`), backs off to Cosine-N (`cosine`), or gets links to the most
    similar of a random subset of users (`similar`).
    """

    beta: Annotated[float, Field(ge=0)] | None = tuned(0, 2, 5, 10, 20, 50, 150, 500)
    counts: bool = False
    danglers: Literal["uniform", "cosine", "similar"] = "uniform"
    dangler_neighbours: PositiveInt = 10
    dangler_subset: PositiveInt = 1000
    seed: NonNegativeInt | None = None

    def chain(self, graph: Graph) -> Chain:
        assert self.beta is not None
        walking = "beta alpha hops tolerance walks"
        links, cosines = reused(graph, "edge cosines", self, walking, lambda: self._links(graph))
        steps, ends = biased(links, cosines, self.beta), absorption(graph, self.counts)
        dangling, kin = np.diff(links.indptr) == 0, cosines if links.nnz <= _MOST_KINDRED_LINKS else None
        if self.danglers != "cosine" or not dangling.any():
            return Chain(steps, ends, jumps=dangling & (self.danglers == "uniform"), kin=kin)
        back_off, ends, copied = reused(graph, "back-off", self, walking, lambda: self._back_off(graph, dangling))
        steps = sp.block_array([[steps, back_off], [None, sp.eye_array(len(copied))]], format="csr")
        return Chain(steps, ends, np.zeros(steps.shape[0], bool), copied, kin)

    def _links(self, graph: Graph) -> tuple[sp.csr_array, np.ndarray]:
        links, vectors = graph.friendships(), graph.ownership(self.counts)
        dangling = np.diff(links.indptr) == 0
        if self.danglers == "similar" and dangling.any():
            subset = generator(self.seed, "danglers").permutation(graph.users.argsort())[: self.dangler_subset]
            found = CosineIndex(vectors, subset).search(np.flatnonzero(dangling), self.dangler_neighbours)
            places = found.weights(self.dangler_neighbours).multiply(found.cosines.power(-1))  # 1, or a tie's share
            links = links + _placed(places, dangling)
        return links, edge_cosines(vectors, links)

    def _back_off(self, graph: Graph, dangling: np.ndarray) -> tuple[sp.csr_array, Ends, np.ndarray]:
        """Steps to copies of the Cosine-N neighbours. A copy steps only to itself, so the walk ends at its items."""
        found = cosine_index(graph, self.counts).search(np.flatnonzero(dangling), self.dangler_neighbours)
        weights = _placed(found.weights(self.dangler_neighbours, normalised=True), dangling)
        copied, picks = np.unique(weights.indices), absorption(graph, self.counts).by_node
        return weights[:, copied], Ends(sp.vstack([picks, picks[copied]], format="csr")), copied


def _placed(rows: sp.csr_array, where: np.ndarray) -> sp.csr_array:
    """`rows` at the places marked in `where`, with empty rows between."""
    return sp.eye_array(len(where), format="csr")[:, where] @ rows
