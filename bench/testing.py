"""The conformance suite. Every built-in method passes it, and yours can run it too:

from bench.testing import check_method

def test_my_method():
    check_method(MyMethod())
"""

import copy
import pickle
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.api import compare, make_graph, recommend
from bench.data.graph import Graph
from bench.data.splits import Links
from bench.evaluation.ranks import rank_links
from bench.evaluation.tuning import Tuned, with_parameters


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
    links, social = (
        sp.csr_array(m[users][:, c]).sorted_indices() for m, c in ((graph.interactions, items), (graph.social, users))
    )
    return (
        replace(graph, users=graph.users[users], items=graph.items[items], interactions=links, social=social),
        users,
        items,
    )


def check_method(method: Any, tolerance: float = 1e-4) -> None:
    """Raise `AssertionError` unless `method` keeps the contract. `tolerance` is relative to the largest score."""
    entry = (method if isinstance(method, Tuned) else Tuned(method)).seeded(0)
    points = entry.points()
    variants = [with_parameters(entry.method, points[at]) for at in sorted({0, len(points) // 2, len(points) - 1})]
    fixed, graph = variants[len(variants) // 2], awkward_graph()
    before, everyone = copy.deepcopy(graph), np.arange(graph.n_users)

    def expect(holds: Any, promise: str) -> None:
        if not holds:
            raise AssertionError(f"{entry.label} must {promise}")

    scorer = fixed.fit(graph)
    scores = scorer.score(everyone)
    dense = isinstance(scores, np.ndarray) and scores.shape == (graph.n_users, graph.n_items)
    expect(dense, "return a dense len(users) × items array")
    expect(not np.isnan(scores).any(), "give no NaN, even to a user with no items or an item with no owner")
    scores, slack = scores.copy(), tolerance * np.abs(scores[np.isfinite(scores)]).max(initial=0)

    def same(other: np.ndarray, expected: np.ndarray) -> bool:
        return np.allclose(other, expected, rtol=0, atol=slack)

    expect(replace(graph).fingerprint == before.fingerprint, "leave the graph as it found it")
    some = np.array([7, 2, 31])
    expect(same(scorer.score(some), scores[some]), "score a user alike, whoever else is in the block")
    again = pickle.loads(pickle.dumps(fixed)).fit(before).score(everyone)
    expect(same(again, scores), "give the same scores when fitted again; take randomness from a `seed` field")
    shuffled, users, items = renumbered(graph)
    expect(same(fixed.fit(shuffled).score(everyone), scores[users][:, items]), "not depend on how ids are numbered")

    links = Links(*np.nonzero(graph.owned.toarray() == 0))
    together = rank_links(variants, graph, links)
    for place, variant in enumerate(variants):
        alone = rank_links([variant], replace(graph), links)
        gaps = np.abs((alone.above + alone.tied / 2)[0] - (together.above + together.tied / 2)[place])
        expect(gaps.mean() < 0.1, "rank alike alone and in a grid")
    metrics = compare(graph, [entry], repeats=1)["metrics"]
    expect(metrics["value"].between(0, 1).all(), "run through a comparison")
    lists: pd.DataFrame = recommend(graph, fixed, n=5)
    listed = graph.users.get_indexer(lists["user"]), graph.items.get_indexer(lists["item"])
    expect(not graph.owned[listed].any(), "run through recommend")
