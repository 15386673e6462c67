import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import bench
from bench.data.gaming import Gaming
from bench.data.profile import head, profile
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity


@pytest.fixture(scope="module", params=["gaming_small", "gaming_large"])
def graph(request):
    return bench.load(request.param)


def test_the_calibrated_statistics(graph):
    assert graph.n_items == 435
    assert graph.n_users == 900_000 if graph.name == "gaming_large" else 60_000 < graph.n_users < 63_000
    assert "synthetic" in graph.label
    for share, least_owned, (low, high) in ((0.01, 0.5, (0.15, 0.2)), (0.075, 0.1, (0.6, 0.7))):
        assert head(graph, share).min() > least_owned * graph.n_users
        assert low < head(graph, share).sum() / graph.owned.nnz < high
    about = profile(graph)
    assert about.items_per_user == pytest.approx(13, abs=1)
    assert about.likeness == pytest.approx(1.2, abs=0.01)
    assert np.diff(graph.owned.indptr).min() >= 1
    assert about.friendless_share == 0
    assert (graph.social != graph.social.T).nnz == 0 == graph.social.diagonal().sum()


def test_the_chance_of_d_friends_falls_faster_than_exponentially():
    logs = np.log(np.bincount(np.diff(Gaming(users=200_000).load().social.indptr))[[16, 30, 44]])
    assert logs[2] - logs[1] < 1.2 * (logs[1] - logs[0]) < 0


def test_the_small_set_is_a_subsample_with_many_tiny_components():
    large, small = Gaming(users=30_000).load(), Gaming(users=30_000, sample=2000).load()
    assert (large.owned[small.users] != small.owned).nnz == 0
    assert (large.social[small.users][:, small.users] != small.social).nnz == 0
    assert np.sum(np.bincount(connected_components(small.social)[1]) <= 3) > 100


def test_the_seed_decides_the_data():
    first, again, other = (Gaming(users=1000, seed=seed).load().fingerprint for seed in (1, 1, 2))
    assert first == again != other


def test_without_homophily_the_unbiased_walk_does_not_beat_popularity_but_cosine_does():
    graph = Gaming(users=20_000, homophily=0).load()
    assert profile(graph).likeness == pytest.approx(1, abs=0.01)
    methods = [Popularity(), Absorbing(beta=0), Cosine(neighbours=100)]
    walk, cosine = bench.compare(graph, methods, repeats=2)["differences"].iloc[:2].itertuples()
    assert walk.ci_high > 0 > cosine.ci_high


def test_homophily_out_of_reach_is_refused():
    with pytest.raises(bench.BenchError, match="use at most"):
        Gaming(users=1000, homophily=9).load()
