"""Ranks and lists from `Sparse` tiles, held to the dense rows that they stand for."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from bench.data.splits import Links
from bench.errors import BadScores
from bench.evaluation.ranks import rank_links, top_items
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.item_knn import ItemKnn
from bench.methods.learned import Learned
from bench.methods.models import ItemWeights
from bench.methods.pagerank import PageRank
from bench.methods.popularity import Popularity
from bench.methods.utility import Utility
from bench.numerics import propagation, tiles
from bench.numerics.sparse_rows import products_at, sparse_product
from bench.numerics.tiles import Lifts, Query, Sparse
from bench.scoring import tiles_of
from bench.testing import awkward_graph, renumbered
from bench.training import Training

GRAPH = renumbered(awkward_graph())[0]
EVERYONE, CANDIDATES = np.arange(GRAPH.n_users), Links(*np.nonzero(GRAPH.owned.toarray() == 0))


@pytest.fixture(autouse=True, scope="module")
def never_dense():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "_SPARSE_STEP_COST", 0)
        patch.setattr(propagation, "_LARGE_CATALOGUE", 0)
        patch.setattr(propagation, "_SPARSE_REACH", 1e9)
        yield


@dataclass
class Dense:
    scores: np.ndarray

    def score(self, users):
        return self.scores[users]


@dataclass
class Given:
    tile: Sparse

    def sparse(self, users):
        return replace(self.tile, left=self.tile.left[users], shares=self.tile.shares[users])


def assert_alike(model, scores):
    assert all(isinstance(tile, Sparse) for tile in tiles_of([model], Query(EVERYONE, GRAPH.n_items)))
    for by_index in (False, True):
        ours, plain = (rank_links([each], GRAPH, CANDIDATES, by_index) for each in (model, Dense(scores)))
        assert_array_equal([ours.above, ours.tied], [plain.above, plain.tied])
    for n in (1, 7, GRAPH.n_items):
        assert_array_equal(*(top_items(each, GRAPH, EVERYONE[::-1], n).items for each in (model, Dense(scores))))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(0, 3), st.booleans())
def test_whole_numbers_with_many_ties_and_both_signs_rank_as_dense_rows(seed, vectors, lifted):
    rng = np.random.default_rng(seed)
    left, right = (
        rng.integers(-2, 3, shape) * (rng.random(shape) < 0.15) for shape in ((GRAPH.n_users, 9), (9, GRAPH.n_items))
    )
    rest, shares = rng.integers(0, 3, (vectors, GRAPH.n_items)) * 1.0, rng.integers(0, 3, (GRAPH.n_users, vectors))
    lifts = 2.0 ** rng.integers(0, 3 if lifted else 1, GRAPH.n_items)
    scores = left @ right + shares @ rest
    tile = Sparse(
        sp.csr_array(left * 1.0),
        sp.csr_array(right * 1.0),
        rest,
        shares,
        Lifts(lifts[None], np.array([0])) if lifted else None,
    )
    assert_alike(Given(tile), np.where(scores >= 0, scores * lifts, scores / lifts))
    assert_allclose(sparse_product(tile.left, tile.right).toarray(), left @ right)
    columns = np.array([rng.permutation(GRAPH.n_items + 1)[:20] - 1 for _ in left])
    expected = np.take_along_axis(left @ right, columns, 1) * (columns >= 0)
    assert_allclose(products_at(tile.left, tile.right, columns), expected)


@pytest.mark.parametrize("power", [None, 2])
@pytest.mark.parametrize(
    "method",
    [
        Popularity(),
        ItemKnn(shrink=0, neighbours=2),
        Cosine(neighbours=2),
        Absorbing(alpha=0.9, beta=2),
        Absorbing(alpha=0.5, beta=0, hops=1),
        Absorbing(alpha=0.5, beta=0, danglers="cosine"),
        PageRank(damping=0.5),
        Learned(updates=0, shortlist=4),
    ],
    ids=repr,
)
def test_sparse_methods_rank_as_their_scores_do(method, power):
    model = Utility(method=method, power=power).fit(GRAPH.afresh(), Training()) if power else method.fit(GRAPH.afresh())
    assert_alike(model, model.score(EVERYONE))


@pytest.mark.parametrize(("horizon", "crowded"), [(0, False), (1, False), (6, False), (6, True)])
@pytest.mark.parametrize(
    "methods",
    [[Absorbing(alpha=alpha, beta=2) for alpha in (0.1, 0.5, 0.99)], [ItemKnn(shrink=0, neighbours=3)], [Popularity()]],
    ids=["walks", "no rest", "only a rest"],
)
def test_a_grid_scored_together_ranks_as_each_point_does_up_to_the_horizon(methods, horizon, crowded):
    graph = GRAPH.afresh()
    models = [Utility(method=method, power=power).fit(graph) for method in methods for power in (0, 1, 8)]
    assert all(isinstance(tile, Sparse) for tile in tiles_of(models, Query(EVERYONE, GRAPH.n_items)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "_SPARSE_STEP_COST", 1e9 * crowded)
        together = rank_links(models, GRAPH, CANDIDATES, horizon=horizon)
    for model, above, tied in zip(models, together.above, together.tied, strict=True):
        plain = rank_links([Dense(model.score(EVERYONE))], GRAPH, CANDIDATES)
        within = plain.above[0] < (horizon or GRAPH.n_items)
        assert_array_equal([above[within], tied[within]], [plain.above[0, within], plain.tied[0, within]])
        assert (above[~within] >= horizon).all()


def test_a_subclass_with_its_own_score_is_not_ranked_by_the_inherited_sparse_scores():
    class Backwards(ItemWeights):
        def score(self, users):
            return -super().score(users)

    model = Backwards(**vars(ItemKnn(shrink=0, neighbours=5).fit(GRAPH)))
    assert_array_equal(*(top_items(each, GRAPH, EVERYONE, 5).items for each in (model, Dense(model.score(EVERYONE)))))


@pytest.mark.parametrize(("weights", "said"), [(np.full((40, 40), np.nan), "NaN"), (np.ones((40, 41)), "shapes")])
def test_broken_sparse_scores_are_refused(weights, said):
    model = ItemWeights(GRAPH.owned, sp.csr_array(weights))
    for use in (lambda: top_items(model, GRAPH, EVERYONE, 3), lambda: rank_links([model], GRAPH, CANDIDATES)):
        with pytest.raises(BadScores, match=said):
            use()


def test_sparse_lifts_of_another_width_are_refused():
    scores = Sparse(GRAPH.owned, sp.eye_array(GRAPH.n_items, format="csr"), np.ones((1, GRAPH.n_items)))
    lifts = Lifts(np.ones((1, GRAPH.n_items - 1)), np.array([0]))
    with pytest.raises(BadScores, match="shapes"):
        top_items(Given(replace(scores, shares=np.ones((GRAPH.n_users, 1)), lifts=lifts)), GRAPH, EVERYONE, 3)
