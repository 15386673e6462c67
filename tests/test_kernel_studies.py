"""The kernel studies' splits, metrics, tables and views."""

import dataclasses
import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bench import read_run
from bench.data.links import graph_from_links
from bench.data.movielens import Movielens
from bench.data.pair_splits import pair_splits
from bench.data.signed import Bitcoin, Slashdot
from bench.data.splits import Holdout
from bench.data.synthetic_ratings import SyntheticRatings
from bench.errors import BenchError
from bench.evaluation.predictions import auc_tally, measured, ndcg_tally, ranks_within, sign_tally, value_of
from bench.kernels.spectra import Matrix
from bench.numerics import eigenpairs
from bench.report import render
from bench.report.items import items_of
from bench.studies.cache import Cache
from bench.studies.context import Context
from bench.studies.kernels_ratings import KernelsRatings
from bench.studies.kernels_scaling import KernelsScaling
from bench.studies.kernels_signed import KernelsSigned

RATINGS = SyntheticRatings(users=80, items=50, density=0.5, factors=2, noise=0.3)
QUICK = {"ks": [1, 2, 40], "alphas": dict.fromkeys(["heat", "regularised", "stochastic"], 0.5)}


def two_camps(size=120, arcs=1500):
    """Friends within a camp and foes across, but for one arc in twenty."""
    rng = np.random.default_rng(0)
    users, friends = rng.integers(size, size=(2, arcs))
    signs = np.where((users % 3 == 0) == (friends % 3 == 0), 1, -1) * rng.choice([1, -1], arcs, p=[0.95, 0.05])
    return pd.DataFrame({"user": users, "friend": friends, "weight": signs})


@pytest.fixture(scope="module")
def signed_graph():
    return graph_from_links(None, two_camps(), "directed")


@pytest.fixture(scope="module")
def rated():
    return KernelsRatings(dataset=RATINGS, repeats=2, **QUICK).run(Context())


@pytest.fixture(scope="module")
def signed(signed_graph):
    return KernelsSigned(dataset=signed_graph, **QUICK).run(Context())


def row(table, **labels):
    (index,) = np.flatnonzero(table[list(labels)].eq(pd.Series(labels, dtype=object)).fillna(False).all(axis=1))
    return table.iloc[index]


@pytest.mark.parametrize("seed", range(5))
def test_auc_is_the_share_of_ordered_pairs(seed):
    rng = np.random.default_rng(seed)
    scores, signs = rng.integers(6, size=60), rng.choice([-1, 1, 1], 60)
    gaps = scores[signs > 0][:, None] - scores[signs < 0]
    tally = auc_tally(scores, signs, np.arange(60) // 4)
    assert measured("auc", tally) == pytest.approx((np.sign(gaps).mean() + 1) / 2)


def test_the_linearised_auc_varies_as_the_fully_resampled_one_does():
    rng = np.random.default_rng(0)
    signs, lists = rng.choice([-1, 1, 1], 400), np.arange(400)
    scores, draws = rng.standard_normal(400) + signs / 2, rng.integers(400, size=(300, 400))
    full = [measured("auc", auc_tally(scores[draw], signs[draw], lists)) for draw in draws]
    tally = auc_tally(scores, signs, lists)
    linear = value_of("auc", np.array([tally[:, draw].sum(axis=1) for draw in [lists, *draws]]))[1:]
    assert np.abs(linear - full).mean() < 0.1 * np.std(full)


def test_a_prediction_of_zero_means_friend():
    tally = sign_tally(np.array([0, 0, 0, -1e-99]), np.array([1, 1, -1, -1]), np.zeros(4, int))
    assert measured("sign_score", tally) == 0.5


@pytest.mark.parametrize("seed", range(5))
def test_ndcg_is_the_mean_over_every_order_of_ties(seed):
    rng = np.random.default_rng(seed)
    scores, gains, lists = rng.integers(3, size=10) / 3, rng.integers(1, 6, 10), rng.permutation(10) // 5
    discounts, expected = 1 / np.log2(np.arange(5) + 2), []
    for own in (np.flatnonzero(lists == user) for user in range(2)):
        orders = [list(order) for order in itertools.permutations(own) if (np.diff(scores[list(order)]) <= 0).all()]
        expected.append(np.mean(gains[orders] @ discounts) / (np.sort(gains[own])[::-1] @ discounts))
    np.testing.assert_allclose(ndcg_tally(*ranks_within(scores, lists), gains, lists)[0], expected)


def test_ndcg_stops_at_ten():
    tally = ndcg_tally(np.array([9, 10]), np.zeros(2, int), np.ones(2), np.arange(2))
    np.testing.assert_allclose(tally[0], [1 / np.log2(11), 0])


def test_both_arcs_of_a_pair_are_held_out_together_whatever_the_numbering(signed_graph):
    (split,) = pair_splits(signed_graph, Holdout(validation=100, test=150), 0, 1)
    table = split.table()
    pairs = {
        part: {frozenset(arc) for arc in rows[["user", "item"]].to_numpy()} for part, rows in table.groupby("part")
    }
    assert (len(pairs["validation"]), len(pairs["test"]), pairs["validation"] & pairs["test"]) == (100, 150, set())
    assert len(table) > 250
    held = split.links(np.append(split.validation, split.test))
    assert not split.train.interactions[held.items, held.users].any()

    order = np.random.default_rng(0).permutation(signed_graph.n_users)
    social = signed_graph.social[order][:, order].sorted_indices()
    renumbered = dataclasses.replace(signed_graph, users=signed_graph.users[order], social=social)
    (again,) = pair_splits(renumbered, Holdout(validation=100, test=150), 0, 1)
    assert set(again.table().itertuples(index=False)) == set(table.itertuples(index=False))


def test_rmse_and_sign_score_follow_from_the_stored_predictions(rated, signed):
    for results, metric in (rated, "rmse"), (signed, "sign_score"):
        stored, metrics = results["predictions"], results["metrics"]
        actual, predicted = stored["actual"], stored["predicted"]
        terms = (predicted - actual) ** 2 if metric == "rmse" else np.where(predicted < 0, -1, 1) * actual
        means = terms.groupby([stored["method"].astype(str), stored["k"].fillna(0)], sort=False).mean()
        ours = metrics[metrics["metric"] == metric]
        np.testing.assert_allclose(ours["value"], np.sqrt(means) if metric == "rmse" else means)
        assert (
            (metrics["ci_low"] <= metrics["value"] + 1e-12) & (metrics["value"] <= metrics["ci_high"] + 1e-12)
        ).all()


def test_the_rating_study_finds_the_planted_rank_and_the_overfitting(rated):
    assert row(rated["best_k"], method="Reduction", metric="rmse")["k"] == 2
    differences = rated["differences"][rated["differences"]["metric"] == "rmse"]
    assert row(differences, contrast="overfitting", method="Reduction", other="")["ci_low"] > 0
    assert row(differences, contrast="best_k", method="Stochastic-signed", other="Bias")["ci_high"] < 0
    assert row(differences, contrast="best_k", method="Stochastic-signed", other="Stochastic-blind")["ci_high"] < 0


def test_contrasts_are_statistics_of_the_curves(signed):
    metrics, differences = signed["metrics"].query("metric == 'auc'"), signed["differences"].query("metric == 'auc'")
    curves = {method: rows["value"].to_numpy() for method, rows in metrics.groupby("method")}
    roughness = {method: np.abs(np.diff(curve)).sum() / 2 for method, curve in curves.items()}
    laplacians = [method for method in curves if method.endswith("-signed")]
    found = row(differences, contrast="roughness", method="Laplacians-signed", other="Reduction")["value"]
    assert found == pytest.approx(np.mean([roughness[method] for method in laplacians]) - roughness["Reduction"])
    found = row(differences, contrast="mean_over_k", method="Heat-signed", other="Heat-unsigned")["value"]
    assert found == pytest.approx((curves["Heat-signed"] - curves["Heat-unsigned"]).mean())


def test_signed_kernels_find_the_camps_and_blind_ones_do_not(signed):
    scores = signed["best_k"].query("metric == 'auc'").set_index("method")["value"]
    assert scores["Always-friend"] == 0.5
    assert scores.filter(like="-signed").min() > 0.9 > 0.7 > scores.filter(like="-blind").max()


def test_test_ratings_change_no_choice_and_no_prediction():
    graph = RATINGS.load()
    study = KernelsRatings(dataset=graph, ks=[1, 2, 8], kernels=["exponential"])
    (split,) = study.holdout().splits(graph, 0, 1)
    flipped = graph.interactions.copy()
    flipped.data[split.test] = 6 - flipped.data[split.test]
    other = dataclasses.replace(study, dataset=dataclasses.replace(graph, interactions=flipped))
    first, second = study.run(Context()), other.run(Context())
    assert first["parameters"].equals(second["parameters"])
    assert first["best_k"]["k"].equals(second["best_k"]["k"])
    assert first["predictions"]["predicted"].equals(second["predictions"]["predicted"])
    assert not first["metrics"].equals(second["metrics"])


def test_each_matrix_is_decomposed_once_and_a_rerun_comes_from_the_cache(signed_graph, tmp_path, monkeypatch):
    calls, decompose = [], Matrix.decompose
    monkeypatch.setattr(Matrix, "decompose", lambda *arguments: calls.append(arguments[0]) or decompose(*arguments))
    study, context = KernelsSigned(dataset=signed_graph, **QUICK), Context(Cache(tmp_path))
    first, second = study.run(context), study.run(context)
    assert len(calls) == len(set(calls)) == 6
    assert first["metrics"].equals(second["metrics"])


def test_unsigned_kernels_are_left_out_of_a_large_graph_with_the_reason(signed_graph, monkeypatch):
    monkeypatch.setattr(eigenpairs, "MOST_DENSE_NODES", 50)
    results = KernelsSigned(dataset=signed_graph, kernels=["heat"], ks=[2]).run(Context())
    assert list(results.facts["skipped"]) == ["Heat-unsigned"]
    assert items_of(results)[0].frame.iloc[-1].tolist() == ["Heat-unsigned", *["not run"] * 4]
    with pytest.raises(BenchError, match=r"no kernel gave a result.*dense"):
        KernelsSigned(dataset=signed_graph, kernels=["heat"], signs=["unsigned"]).run(Context())


def test_full_rank_is_the_default_where_it_is_cheap_and_the_same_with_no_decomposition(signed_graph, monkeypatch):
    study = KernelsSigned(dataset=signed_graph, signs=["signed"], alphas=QUICK["alphas"] | {"exponential": 3})
    dense = study.run(Context())
    assert dense["metrics"]["k"].max() == dense.facts["full_rank"] == 120
    monkeypatch.setattr(eigenpairs, "MOST_DENSE_NODES", 50)
    assert study.run(Context())["metrics"]["k"].max() == 32
    monkeypatch.setattr(Matrix, "decompose", None)
    sparse = dataclasses.replace(study, ks=["full"]).run(Context())
    found, expected = (results["predictions"].query("k == 120")["predicted"] for results in (sparse, dense))
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_ratings_reach_full_rank_with_no_decomposition(monkeypatch):
    study = KernelsRatings(dataset=RATINGS, ks=["full"], signs=["signed"], kernels=["reduction", "regularised"])
    dense = study.run(Context())["metrics"].query("metric == 'rmse' and method != 'Reduction-neighbours'")
    monkeypatch.setattr(eigenpairs, "MOST_DENSE_NODES", 50)
    np.testing.assert_allclose(study.run(Context())["metrics"].query("metric == 'rmse'")["value"], dense["value"])


def test_a_sample_of_users_keeps_the_training_links_and_all_their_test_links(signed_graph):
    study = KernelsSigned(dataset=signed_graph, ks=[2, "full"], kernels=["resistance"], signs=["signed"])
    everyone = study.run(Context())["predictions"]
    results = dataclasses.replace(study, test_users=20, validation_users=10).run(Context())
    assert results.facts["sample"] == {"validation": 10, "test": 20}
    some = results["predictions"]
    pd.testing.assert_frame_equal(some, everyone[everyone["user"].isin(some["user"])].reset_index(drop=True))
    table = next(item for item in items_of(results) if item.name == "full_rank")
    assert "20 users" in table.note
    assert table.frame["k"].tolist() == ["–", "2", "∞"]


def test_gains_compare_spans_of_k_that_share_none(signed_graph):
    study = KernelsSigned(dataset=signed_graph, ks=[1, 8, "full"], small_k=1, large_k=8, kernels=["reduction"])
    results = study.run(Context())
    one, eight, full = results["metrics"].query("metric == 'auc' and method == 'Reduction'")["value"]
    found = results["differences"].query("metric == 'auc' and other == ''").set_index("contrast")["value"]
    assert full == 0.5
    assert found["middle_k_gain"] == found["large_k_gain"] == pytest.approx(eight - one)
    assert found["full_rank_gain"] == pytest.approx(full - max(one, eight))
    assert found["roughness_from_2"] == pytest.approx(eight - full)


def test_a_released_run_still_draws():
    items = items_of(read_run(Path(__file__).parent / "released" / "kernels"))
    assert any(name.endswith(".png") for item in items[:3] for name in render.files(item))


def test_data_of_the_wrong_kind_is_refused(signed_graph):
    with pytest.raises(BenchError, match="experiment=kernels_signed"):
        KernelsRatings(dataset=signed_graph).run(Context())
    with pytest.raises(BenchError, match="both friends and foes"):
        KernelsSigned(dataset=RATINGS).run(Context())
    with pytest.raises(BenchError, match="has no α"):
        KernelsRatings(dataset=RATINGS, alphas={"resistance": [1]})


def test_scaling_measures_nested_parts_and_every_k(signed_graph):
    results = KernelsScaling(dataset=signed_graph, ks=[1, 4], size_k=2, halvings=2).run(Context())
    rows = results["scaling"].query("method == 'Laplacian'")
    assert rows[["nodes", "k"]].to_numpy().tolist() == [[30, 2], [60, 2], [120, 2], [120, 1], [120, 4]]
    assert rows["edges"].is_monotonic_increasing
    assert rows["peak_mb"].iloc[2] > 8 * 120**2 / 1e6 > rows["peak_mb"].iloc[0] / 2
    assert any(name.endswith(".png") for item in items_of(results) for name in render.files(item))


def test_the_command_runs_on_a_users_own_signed_file(cli, tmp_path):
    two_camps().to_csv(tmp_path / "links.csv", index=False)
    files = "dataset=files", "dataset.social=links.csv", "dataset.direction=directed"
    done = cli("experiment=kernels_signed", *files, "kernels=[heat]", "ks=[1,2]", "tracking=false", "output_dir=out")
    assert "Heat-unsigned" in done.stdout
    metrics = pd.read_csv(tmp_path / "out" / "metrics.csv")
    assert list(metrics) == ["dataset", "method", "k", "metric", "value", "ci_low", "ci_high"]
    assert row(metrics, method="Heat-signed", k=1, metric="auc")["value"] > 0.9
    assert (tmp_path / "out" / "auc_against_k.png").exists()


@pytest.mark.parametrize(
    ("dataset", "users", "links", "negative"),
    [(Movielens, 943, 100_000, 0), (Slashdot, 82_140, 549_202, 124_130), (Bitcoin, 5881, 35_592, 3563)],
)
def test_real_data_has_its_published_counts(real_data, dataset, users, links, negative):
    real_data(dataset.__name__.lower())
    graph = dataset().load()
    found = graph.n_users, graph.interactions.nnz + graph.social.nnz, (graph.social.data < 0).sum()
    assert found == (users, links, negative)
