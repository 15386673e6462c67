from dataclasses import replace

import dense
import numba
import numpy as np
import pytest
import scipy.sparse as sp
import yaml
from conftest import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bench
from bench.cli.build import entry
from bench.data.splits import Holdout
from bench.evaluation.metrics import Evaluation
from bench.methods.ease import Ease
from bench.methods.learned import BestRoute, Learned, LinearBlend, examples
from bench.methods.learned import settings as limits
from bench.methods.learned.evidence import Explorer
from bench.methods.learned.model import Batch, Pass, initial_weights, rank_loss, scales_of, standardised
from bench.methods.learned.settings import Plan
from bench.methods.utility import Utility
from bench.studies.context import Context
from bench.studies.ranking import Ranking, Reading
from bench.testing import awkward_graph, renumbered

GRAPH = awkward_graph()
EVERYONE = np.arange(GRAPH.n_users)
BRIEF = Learned(updates=20, examples=60, seed=0)


def methods_of(experiment):
    return yaml.safe_load((ROOT / "conf" / "experiment" / f"{experiment}.yaml").read_text())["methods"]


def masked_examples(graph, method=BRIEF):
    return examples.masked_examples(graph, method, Plan.of(graph, method), np.random.default_rng(0))


def explored(graph, method, **plan):
    explorer, users = Explorer(graph, method, replace(Plan.of(graph, method), **plan)), np.arange(graph.n_users)
    prior = explorer.prior(users)
    return prior.toarray(), explorer.evidence(users, prior, explorer.shortlists(prior))


def assert_routes(evidence, expected):
    for name, scores in expected.items():
        listed = np.take_along_axis(scores, evidence.items, 1) * (evidence.items >= 0)
        assert_allclose(evidence.routes[evidence.names.index(name)], listed, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize(("walkers", "hidden"), [(3, 3), (0, 3), (3, 0)])
def test_the_gradient_matches_finite_differences(walkers, hidden):
    rng = np.random.default_rng(0)
    evidence, gains = next(masked_examples(GRAPH, replace(BRIEF, shortlist=12)))
    single = standardised(evidence, scales_of([evidence]))
    batch = Batch(single.listed, single.prior, single.features[-20:].astype(float), single.steps)
    shapes = initial_weights(batch, walkers, hidden, rng)
    weights = {name: rng.normal(0, 0.2, values.shape) for name, values in shapes.items()}

    def loss(name, index, step):
        moved = weights[name].copy()
        moved[index] += step
        return rank_loss(Pass(weights | {name: moved}, batch).scores, batch.listed, gains)[0]

    forward = Pass(weights, batch)
    for name, gradient in forward.gradient(rank_loss(forward.scores, batch.listed, gains)[1]).items():
        numeric = [(loss(name, at, 1e-6) - loss(name, at, -1e-6)) / 2e-6 for at in np.ndindex(gradient.shape)]
        assert_allclose(gradient.ravel(), numeric, rtol=1e-4, atol=1e-5)
        assert not gradient.size or np.abs(gradient).max() > 0.001


def test_the_loss_is_utility_times_the_log_of_a_smooth_position():
    scores, gains = np.array([[1.0, 3.0, 0.5, 2.0, 99.0]]), np.array([[2.0, 0, 0, 0.5, 0]])
    rivals = np.exp(3.0) + np.exp(0.5)  # neither the other masked link nor the empty place
    expected = 2 * np.log(1 + rivals / np.exp(1.0)) + 0.5 * np.log(1 + rivals / np.exp(2.0))
    assert rank_loss(scores, np.array([[True] * 4 + [False]]), gains)[0] == pytest.approx(expected)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([5, 100]))
def test_sparse_routes_and_the_shortlist_match_dense_formulas(seed, shortlist):
    graph = awkward_graph(seed)
    links, social, others = dense.ownership(graph), graph.social.toarray(), 1 - np.eye(graph.n_users)
    utility, history = np.log((graph.n_users + 1) / (graph.owners + 1)), links.sum(axis=1)
    picks, hop = dense.normalised(links, np.sqrt(history)), dense.normalised(np.maximum(social, social.T))
    apart, owners, norms = 1 - np.eye(graph.n_items), np.maximum(graph.owners, 1), np.sqrt(picks.sum(axis=0) + 1)
    users, items = dense.cosines(links) * others, dense.cosines(links.T) * apart
    damped = links.T @ picks / np.outer(norms, norms) * apart
    rp3 = links.T @ dense.normalised(links, history**0.7) / np.outer(owners**0.7, owners**0.3) * apart
    routes = {
        "friends": hop @ picks,
        "friends of friends": (hop @ hop * others) @ picks,
        "80 users": users**2 @ picks,
        "300 users": dense.cosine_n(links, graph.n_users),
        "300 users, fourth power": users**4 @ links,
        "item cosines, reversed": links @ items.T,
        "item cosines, cubed": links @ items**3,
        "damped item cosines": links @ damped,
        "RP3β": links @ rp3,
    }
    weights = {"friends": 0.5, "friends of friends": 0.5, "80 users": 0.5, "item cosines, cubed": 0.3}
    weighed = [(w, routes[name]) for name, w in (weights | {"damped item cosines": 0.7, "RP3β": 0.7}).items()]

    def share(scores):
        gains = scores * utility * (links == 0)
        return gains / np.maximum(gains.max(axis=1, keepdims=True), 1e-300)

    expected = sum(weight * share(scores) for weight, scores in [*weighed, (0.5, users @ picks)])
    prior, evidence = explored(graph, Learned(ridge=False, filters=False, shortlist=shortlist))
    assert_allclose(prior, expected, atol=1.001e-3)  # the trace of popularity
    assert_routes(evidence, routes)
    for user, listed in enumerate(row[row >= 0] for row in evidence.items):
        assert prior[user, listed].min(initial=np.inf) > np.delete(prior[user], listed).max()
    # Every user or item with something in common is a target here, so walkers can retrace fixed routes.
    profiles = dense.cosines(links * np.sqrt(utility) / (graph.owners + 1) ** 0.25) * others
    for steps, scores in zip(evidence.steps, (profiles**2 @ links, links @ items**2), strict=True):
        arrived = (steps.arrivals @ steps.features[:, 0] ** 2).reshape(evidence.items.shape)
        assert_allclose(arrived, np.take_along_axis(scores, evidence.items, 1) * (evidence.items >= 0), rtol=1e-5)


def test_filters_and_projections_match_dense_formulas():
    links, owners = dense.ownership(GRAPH), np.maximum(GRAPH.owners, 1)
    normalised = dense.normalised(links, np.sqrt(links.sum(axis=1))) / np.sqrt(owners)
    P, V = normalised.T @ normalised, np.linalg.svd(normalised)[2].T[:, :10]
    evidence = explored(GRAPH, BRIEF)[1]
    cosines = dense.cosines(np.vstack([links @ V, V]))[: GRAPH.n_users, GRAPH.n_users :]
    expected = {
        "P⁶": links / owners**0.4 @ np.linalg.matrix_power(P, 6) * owners**0.4,
        "2/5 of the vectors, power 0.5": links / owners**0.5 @ V[:, :4] @ V[:, :4].T * owners**0.5,
        "cosine in all of the vectors": cosines * (GRAPH.owners > 0),
    }
    assert_routes(evidence, expected)
    exact = links / owners**0.4 @ np.linalg.solve(P + 0.5 * np.eye(len(P)), P) * owners**0.4
    listed = np.take_along_axis(exact, evidence.items, 1) * (evidence.items >= 0)
    assert_allclose(evidence.routes[evidence.names.index("P / (P + 0.5)")], listed, atol=1e-3)


def test_both_ridges_regress_each_row_on_the_others():
    def regressed(rows, ridges):
        weights = np.zeros((len(rows), len(rows)))
        for row, rest in enumerate(~np.eye(len(rows), dtype=bool)):
            weights[row, rest] = np.linalg.solve(
                rows[rest] @ rows[rest].T + np.diag(ridges[rest]), rows[rest] @ rows[row]
            )
        return weights

    links = dense.ownership(GRAPH)
    profiles = links * np.sqrt(np.log((GRAPH.n_users + 1) / (GRAPH.owners + 1))) / (GRAPH.owners + 1) ** 0.25
    profiles = dense.normalised(profiles, np.linalg.norm(profiles, axis=1))
    by_users = {"profile ridge at 4": regressed(profiles, np.full(GRAPH.n_users, 4.0)) @ links}
    assert_routes(explored(GRAPH, BRIEF)[1], by_users | {"EASE at 50": Ease(ridge=50).fit(GRAPH).score(EVERYONE)})
    by_items = {"EASE at 4": links @ regressed(links.T, 4 * (20 + 0.05 * GRAPH.owners)).T}
    assert_routes(explored(GRAPH, BRIEF, ridge_over_users=False)[1], by_items)


def test_a_masked_link_leaves_no_trace_in_its_evidence():
    links = sp.hstack([sp.eye_array(200), np.ones((200, 1))])  # a private item each, which no route can reach
    graph = bench.make_graph(links, sp.eye_array(200, k=1))
    assert {item for evidence, gains in masked_examples(graph) for item in evidence.items[gains > 0]} == {200}


@pytest.mark.parametrize("method", [Learned, BestRoute, LinearBlend])
@pytest.mark.parametrize("objective", [None, "ndcg_at_20"])
def test_a_user_with_no_evidence_gets_the_popular_items(method, objective):
    graph = bench.make_graph([[1, 1, 1, 0], [1, 1, 0, 0], [1, 1, 0, 1], [1, 0, 1, 0], [0, 0, 0, 0]])
    assert bench.recommend(graph, method(objective=objective, updates=30), [4], n=4)["item"].tolist() == [0, 1, 2, 3]


def test_it_learns_for_the_protocols_objective_and_each_reading_of_utility():
    def chosen(method=BRIEF, **settings):
        results = bench.compare(GRAPH, [method], repeats=1, **settings)
        named = results["parameters"].set_index("name")["value"]
        return named["objective"], named["utility"], results["metrics"].set_index("metric")["value"]["novelty_at_10"]

    rare, plain = chosen(), chosen(evaluation=Evaluation(objective="ndcg_at_20"))
    assert (rare[:2], plain[0]) == (("r_population", "users"), "ndcg_at_20")
    assert rare[2] > chosen(evaluation=Evaluation(utility="links"))[2] > plain[2]
    assert chosen(replace(BRIEF, objective="ndcg_at_20")) == plain
    study = Ranking(dataset=GRAPH, methods=[bench.Tuned(BRIEF)], repeats=1, second_reading=Reading())
    assert study.run(Context())["second_parameters"].set_index("name")["value"]["utility"] == "links"


def test_a_large_graph_loses_the_filters_and_keeps_its_plan_when_it_grows(monkeypatch):
    monkeypatch.setattr(limits, "_FEW_USERS", GRAPH.n_users)
    monkeypatch.setattr(limits, "_MOST_FILTER_STEPS", GRAPH.n_users * GRAPH.owned.nnz)
    assert len(bench.fit(GRAPH, BRIEF).recommend_new(["i003"], n=3)) == 3
    monkeypatch.setattr(limits, "_MOST_FILTER_STEPS", 1)
    assert_array_equal(BRIEF.fit(GRAPH).score(EVERYONE), replace(BRIEF, filters=False).fit(GRAPH).score(EVERYONE))


def test_the_rivals_find_the_route_that_planted_the_links():
    rng, n = np.random.default_rng(0), 400
    links = rng.random((n, 150)) < 0.05
    links[n // 2 :] = links[: n // 2]
    links ^= rng.random(links.shape) < 0.03
    graph = bench.make_graph(links * 1.0, sp.eye_array(n, k=n // 2))
    off = {"examples": 400}
    assert [name for name, weight in BestRoute(**off).fit(graph).learnt["weights"].items() if weight] == ["friends"]
    results = bench.compare(graph, [BestRoute(**off), LinearBlend(**off)], repeats=1, split=Holdout(test=600))
    single, blend = results["metrics"].query("metric == 'r_population'")["value"]
    assert min(single, blend) > 0.3
    weights = LinearBlend(**off).fit(graph).learnt["weights"]
    assert weights["friends"] > 0.5
    assert np.count_nonzero(list(weights.values())) > 1


def test_it_learns_which_friends_to_follow():
    """Users share items with those whom they follow. Their many followers, and popularity, mislead."""
    rng, n = np.random.default_rng(0), 600
    guides = np.arange(n // 2)
    links = rng.random((n, 150)) < 0.06
    links[n // 2 :] = links[guides] & (rng.random((n // 2, 150)) < 0.4)
    social = np.zeros((n, n))
    social[n // 2 + guides, guides] = 1
    social[: n // 2, n // 2 :] = rng.random((n // 2, n // 2)) < 0.03
    entries = [Learned(updates=150, examples=1500), bench.Tuned(Learned(updates=0), label="Untrained")]
    results = bench.compare(bench.make_graph(links * 1.0, social), [*entries, Utility(method=Ease())], repeats=1)
    leads = results["differences"].query("metric == 'r_population' and method == 'Learned'")
    assert len(leads) == 2
    assert (leads["ci_low"] > 0).all()


def test_scores_depend_on_the_seed_but_not_on_threads_or_numbering(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    scores = BRIEF.fit(replace(GRAPH)).score(EVERYONE)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    shuffled, users, items = renumbered(GRAPH)
    assert_allclose(BRIEF.fit(shuffled).score(users.argsort())[:, items.argsort()], scores, rtol=1e-12)
    assert not np.allclose(replace(BRIEF, seed=1).fit(GRAPH).score(EVERYONE), scores)


@pytest.mark.parametrize(
    ("links", "social"),
    [
        ([[1]], None),
        ([[1, 0], [0, 1]], None),
        ([[1, 1, 1], [1, 1, 1]], [[0, 1], [0, 0]]),
        ([[1, 1, 0], [0, 0, 0], [1, 0, 1]], [[0, -1, 2], [1, 0, 0], [0, 0, 0]]),
        (dense.ownership(GRAPH), None),
    ],
)
@pytest.mark.parametrize("switches", [{}, {"jumps": False, "item_steps": False, "ridge": False, "filters": False}])
def test_tiny_signed_and_friendless_graphs_get_finite_scores(links, social, switches):
    graph = bench.make_graph(np.array(links, float), social and np.array(social, float))
    assert np.isfinite(replace(BRIEF, **switches).fit(graph).score(np.arange(graph.n_users))).all()


def test_without_social_hops_the_social_links_play_no_part():
    method, friendless = replace(BRIEF, social=False), replace(GRAPH, social=sp.csr_array(GRAPH.social.shape))
    assert_array_equal(method.fit(GRAPH).score(EVERYONE), BRIEF.fit(friendless).score(EVERYONE))


@pytest.mark.parametrize("name", methods_of("ablation"))
def test_every_ablation_changes_the_scores(name):
    method = entry({"updates": 20, "examples": 60, "seed": 0} | methods_of("ablation")[name], "").method
    assert not np.allclose(method.fit(GRAPH).score(EVERYONE), BRIEF.fit(GRAPH).score(EVERYONE))


def test_every_baseline_on_the_leaderboard_has_a_tuned_power_and_keeps_to_the_budget():
    conf = ROOT / "conf"
    listed = yaml.safe_load((conf / "experiment" / "leaderboard.yaml").read_text())["defaults"][1]["override /methods"]
    assert len(listed) > 1
    for name in set(listed) - {"learned", "best_route", "linear_blend"}:
        node = yaml.safe_load((conf / "methods" / f"{name}.yaml").read_text())[name]
        baseline = entry(node, "")
        exhaustive = [len(axis.values) for axis in baseline.axes.values() if not axis.costly]
        assert np.prod(exhaustive) <= 100 * len(baseline.axes["power"].values)


def test_some_route_must_be_left_on():
    with pytest.raises(ValueError, match="switch on one of"):
        Learned(social=False, jumps=False, item_steps=False, ridge=False, filters=False)
