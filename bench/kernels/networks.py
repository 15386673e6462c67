"""The undirected, signed networks that kernels are computed on."""

from dataclasses import dataclass

import scipy.sparse as sp

from bench.data.graph import Graph


@dataclass(frozen=True, eq=False)
class Network:
    """A symmetric adjacency matrix with no stored zero. Users come first, and any items after them."""

    adjacency: sp.csr_array
    users: int

    def __post_init__(self) -> None:
        self.adjacency.eliminate_zeros()

    @property
    def nodes(self) -> int:
        return self.adjacency.shape[0]

    @property
    def bipartite(self) -> bool:
        return self.users < self.nodes and not self.adjacency[: self.users, : self.users].nnz


def rating_network(ratings: sp.csr_array) -> Network:
    """`[0 R; Rᵀ 0]`."""
    return _joined(None, ratings)


def signed_network(arcs: sp.csr_array) -> Network:
    """`A + Aᵀ`, in which two arcs that disagree cancel."""
    return Network(sp.csr_array(arcs + arcs.T), arcs.shape[0])


def augmented_network(graph: Graph, social_weight: float) -> Network:
    """Ownership links of weight 1, and social links averaged over their two directions."""
    return _joined((graph.social + graph.social.T) * (social_weight / 2), graph.owned)


def _joined(social: sp.csr_array | None, links: sp.csr_array) -> Network:
    return Network(sp.block_array([[social, links], [links.T, None]], format="csr", dtype=float), links.shape[0])
