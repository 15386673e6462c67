"""A short description of a graph: sizes, skew, and whether friends are more alike than chance."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.numerics.products import scaled
from bench.numerics.similarity import edge_cosines, inverse_norms


@dataclass(frozen=True)
class Profile:
    summary: str
    items_per_user: float
    head_share: float  # of links, held by the most-owned 1% of items
    friendless_share: float
    likeness: float | None
    notes: tuple[str, ...]

    def facts(self) -> dict[str, Any]:
        return asdict(self) | {"text": self.text()}

    def text(self) -> str:
        social = "There are no social links."
        if self.friendless_share < 1:
            social = f"{self.friendless_share:.1%} of users have no friend."
        if self.likeness is not None:
            social += f" Friends' items are {self.likeness:.2f} times as alike as chance."
        skew = f"{self.items_per_user:.1f} items a user; the top 1% of items hold {self.head_share:.1%} of links."
        return "\n".join([f"{self.summary}.", f"{skew} {social}", *(f"{note}." for note in self.notes)])


def profile(graph: Graph) -> Profile:
    return Profile(
        summary=repr(graph),
        items_per_user=graph.interactions.nnz / graph.n_users,
        head_share=float(head(graph, 0.01).sum() / max(graph.interactions.nnz, 1)),
        friendless_share=float(np.mean(np.diff(graph.social.indptr) == 0)),
        likeness=likeness(graph.owned, graph.social),
        notes=graph.notes,
    )


def head(graph: Graph, share: float) -> np.ndarray:
    """Numbers of owners of the most-owned `share` of the items, falling."""
    return np.sort(graph.owners)[::-1][: max(1, round(share * graph.n_items))]


def likeness(owned: sp.csr_array, social: sp.csr_array) -> float | None:
    """The mean cosine of linked users, over its expected value when the links' ends are shuffled among other users."""
    if not social.nnz or not owned.nnz:
        return None
    scales = inverse_norms(owned, binary=True)
    sources, targets = np.diff(social.indptr), np.bincount(social.indices, minlength=social.shape[0])
    to_self = sources * targets.astype(float)
    unit = scaled(owned, rows=scales)
    shared = (sources @ unit) @ (targets @ unit) - to_self @ (scales > 0)
    pairs = float(social.nnz) ** 2 - to_self.sum()
    return float(edge_cosines(owned, social).mean() * pairs / shared) if shared > 1e-12 * pairs else None
