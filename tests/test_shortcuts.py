"""The shortcuts of dense ranking, held to whole rows and to sorting."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from bench import scoring
from bench.data.splits import Links
from bench.errors import BadScores
from bench.evaluation.ranks import rank_links, top_items
from bench.methods.ials import Ials
from bench.methods.kernel import Exponential, Stochastic
from bench.methods.models import Factors
from bench.methods.pure_svd import PureSvd
from bench.methods.spectral import Spectral
from bench.methods.utility import Utility
from bench.numerics.selection import kth_largest
from bench.numerics.tiles import Query, Tile
from bench.testing import awkward_graph, renumbered

GRAPH = renumbered(awkward_graph())[0]
EVERYONE = np.arange(GRAPH.n_users)
quick = settings(max_examples=40, deadline=None, derandomize=True)


def some_links(graph, seed, share):
    drawn = np.random.default_rng(seed).random(graph.owned.shape) < share
    return Links(*np.nonzero(drawn & (graph.owned.toarray() == 0)))


def assert_ranked(rivals, place, scores, graph, links, horizon):
    rows = np.where(graph.owned.toarray() > 0, np.nan, scores)[links.users]
    targets = scores[links.users, links.items][:, None]
    level = np.isclose(rows, targets, rtol=1e-9, atol=0)
    above, within = ((rows > targets) & ~level).sum(axis=1), rivals.above[place] < (horizon or graph.n_items)
    assert_array_equal(rivals.above[place, within], above[within])
    assert_array_equal(rivals.tied[place, within], level.sum(axis=1)[within] - 1)
    assert (above[~within] >= horizon).all()


@quick
@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from([2, 10, 10**6]), st.sampled_from([0, 1, -1]))
def test_the_kth_largest_is_what_sorting_finds(seed, count, distinct, direction):
    values = np.random.default_rng(seed).integers(-distinct, distinct, count).astype(float)
    values = np.sort(values)[::direction].copy() if direction else values
    found = [kth_largest(values, k, np.empty(count + 1)) for k in range(1, count + 1)]
    assert_array_equal(found, np.sort(values)[::-1])


@pytest.fixture
def narrow_tiles(monkeypatch):
    monkeypatch.setattr(scoring, "_MOST_IN_A_ROW", 0)
    monkeypatch.setattr(scoring, "TILE_CELLS", 100)


@pytest.mark.parametrize("horizon", [0, 4])
@pytest.mark.parametrize(
    "method",
    [
        PureSvd(rank=5),
        Spectral(rank=5),
        Ials(confidence=4, ridge=2, factors=5),
        Exponential(k=6, alpha=1),
        Stochastic(k=6, alpha=0.5),
    ],
    ids=type,
)
def test_blocks_of_items_rank_as_whole_rows(method, horizon, narrow_tiles):
    graph, links = GRAPH.afresh(), some_links(GRAPH, 0, 0.01)
    models = [Utility(method=method, power=power).fit(graph) for power in (0, 2)]
    assert all(tile.items is not None for tile in scoring.tiles_of(models, Query(EVERYONE, GRAPH.n_items)))
    together = rank_links(models, GRAPH, links, horizon=horizon)
    for place, model in enumerate(models):
        assert_ranked(together, place, model.score(EVERYONE), GRAPH, links, horizon)
    unowned = np.where(GRAPH.owned.toarray() > 0, -np.inf, models[1].score(EVERYONE))
    assert_allclose(top_items(models[1], GRAPH, EVERYONE, 5).scores, -np.sort(-unowned)[:, :5], rtol=1e-4)


def test_a_user_is_scored_no_further_once_past_the_horizon(narrow_tiles, monkeypatch):
    rng, cells, scorer = np.random.default_rng(0), [], Factors.scorer
    model = Factors(rng.random((GRAPH.n_users, 3)), rng.random((GRAPH.n_items, 3)))

    def counted(self, users):
        return lambda rows, items: cells.append(len(rows) * len(items)) or scorer(self, users)(rows, items)

    monkeypatch.setattr(Factors, "scorer", counted)
    links = some_links(GRAPH, 0, 0.01)
    rank_links([model], GRAPH, links, horizon=2)
    assert sum(cells) < 0.7 * len(set(links.users)) * GRAPH.n_items


@dataclass(eq=False)
class Mixture:
    basis: np.ndarray  # users × terms × items
    weights: np.ndarray

    @staticmethod
    def tiles(models, query):
        yield Tile(range(len(models)), 0, models[0].basis[query.users], np.array([each.weights for each in models]))


@quick
@given(st.integers(0, 999), st.sampled_from([0, -3]), st.sampled_from([0, -1]), st.sampled_from([0, 30]))
def test_screening_a_grid_by_its_terms_changes_no_rank(seed, least_term, least_weight, horizon):
    """Whole numbers, so that there are many ties, and more items than are counted at a time."""
    rng, graph = np.random.default_rng(seed), awkward_graph(seed, 8, 2500)
    terms = rng.integers(least_term, 9, (8, 3, 2500)) * (rng.random((8, 3, 2500)) < 0.7) * 1.0
    models = [Mixture(terms, rng.integers(least_weight, 4, 3) * 1.0) for _ in range(5)]
    together = rank_links(models, graph, links := some_links(graph, seed, 0.001), horizon=horizon)
    for place, model in enumerate(models):
        assert_ranked(together, place, model.weights @ terms, graph, links, horizon)


def test_screening_lets_no_nan_through():
    terms, links = np.ones((GRAPH.n_users, 2, GRAPH.n_items)), some_links(GRAPH, 0, 0.01)
    terms[:, 1, GRAPH.owners.argmin()] = np.nan
    with pytest.raises(BadScores, match="NaN"):
        rank_links([Mixture(terms, np.array([1.0, weight])) for weight in (1, 2, 3)], GRAPH, links)
