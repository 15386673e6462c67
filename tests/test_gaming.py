import tracemalloc

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import bench
from bench.data.gaming import Buying, Gaming
from bench.data.profile import head, profile
from bench.data.splits import Holdout
from bench.evaluation.metrics import Evaluation
from bench.methods.absorbing import Absorbing
from bench.methods.amazon import Amazon
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.report.items import items_of
from bench.studies.context import Context
from bench.studies.gaming_fit import GamingFit
from bench.studies.gaming_statistics import GamingStatistics, statistics

OVER_LINKS = Evaluation(utility="links")
SEVEN_FIGURES = [0.429, 0.194, 0.423, 0.485, 0.478, 0.351, 0.296]


@pytest.fixture(scope="module")
def small():
    return bench.load("gaming_small")


@pytest.fixture(scope="module")
def large():
    return bench.load("gaming_large")


def scores(graph, methods, links=4000, **settings):
    split = Holdout(validation=links, test=links)
    metrics = bench.compare(graph, methods, repeats=1, split=split, evaluation=OVER_LINKS, **settings)["metrics"]
    return metrics.query("metric == 'r_population'")["value"].tolist()


def test_both_sets_have_the_papers_shape(small, large):
    assert 60_000 < small.n_users < 63_000
    assert large.n_users == 900_000
    for graph in small, large:
        assert "synthetic" in graph.label
        assert graph.n_items == np.count_nonzero(graph.owners) == 435
        assert np.diff(graph.owned.indptr).min() >= 1 <= np.diff(graph.social.indptr).min()
        assert (graph.social != graph.social.T).nnz == 0 == graph.social.diagonal().sum()
    assert profile(large).likeness == pytest.approx(1 + Gaming().homophily, abs=0.01)
    assert profile(small).likeness == pytest.approx(1 + Gaming().homophily, abs=0.08)


def test_each_set_has_its_own_head(small, large):
    for share, least_owned, (low, high) in ((0.01, 0.5, (0.15, 0.2)), (0.075, 0.1, (0.6, 0.7))):
        assert head(large, share).min() > least_owned * large.n_users
        assert low < head(large, share).sum() / large.owned.nnz < high
    assert head(large, 20 / 435).sum() / large.owned.nnz < 0.6
    found = statistics(small)
    assert found["first_seven_bins"] == pytest.approx(20, abs=2)
    assert 375 <= found["last_bin"] < 400
    assert found["tiny_components"] > 1000


def test_the_small_set_is_a_subsample_of_the_large(small, large):
    assert (large.owned[small.users] != small.owned).nnz == 0
    assert (large.social[small.users][:, small.users] != small.social).nnz == 0


def test_a_sample_may_reach_beyond_the_mainstream():
    graph = Gaming(users=3000, sample=2000).load()
    assert graph.n_users == pytest.approx(2000, abs=10)
    assert np.bincount(connected_components(graph.social)[1]).min() >= 2


def test_few_own_an_extension_without_its_game():
    owned = Gaming(users=20_000).load().owned.toarray().reshape(-1, 87, 5) > 0
    games, extensions = owned[:, :, :1], owned[:, :, 1:]
    assert 0 < (extensions & ~games).sum() < 0.03 * extensions.sum()
    assert (extensions & ~np.roll(games, 1, axis=0)).sum() > 0.5 * extensions.sum()  # with a stranger's games


def test_the_chance_of_d_friends_falls_faster_than_exponentially(large):
    logs = np.log(np.bincount(np.diff(large.social.indptr))[[16, 30, 44]])
    assert logs[2] - logs[1] < 1.2 * (logs[1] - logs[0]) < 0


@pytest.mark.parametrize(("users", "most", "error"), [(500, 0.7, 0.1), (30_000, 0.9, 0.02)])
def test_homophily_is_met_and_changes_only_the_friendships(users, most, error):
    graphs = {homophily: Gaming(users=users, homophily=homophily).load() for homophily in (0, 0.2, most)}
    for homophily, graph in graphs.items():
        assert profile(graph).likeness == pytest.approx(1 + homophily, abs=error)
        assert (graph.owned != graphs[0].owned).nnz == 0


def test_without_homophily_the_one_hop_walk_does_not_beat_popularity_but_cosine_does():
    methods = [Absorbing(hops=1, alpha=0.5, beta=0), Popularity(), Cosine(neighbours=100)]
    walk, popularity, cosine = scores(Gaming(users=10_000, homophily=0).load(), methods)
    assert walk < popularity < cosine


def test_the_largest_homophily_that_a_refusal_names_is_accepted():
    with pytest.raises(bench.BenchError, match="use at most") as refusal:
        Gaming(users=1000, homophily=9).load()
    most = float(str(refusal.value).split()[-1])
    assert profile(Gaming(users=1000, homophily=most).load()).likeness == pytest.approx(1 + most, abs=0.1)


def test_the_seed_decides_the_data():
    first, again, other = (Gaming(users=1000, seed=seed).load().fingerprint for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("buying", [Buying(), Buying(purchases=60)])
def test_the_memory_estimate_is_within_a_factor_of_two(buying, monkeypatch):
    settings = Gaming(users=150_000, homophily=0, buying=buying)
    tracemalloc.start()
    settings.load()
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    monkeypatch.setenv("BENCH_MEMORY_GB", str(2 * peak))
    settings.load()
    monkeypatch.setenv("BENCH_MEMORY_GB", str(peak / 2))
    with pytest.raises(bench.BenchError, match=r"lower dataset\.users"):
        settings.load()


def test_the_frozen_values_still_give_the_seven_figures():
    fit = GamingFit(dataset=Gaming(sample=62_000))
    parameters = vars(fit.dataset.buying) | {"homophily": fit.dataset.homophily}
    assert fit.measure(parameters, fit.fresh_seeds[0])[:7] == pytest.approx(SEVEN_FIGURES, rel=0.1)


def test_the_fit_scores_as_a_comparison_does():
    dataset = Gaming(users=8000, sample=600, seed=3)
    parameters = vars(dataset.buying) | {"homophily": dataset.homophily}
    methods = [Amazon(), *(Cosine(neighbours=n) for n in (1, 10, 100, 1000)), Absorbing(hops=1, alpha=0.5)]
    measured = GamingFit(dataset=dataset, links=300).measure(parameters, seed=3)
    assert measured[:6] == pytest.approx(scores(dataset.load(), methods, links=300, seed=3))


def test_the_fit_moves_only_the_parameter_that_mends_its_error(monkeypatch):
    aims = np.array([*SEVEN_FIGURES, 0.53, 0.18, 0.11, 0.63, 0.7, 0.9, 1])
    monkeypatch.setattr(GamingFit, "measure", lambda self, parameters, seed: aims * parameters["uptake"] / 0.5)
    results = GamingFit(dataset=Gaming(users=3000, sample=500)).run(Context())
    assert results["parameters"].query("value != start")[["name", "value"]].to_numpy().tolist() == [["uptake", 0.5]]
    assert items_of(results)[1].frame["Error"].tolist() == ["+0.0%"] * len(aims)


def test_the_fit_refuses_to_check_itself_on_its_own_seed():
    with pytest.raises(ValueError, match="own seed"):
        GamingFit(dataset=Gaming(sample=62_000, seed=401))


def test_each_of_the_papers_statistics_stands_beside_its_own_set():
    table = items_of(GamingStatistics(dataset=Gaming(users=3000, sample=500)).run(Context()))[0].frame
    rows = table.set_index("Statistic")
    assert rows.loc["Users"].tolist()[2:] == ["about 900,000", "3,000"]
    assert rows.loc["Items in the last bin", ["Paper, small", "Paper, large"]].tolist() == ["almost 400", "–"]
