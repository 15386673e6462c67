"""Routes through the whole graph: polynomial filters, and projections on its leading singular vectors."""

import numpy as np
from numpy.polynomial import Chebyshev

from bench.data.graph import Graph
from bench.methods.common import by_item
from bench.methods.filters.cheby_cf import plateau
from bench.methods.filters.common import P, Spectrum
from bench.methods.learned.family import Found, Nomination, Nominator
from bench.numerics.chebyshev import padded
from bench.numerics.products import inverse, scaled, sparse_dense, stochastic
from bench.numerics.singular import whole_rank

_ORDER, _POWER = 8, 0.4
FILTERS = {
    "P": P,
    "P²": P**2,
    "P⁶": P**6,
    "P / (P + 0.5)": Chebyshev.interpolate(lambda x: x / (x + 0.5), _ORDER, domain=(0, 1)),
    "P / (P + 0.1)": Chebyshev.interpolate(lambda x: x / (x + 0.1), _ORDER, domain=(0, 1)),
    "ChebyCF's plateau": plateau(_ORDER, 1.5),
}
_SERIES = padded([each.coef for each in FILTERS.values()])
_SHARES = {"1/32": 1 / 32, "1/8": 1 / 8, "2/5": 2 / 5, "all": 1}  # each projection uses a share of the vectors
_LOW_POWERS = 0, 0.5


class Spectral:
    def __init__(self, graph: Graph, vectors: int, best: Nominator) -> None:
        self.owned, self.best, spectrum = graph.owned, best, Spectrum(graph.owned, graph.n_items)
        self.series, self.powers = spectrum.series, {b: spectrum.powers(b) for b in (0, 0.5, -0.5, _POWER, -_POWER)}
        values, V = spectrum.leading(vectors)
        ranks = [whole_rank(values, int(np.ceil(share * vectors))) for share in _SHARES.values()]
        self.V = np.ascontiguousarray(V[:, : ranks[-1]], np.float32)
        self.kept = (np.arange(ranks[-1]) < np.array(ranks)[:, None]).astype(np.float32)  # ranks × vectors
        self.lengths = np.sqrt(self.V**2 @ self.kept.T).T
        self.about_items = [np.log(self.lengths[at] ** 2 * inverse(graph.owners) + 1e-7) for at in (1, -1)]
        for rank in (ranks[1], ranks[-1]):  # how crowded an item's direction is
            points = _unit(self.V[:, :rank] * values[:rank].astype(np.float32) ** 2)
            spread = points.T @ (points * (graph.owners / max(graph.owned.nnz, 1)).astype(np.float32)[:, None])
            self.about_items.append(np.log(np.einsum("ij,ij->i", points @ spread, points).clip(0) + 1e-5))
        tastes = _unit(sparse_dense(spectrum.normalised, self.V) * values[: ranks[-1]])
        self.about_items.append(np.linalg.norm(sparse_dense(stochastic(by_item(graph)), tastes), axis=1))

    def nominations(self, users: np.ndarray) -> list[Nomination]:
        scores = self._points(users, 0.5) @ self.V.T
        scores *= self.powers[0.5].astype(np.float32)
        return [(1, self.best(users, scores))]

    def found(self, users: np.ndarray, items: np.ndarray) -> Found:
        terms = self.series.terms_at(scaled(self.owned[users], columns=self.powers[-_POWER]), _ORDER + 1, items)
        routes = dict(zip(FILTERS, np.tensordot(_SERIES, terms, 1) * self.powers[_POWER][items], strict=True))
        points = np.hstack([self._points(users, power)[:, None] * self.kept for power in _LOW_POWERS])
        dots = np.stack([each @ self.V[row].T for each, row in zip(points, items, strict=True)], axis=1)
        for power, by_rank in zip(_LOW_POWERS, dots.reshape(-1, len(_SHARES), *items.shape), strict=True):
            for share, scores in zip(_SHARES, by_rank, strict=True):
                routes[f"{share} of the vectors, power {power}"] = scores * self.powers[power][items]
        for at, share in ((1, "1/8"), (3, "all")):
            lengths = np.linalg.norm(points[:, at], axis=1)[:, None] * self.lengths[at][items]
            routes[f"cosine in {share} of the vectors"] = dots[at] / (lengths + 1e-6)
        return Found(routes)

    def _points(self, users: np.ndarray, power: float) -> np.ndarray:
        return scaled(self.owned[users], columns=self.powers[-power]).astype(np.float32) @ self.V


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)
