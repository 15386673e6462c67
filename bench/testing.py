"""The conformance suite. Every built-in method passes it, and yours can run it too:

from bench.testing import check_method

def test_my_method():
    check_method(MyMethod())
"""

import pickle
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bench.api import compare, make_graph, recommend
from bench.data.graph import Graph
from bench.data.splits import Links
from bench.evaluation.parameters import Tuned, layers, named, with_parameters
from bench.evaluation.ranks import rank_links
from bench.evaluation.search import Search
from bench.scoring import Model, basis_of, call_fit, fitted, trains
from bench.training import Training


def awkward_graph(seed: int = 0, n_users: int = 60, n_items: int = 40) -> Graph:
    """A small synthetic graph with counts, directed and weighted links, danglers, an empty user and an unowned item."""
    rng = np.random.default_rng(seed)
    owned = rng.random((n_users, n_items)) < np.linspace(0.5, 0.06, n_items)
    linked = rng.random((n_users, n_users)) < 3 / n_users
    owned[1] = owned[:, -1] = linked[2:5] = False
    counts, weights = owned * rng.integers(1, 6, owned.shape), linked * rng.integers(1, 4, linked.shape)
    ids = {"users": [f"u{n:03}" for n in range(n_users)], "items": [f"i{n:03}" for n in range(n_items)]}
    return replace(make_graph(counts, weights, name="awkward", **ids), caveat="synthetic")  # type: ignore[arg-type]


def renumbered(graph: Graph, seed: int = 0) -> tuple[Graph, np.ndarray, np.ndarray]:
    """The same graph in another order, and the old position of each user and item."""
    rng = np.random.default_rng(seed)
    users, items = rng.permutation(graph.n_users), rng.permutation(graph.n_items)
    return graph.select(users, items), users, items


def check_method(method: Any, tolerance: float = 1e-4) -> None:
    """Raise `AssertionError` unless `method` keeps the contract. `tolerance` is relative to the largest score."""
    entry = (method if isinstance(method, Tuned) else Tuned(method)).seeded(0)
    middle = [axis.last / 2 if axis.is_range else (axis.last + 1) // 2 for axis in entry.axes.values()]
    fixed, graph = with_parameters(entry.method, entry.at(middle)), awkward_graph()
    everyone = np.arange(graph.n_users)

    def expect(holds: Any, promise: str) -> None:
        if not holds:
            raise AssertionError(f"{entry.label} must {promise}")

    def scores_of(variant: Any, data: Graph) -> np.ndarray:
        return fitted(variant, data.afresh(), Training()).score(everyone)

    own = awkward_graph()
    model = call_fit(fixed, own, Training())
    scores = model.score(everyone)
    dense = isinstance(scores, np.ndarray) and scores.shape == (graph.n_users, graph.n_items)
    expect(dense, "return a dense len(users) × items array")
    expect(not np.isnan(scores).any(), "give no NaN, even to a user with no items or an item with no owner")
    scores, slack = scores.copy(), tolerance * np.abs(scores[np.isfinite(scores)]).max(initial=0)

    def same(other: np.ndarray, expected: np.ndarray = scores) -> bool:
        return np.allclose(other, expected, rtol=0, atol=slack)

    untouched = replace(own).fingerprint == graph.fingerprint and not (own.owned != graph.owned).nnz
    expect(untouched and np.array_equal(own.owners, graph.owners), "leave the graph as it found it")
    some = np.array([7, 2, 31])
    expect(same(model.score(some), scores[some]), "score a user alike, whoever else is in the block")
    again = scores_of(pickle.loads(pickle.dumps(fixed)), graph)
    expect(same(again), "give the same scores when fitted again; take randomness from a `seed` field")
    # A method that draws at random may draw by position, as SGD does, and then renumbering acts as another seed.
    reseeded = with_parameters(fixed, dict.fromkeys(named(fixed, "seed"), 20_070_401))
    if same(scores_of(reseeded, graph)) and not trains(layers(fixed)[-1]):
        shuffled, users, items = renumbered(graph)
        unmoved = same(scores_of(fixed, shuffled), scores[users][:, items])
        expect(unmoved, "not depend on how ids are numbered, unless it draws at random from a `seed` field")

    expect(_shared_path_gap(entry, middle, graph) < 0.1, "rank alike in a grid and when fitted alone")
    metrics = compare(graph, [entry], repeats=1, search=Search(kind="alternating", trials=3))["metrics"]
    expect(np.isfinite(metrics["value"]).all(), "run through a comparison")
    lists: pd.DataFrame = recommend(graph, fixed, n=5)
    listed = graph.users.get_indexer(lists["user"]), graph.items.get_indexer(lists["item"])
    expect(not graph.owned[listed].any(), "run through recommend")


@dataclass(frozen=True)
class _Alone:
    """A model that can be scored only by `score`."""

    model: Model

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.model.score(users)


def _shared_path_gap(entry: Tuned, middle: list[float], graph: Graph) -> float:
    """How far ranks move, on average, when neighbouring points of the grid share one graph and are scored together."""
    ends = [(place, end) for place, axis in enumerate(entry.axes.values()) for end in (axis.last, 0)]
    points = [middle, *([*middle[:place], end, *middle[place + 1 :]] for place, end in reversed(ends))]
    variants, shared = [with_parameters(entry.method, entry.at(point)) for point in points], graph.afresh()
    models, links = (
        [fitted(each, shared, Training()) for each in variants],
        Links(*np.nonzero(graph.owned.toarray() == 0)),
    )
    gaps = []
    for variant, model in zip(variants, models, strict=True):
        batch = [model, *(other for other in models if other is not model and basis_of(other) is basis_of(model))]
        both = batch[::-1], [_Alone(fitted(variant, graph.afresh(), Training()))]
        together, alone = (
            (ranks.above + ranks.tied / 2)[-1] for ranks in (rank_links(each, graph, links) for each in both)
        )
        gaps.append(np.abs(together - alone).mean())
    return max(gaps)
