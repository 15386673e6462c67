from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import dense
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bench
from bench.data.splits import Links
from bench.evaluation.ranks import query_for, rank_links
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.monte_carlo import MonteCarlo
from bench.methods.pagerank import PageRank
from bench.numerics import propagation
from bench.numerics.bundle import Bundle
from bench.numerics.push import Push
from bench.numerics.spread import Spread
from bench.numerics.sweep import Sweep
from bench.numerics.tiles import Query
from bench.seeds import generator
from bench.testing import awkward_graph

GRAPH = awkward_graph()
EVERYONE = np.arange(GRAPH.n_users)


def unnormalised(method, graph, kind, mix=None):
    mix = method.hop_weights()[None] if mix is None else mix
    users, out = np.arange(graph.n_users), np.empty((graph.n_users, len(mix), graph.n_items))
    kind(method.chain(graph), mix)(users, out)
    return out


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.floats(0, 0.99), st.floats(0, 30), st.integers(1, 6), st.booleans())
def test_push_spread_and_sweep_equal_powers_of_the_chain(seed, alpha, beta, hops, counts):
    graph, method = awkward_graph(seed, 25, 19), Absorbing(alpha=alpha, beta=beta, hops=hops, counts=counts)
    expected = dense.walk(graph, alpha, beta, hops + 1, counts)
    for kind in (Push, partial(Push, scans=True), Spread, Sweep):
        assert_allclose(unnormalised(method, graph, kind)[:, 0], expected, atol=1e-13)
        terms = unnormalised(method, graph, kind, np.eye(hops + 1))
        assert_allclose(method.hop_weights() @ terms, expected, atol=1e-13)


@pytest.mark.parametrize("pushed", [1, 2, 4])
@pytest.mark.parametrize("mix", [np.eye(5), np.array([[0.5, 0, 0.2, 0.1, 0.3]])])
def test_a_spread_may_take_over_from_a_push_at_any_hop(pushed, mix):
    chain = PageRank(damping=0.5).fit(awkward_graph(1, 25, 19)).chain
    U, G, out = chain.steps.toarray(), chain.absorption.toarray(), np.empty((25, len(mix), 19))
    Spread(chain, mix, pushed)(np.arange(25), out)
    assert_allclose(out, np.einsum("sk,kui->usi", mix, [(np.linalg.matrix_power(U, k) @ G)[:25] for k in range(5)]))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(1, 8), st.integers(1, 5), st.sampled_from(["uniform", "cosine", "similar"]))
def test_a_bundle_gives_the_powers_of_each_chain_and_keeps_nothing_of_earlier_users(seed, count, depth, danglers):
    graph = awkward_graph(seed, 25, 19)
    chains = [Absorbing(beta=beta**4, danglers=danglers).chain(graph) for beta in range(count)]
    bundle, nodes = Bundle(chains, depth, 6), len(chains[0].jumps)
    for users in np.split(generator(seed).permutation(25), [6, 8, 14, 19]):
        for chain, terms in zip(chains, bundle(users), strict=True):
            U = chain.steps.toarray() + chain.jumps[:, None] * (1 - np.eye(nodes)) / (nodes - 1)
            powers = [np.linalg.matrix_power(U, hop)[users] @ chain.absorption.toarray() for hop in range(depth)]
            assert_allclose(terms, np.stack(powers, axis=1), atol=1e-13)


@pytest.mark.parametrize("bundled", [True, False])
def test_a_grid_of_beta_ranks_as_its_models_do_alone(monkeypatch, bundled):
    monkeypatch.setattr(propagation, "_suits_a_bundle", lambda *_: bundled)
    links = Links(*np.nonzero(GRAPH.owned.toarray() == 0))
    models = [Absorbing(alpha=alpha, beta=beta).fit(GRAPH) for beta in range(10) for alpha in (0.2, 0.9)]
    assert len({id(model.basis) for model in models}) == 1
    together = rank_links(models, GRAPH, links)
    for place, model in enumerate(models):
        alone = rank_links([SimpleNamespace(score=model.score)], GRAPH, links)
        assert np.array_equal([together.above[place], together.tied[place]], [alone.above[0], alone.tied[0]])


def test_a_tolerance_reaches_the_limit_of_the_powers():
    scores = Absorbing(alpha=0.8, beta=5, tolerance=1e-12).fit(GRAPH).score(EVERYONE)
    assert_allclose(scores, dense.normalised(dense.walk(GRAPH, 0.8, 5, 4096)), atol=1e-10)


def test_property_1_the_expected_number_of_steps():
    weights = Absorbing(alpha=0.6, beta=0, tolerance=1e-14).hop_weights()
    assert weights @ np.arange(1, len(weights) + 1) == pytest.approx(1 / (1 - 0.6))


def test_property_2_the_walk_rises_to_a_distribution_that_depends_on_the_user():
    graph = bench.make_graph(GRAPH.owned.toarray() + np.eye(60, 40)[EVERYONE % 40], GRAPH.social)
    walks = np.stack([unnormalised(Absorbing(alpha=0.5, beta=2, hops=t), graph, Push)[:, 0] for t in (1, 2, 5, 60)])
    assert (np.diff(walks, axis=0) >= -1e-15).all()
    assert_allclose(walks[-1].sum(axis=1), 1)
    assert np.abs(walks[-1][0] - walks[-1][5]).sum() > 0.5


@pytest.mark.parametrize("hops", [1, 3, 8])
def test_property_3_bounds_the_error(hops):
    missing = (
        dense.walk(GRAPH, 0.7, 3, 4096) - unnormalised(Absorbing(alpha=0.7, beta=3, hops=hops), GRAPH, Sweep)[:, 0]
    )
    assert 0.5 * 0.7 ** (hops + 1) < missing.sum(axis=1).max() <= 0.7 ** (hops + 1) + 1e-12


def test_a_huge_beta_does_not_overflow():
    scores = Absorbing(alpha=0.5, beta=1e6).fit(GRAPH).score(EVERYONE)
    assert_allclose(scores.sum(axis=1), 1)


def test_danglers_can_back_off_to_cosine_n_also_mid_walk():
    links, social, alpha = dense.ownership(GRAPH), GRAPH.social.toarray(), 0.6
    dangling = (social.sum(axis=1) == 0)[:, None]
    assert social[:, dangling[:, 0]].any()
    to_items = (1 - alpha) * dense.normalised(links) + alpha * dangling * dense.cosine_n(links, 4)
    limit = np.linalg.matrix_power(dense.chain(alpha * dense.steps(social, links, 2) * ~dangling, to_items), 512)
    method = Absorbing(alpha=alpha, beta=2, danglers="cosine", dangler_neighbours=4, tolerance=1e-13)
    assert_allclose(method.fit(GRAPH).score(EVERYONE), dense.normalised(limit[:60, 60:]), atol=1e-11)
    new = links[3] == 0
    ours, theirs = (m.fit(GRAPH).score(np.array([3]))[0, new] for m in (method, Cosine(neighbours=4)))
    assert_allclose(ours / ours.sum(), theirs / theirs.sum(), atol=1e-11)


def test_danglers_can_link_to_the_most_similar_of_a_subset():
    links, social = dense.ownership(GRAPH), GRAPH.social.toarray()
    subset = np.isin(EVERYONE, generator(5, "danglers").permutation(60)[:20])
    for user in np.flatnonzero(social.sum(axis=1) == 0):
        social[user] = dense.places(dense.cosines(links)[user] * subset * (user != EVERYONE), 3)
    steps = dense.normalised(social * np.exp(2 * dense.cosines(links)))
    expected = np.linalg.matrix_power(dense.chain(0.5 * steps, 0.5 * dense.normalised(links)), 4)[:60, 60:]
    method = Absorbing(alpha=0.5, beta=2, danglers="similar", dangler_neighbours=3, dangler_subset=20, seed=5)
    assert_allclose(method.fit(GRAPH).score(EVERYONE), dense.normalised(expected), atol=1e-13)


@pytest.mark.parametrize(("hops", "users", "way"), [(1, 2, Push), (8, 32, Spread), (8, 400, Sweep)])
def test_the_walk_takes_the_cheapest_way(monkeypatch, hops, users, way):
    taken = set()
    for kind in (Push, Spread, Sweep):
        monkeypatch.setattr(kind, "__call__", lambda self, *_: taken.add(type(self)))
    model = Absorbing(alpha=0.5, beta=1, hops=hops).fit(awkward_graph(0, 400, 160))
    list(model.tiles([model], Query(np.arange(users), 160)))
    assert taken == {way}


def test_lists_from_a_single_precision_sweep_have_the_exact_scores(monkeypatch):
    graph, walk = awkward_graph(0, 400, 90), Absorbing(alpha=0.5, beta=1, hops=5)
    exact = bench.recommend(graph, walk)["score"]
    monkeypatch.setattr("bench.numerics.propagation._CACHED_NODES", 0)
    assert 0 < np.abs(bench.recommend(graph, walk)["score"] / exact - 1).max() < 1e-6


def test_simulation_converges_as_one_over_the_root_of_the_walks():
    exact = Absorbing(alpha=0.6, beta=3).fit(GRAPH).score(EVERYONE)
    walks = np.array([100, 1000, 10_000, 100_000])
    simulated = [MonteCarlo(alpha=0.6, beta=3, walks=int(n), seed=1).fit(GRAPH).score(EVERYONE) for n in walks]
    errors = [np.sqrt(np.mean((scores - exact) ** 2)) for scores in simulated]
    assert np.polyfit(np.log(walks), np.log(errors), 1)[0] == pytest.approx(-0.5, abs=0.03)


def test_simulation_follows_its_seed():
    method = MonteCarlo(alpha=0.6, beta=3, seed=1)
    first, again, other = (m.fit(GRAPH).score(EVERYONE) for m in (method, method, replace(method, seed=2)))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_more_users_than_one_sweep_holds_take_several_and_rank_alike(monkeypatch):
    model, links = Absorbing(alpha=0.7, beta=3).fit(GRAPH), Links(*np.nonzero(GRAPH.owned.toarray() == 0))
    plain = rank_links([SimpleNamespace(score=model.score)], GRAPH, links)
    monkeypatch.setattr(propagation, "_by_users", lambda *_, **__: None)
    monkeypatch.setattr(propagation, "_MOST_SWEPT_CELLS", 7 * GRAPH.n_items)
    monkeypatch.setattr(propagation, "LANES", 1)
    assert len({tile.start for tile in model.tiles([model], query_for(GRAPH, links))}) > 1
    swept = rank_links([model], GRAPH, links)
    assert np.array_equal([swept.above, swept.tied], [plain.above, plain.tied])
