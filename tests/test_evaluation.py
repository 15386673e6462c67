import itertools
from dataclasses import dataclass, replace

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bench
from bench import scoring
from bench.data.splits import Holdout, Links
from bench.evaluation.intervals import wilson
from bench.evaluation.metrics import Evaluation, even_bins
from bench.evaluation.ranks import Ranks, rank_links, top_items
from bench.evaluation.summary import summarise
from bench.evaluation.tuning import Tuned, alternating_search, tune
from bench.methods import absorbing
from bench.methods.absorbing import Absorbing
from bench.methods.amazon import Amazon
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.methods.spectral import Spectral
from bench.testing import awkward_graph, renumbered

GRAPH = awkward_graph(0, 200, 70)
METHODS = [Popularity(), Amazon(), Cosine(), Absorbing(), Spectral(), Spectral(matrix="UtG")]


@dataclass(frozen=True)
class Fixed:
    scores: np.ndarray

    def fit(self, graph):
        return self

    def score(self, users):
        return self.scores[users]


def values(above, tied, utility, lists):
    terms = Evaluation().terms(np.array(above), np.array(tied), np.array(utility, float), np.array(lists))
    return {name: gains.sum() / weights.sum() for name, (gains, weights) in terms.items()}


def test_metrics_on_a_worked_example():
    # One user has links at positions 1 and 5, of utility 1 and 3. Another has one of utility 2, at 9 to 12.
    found = values(above=[0, 4, 8], tied=[0, 0, 3], utility=[1, 3, 2], lists=[0, 0, 1])
    tied = (2**-2 + 2**-2.25 + 2**-2.5 + 2**-2.75) / 4
    assert found["r_population"] == pytest.approx((1 + 3 / 2 + 2 * tied) / 6)
    assert found["r_user"] == pytest.approx(((1 + 3 / 2) / (3 + 2**-0.25) + tied) / 2)
    assert found["recall_at_10"] == pytest.approx(2.5 / 3)
    assert found["recall_at_20"] == 1
    first, second = (1 + 1 / np.log2(6)) / (1 + 1 / np.log2(3)), (1 / np.log2(10) + 1 / np.log2(11)) / 4
    assert found["ndcg_at_10"] == pytest.approx((first + second) / 2)


def test_ties_give_the_mean_over_every_order():
    orders = [values([8 + a, 8 + b], [0, 0], [1, 2], [0, 0]) for a, b in itertools.permutations(range(4), 2)]
    assert values([8, 8], [3, 3], [1, 2], [0, 0]) == pytest.approx(pd.DataFrame(orders).mean().to_dict())


def test_a_perfect_list_scores_one_and_a_useless_user_is_left_out():
    assert values(range(15), [0] * 15, range(15, 0, -1), [0] * 15)["ndcg_at_10"] == pytest.approx(1)
    assert values([0, 1, 50], [0, 0, 0], [2, 1, 0], [0, 0, 1])["r_user"] == pytest.approx(1)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.booleans())
def test_ranks_and_lists_against_plain_comparisons(seed, by_index):
    rng, owned = np.random.default_rng(seed), GRAPH.owned.toarray() > 0
    exact = rng.choice([-np.inf, -1, 0, 0.3, 1, 2], owned.shape)
    links = Links(*np.nonzero(~owned & (rng.random(owned.shape) < 0.02)))
    ranks = rank_links([Fixed(exact * (1 + 1e-13 * rng.random(owned.shape)))], GRAPH, links, by_index)
    for link, (user, item) in enumerate(zip(links.users, links.items, strict=True)):
        above, tied = (
            ((exact[user] > exact[user, item]) & ~owned[user]),
            (exact[user] == exact[user, item]) & ~owned[user],
        )
        expected = (above.sum() + tied[:item].sum(), 0) if by_index else (above.sum(), tied.sum() - 1)
        assert (ranks.above[0, link], ranks.tied[0, link]) == expected
    for user, best in enumerate(top_items(Fixed(exact), GRAPH, np.arange(200), 60)[0]):
        order = [item for item in np.lexsort((-GRAPH.owners, -exact[user])) if not owned[user, item]]
        assert best.tolist() == [*order, *[-1] * 60][:60]


def test_small_tiles_change_nothing(monkeypatch):
    variants, links = [Absorbing(alpha=alpha, beta=2, hops=5) for alpha in (0.2, 0.9)], Holdout().splits(GRAPH, 0, 1)[0]
    train, test = links.train, links.links(links.test)
    whole = rank_links(variants, train, test), top_items(variants[0], train, np.arange(200), 5)[0]
    monkeypatch.setattr(scoring, "TILE_CELLS", 3000)
    monkeypatch.setattr(absorbing, "TILE_CELLS", 3000)
    assert np.array_equal(rank_links(variants, train, test).above, whole[0].above)
    assert np.array_equal(top_items(variants[0], train, np.arange(200), 5)[0], whole[1])


def test_a_constant_scorer_gets_chance():
    results = bench.compare(GRAPH, [Fixed(np.zeros((200, 70)))], repeats=2)
    held = results["split"].groupby(["repeat", "user"]).size()
    ranks = results["ranks"]
    owned = pd.Series(np.diff(GRAPH.owned.indptr), GRAPH.users)[ranks["user"]].to_numpy()
    candidates = 70 - owned + held[list(zip(ranks["repeat"], ranks["user"], strict=True))].to_numpy()
    assert results["metrics"].set_index("metric").loc["recall_at_10", "value"] == pytest.approx(
        np.mean(10 / candidates)
    )


def test_renumbering_changes_no_table():
    first, second = (bench.compare(graph, METHODS, repeats=2) for graph in (GRAPH, renumbered(GRAPH)[0]))
    for name in ("metrics", "differences", "recall_bins", "user_groups"):
        pd.testing.assert_frame_equal(first[name], second[name], atol=1e-9)


def test_one_and_two_threads_agree(monkeypatch):
    tables = []
    for threads in (1, 2):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        tables.append(bench.compare(GRAPH, METHODS, repeats=1)["ranks"])
    pd.testing.assert_frame_equal(*tables)


def test_no_method_sees_a_held_out_link():
    seen = []

    @dataclass(frozen=True)
    class Spy:
        depth: int | None = bench.tuned(1, 2)

        def fit(self, graph):
            users, items = graph.interactions.nonzero()
            seen.append(set(zip(graph.users[users], graph.items[items], strict=True)))
            graph.owned.data[:] = 0  # must not reach the other methods
            return Fixed(np.zeros((graph.n_users, graph.n_items)))

    results = bench.compare(GRAPH, [Spy(), Amazon()], repeats=1)
    held = set(zip(results["split"]["user"], results["split"]["item"], strict=True))
    assert len(seen) == 3
    assert all(len(links) + len(held) == GRAPH.owned.nnz and not links & held for links in seen)
    assert_allclose(results["metrics"]["value"][6:], bench.compare(GRAPH, [Amazon()], repeats=1)["metrics"]["value"])


def test_tuning_is_blind_to_test_links():
    split = Holdout().splits(GRAPH, 0, 1)[0]
    validation = split.validation - np.searchsorted(split.test, split.validation)
    blind = replace(split, graph=GRAPH.without(split.test), validation=validation, test=split.test[:0])
    assert tune(Tuned(Absorbing()), split, Evaluation()) == tune(Tuned(Absorbing()), blind, Evaluation())


def test_the_shared_grid_equals_each_point_alone():
    split, evaluation = Holdout().splits(GRAPH, 0, 1)[0], Evaluation(half_life=1.5)  # a horizon inside the list
    links = split.links(split.validation)
    utility = -np.log(GRAPH.without(split.test).owners[links.items] / 200)
    for point, score in tune(Tuned(Absorbing()), split, evaluation).surface[::7]:
        ranks = rank_links([Fixed(Absorbing(**point).fit(split.train).score(np.arange(200)))], split.train, links)
        assert score == pytest.approx(evaluation.r_population(ranks.above[0], ranks.tied[0], utility))


def test_alternating_search_stops_at_a_local_peak():
    assert alternating_search(np.array([[0, 3, 4], [0, 1, 0], [9, 0, 5]])) == (2, 0)
    assert alternating_search(np.array([[9, 0, 0], [0, 1, 0], [0, 0, 0]])) == (1, 1)


def test_only_the_walk_is_tuned_by_alternating(monkeypatch):
    monkeypatch.setattr("bench.evaluation.tuning.alternating_search", lambda surface: (0,) * surface.ndim)
    walk, cosine = (
        tune(Tuned(method), Holdout().splits(GRAPH, 0, 1)[0], Evaluation()) for method in (Absorbing(), Cosine())
    )
    assert (walk.method.alpha, walk.method.beta) == (0.02, 0)
    assert cosine.method.neighbours == max(cosine.surface, key=lambda point: point[1])[0]["neighbours"] != 1


def test_bins_are_even_and_keep_equal_values_together():
    assert even_bins(np.arange(100), 10).tolist() == np.repeat(range(10), 10).tolist()
    assert np.bincount(even_bins(np.array([0] * 50 + list(range(1, 46))), 10)).tolist() == [50] + [5] * 9


def test_bootstrap_intervals_cover_when_users_recur_across_repeats():
    def sample(rng, n_users):
        users = rng.integers(n_users, size=4 * n_users)
        skill = rng.lognormal(2, 1, n_users)[users]  # makes one user's links alike
        above = np.stack([rng.poisson(skill), rng.poisson(1.2 * skill)])
        owners = rng.integers(1, 50, len(users))
        return users, above, owners, -np.log(owners / 60)

    rng, evaluation, covered = np.random.default_rng(0), Evaluation(), []
    _, above, _, utility = sample(rng, 200_000)
    truth = evaluation.r_population(above, 0 * above, utility)
    for _ in range(150):
        users, above, owners, utility = sample(rng, 120)
        links = pd.DataFrame({"repeat": np.arange(480) % 5, "user": users, "item": owners, "owners": owners})
        tables = summarise(
            links.assign(utility=utility, items=1, friends=1), ["a", "b"], Ranks(above, 0 * above), evaluation, rng
        )
        rows = tables["metrics"].iloc[0], tables["differences"].iloc[0]
        covered.append(
            [row.ci_low <= true <= row.ci_high for row, true in zip(rows, (truth[0], truth[0] - truth[1]), strict=True)]
        )
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.04)


@pytest.mark.parametrize("recall", [0.008, 0.3])
def test_wilson_intervals_cover(recall):
    low, high = wilson(np.random.default_rng(0).binomial(500, recall, 20_000), np.full(20_000, 500))
    assert np.mean((low <= recall) & (recall <= high)) == pytest.approx(0.95, abs=0.025)
