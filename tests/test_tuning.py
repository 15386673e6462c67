"""Protocols, searches and training."""

import itertools
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from test_evaluation import GRAPH, Fixed

import bench
from bench import BenchError, Evaluation, Holdout, Range, Search, Tuned
from bench.evaluation import pace, parameters
from bench.evaluation.metrics import HeldOut
from bench.evaluation.ranks import rank_links
from bench.evaluation.search import by_alternating, by_climbing
from bench.evaluation.tuning import Validation
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.ease import Ease
from bench.methods.popularity import Popularity
from bench.methods.pure_svd import PureSvd
from bench.methods.utility import Utility
from bench.numerics import tiles
from bench.report.items import items_of
from bench.report.render import files
from bench.testing import awkward_graph

NOISE = np.random.default_rng(0).standard_normal(GRAPH.owned.shape)
FITS = []


def oracle(error):
    """A model that knows every link, and is the worse the larger `error` is."""
    return Fixed(GRAPH.owned.toarray() + (0.3 + error) * NOISE)


@dataclass(frozen=True)
class Peaked:
    x: float | None = bench.tuned(1, 10, 100, 1000)
    peak: float = 30

    def fit(self, graph):
        return oracle(abs(np.log(self.x / self.peak)))


@dataclass(frozen=True)
class Trains:
    """At its best after four epochs. Like real training, it changes one model in place."""

    most: int = 50

    def fit(self, graph, trainer):
        def epochs(model):
            for epoch in range(1, 100):
                model.scores[:] = oracle(abs(epoch - 4)).scores
                trainer.record(loss=1 / epoch)
                FITS.append((graph.owned.nnz, epoch))
                yield model

        return trainer.run(epochs(oracle(0)), self.most, patience=3)


def chosen(results, name):
    return results["parameters"].query("name == @name")["value"].tolist()


def test_tuning_is_blind_to_test_links():
    links = pd.DataFrame(zip(*GRAPH.owned.nonzero(), strict=True), columns=["user", "item"]).sample(
        frac=1, random_state=0
    )
    graph, validation = (
        bench.make_graph(links[600:], pd.DataFrame({"user": range(200), "friend": [1] * 200})),
        links[:200],
    )
    first, second = (
        bench.compare(
            graph, [Absorbing(), Ease()], split=Holdout(kind="given", validation_links=validation, test_links=test)
        )
        for test in (links[200:400], links[400:600])
    )
    pd.testing.assert_frame_equal(first["tuning"], second["tuning"])
    assert not first["metrics"].equals(second["metrics"])


@pytest.mark.parametrize("objective", ["r_population", "r_user", "map_at_3", "hit_at_2"])
def test_the_shared_grid_equals_each_point_alone_under_any_objective(objective):
    evaluation = Evaluation(objective=objective, half_life=1.5)  # a horizon inside the list
    tried = bench.compare(GRAPH, [Absorbing()], repeats=1, evaluation=evaluation)["tuning"]
    split = Holdout().splits(GRAPH, 0, 1)[0]
    links = split.links(split.validation)
    held = HeldOut(np.unique(links.users, return_inverse=True)[1], -np.log(split.known.owners[links.items] / 200), 1.5)
    for point in tried[::7].to_dict("records"):
        scores = Absorbing(alpha=point["alpha"], beta=point["beta"]).fit(split.train).score(np.arange(200))
        ranks = rank_links([Fixed(scores)], split.train, links)
        assert point[objective] == pytest.approx(held.value(objective, ranks.above[0], ranks.tied[0]))


def test_the_objective_drives_the_table_the_groups_and_the_plots():
    results = bench.compare(
        GRAPH, [Absorbing(), Cosine()], protocol="standard", evaluation=Evaluation(objective="mrr_at_7")
    )
    shown = {item.name: item for item in items_of(results)}
    assert list(shown["scores"].frame)[:2] == ["Method", "MRR@7"]
    assert set(results["user_groups"]["metric"]) == {"mrr_at_7"}
    assert bench.plot(results, "by_user").axes[0].get_ylabel() == "MRR@7"
    texts = [content.decode() for item in shown.values() if hasattr(item, "frame") for content in files(item).values()]
    assert not any("Rₚ" in text for text in [*texts, *(item.title for item in shown.values())])


def test_a_part_of_a_protocol_changes_only_what_it_sets():
    parts = {"split": Holdout(test=0.2), "evaluation": Evaluation(cutoffs=[5, 50])}
    expected = {"name": "standard", "split": "per_user", "search": "climb", "objective": "ndcg_at_20", "refit": True}
    for settings in ({"protocol": "standard", **parts}, {"protocol": bench.Protocol(name="standard", **parts)}):
        facts = bench.compare(GRAPH, [Popularity()], repeats=1, **settings).facts
        assert facts["protocol"].items() >= (expected | {"cutoffs": [5, 20, 50], "utility": "users"}).items()
        assert [facts["split"][part] / GRAPH.owned.nnz for part in ("validation", "test")] == pytest.approx(
            [0.1, 0.2], abs=0.01
        )


@pytest.mark.parametrize("objective", ["coverage_at_10", "ndcg", "ndcg_at_0", "r_user_at_5", "NDCG@20"])
def test_only_an_accuracy_metric_can_be_the_objective(objective):
    with pytest.raises(ValueError, match="as in ndcg_at_20"):
        Evaluation(objective=objective)


def test_benchmark_runs_todays_methods_plain_and_then_ones_own():
    results = bench.benchmark(awkward_graph(), [Tuned(Ease(ridge=7)), Tuned(Popularity(), label="Mine")])
    assert {"EASE", "RP3β", "Learned", "Mine"} <= set(results["metrics"]["method"])
    assert (results.facts["protocol"]["name"], set(results["methods"]["variant"])) == ("standard", {"", "friends"})
    assert results["parameters"].query("method == 'EASE' and name == 'ridge'")["value"].tolist() == [7]
    costs = results["costs"].set_index("method")
    assert (costs[["fit_seconds", "score_seconds"]] > 0).all(axis=None)
    assert (costs["tuning_seconds"]["Popularity"], set(costs["fits"])) == (0, {1})


@pytest.mark.parametrize("peak", [(0, 0, 0), (3, 3, 2), (6, 5, 1), (1, 2, 2)])
def test_climbing_follows_a_diagonal_ridge_and_tries_every_cheap_value(peak):
    tried = set()

    def score(points):
        tried.update(points)
        x, y, z = (np.array(points) - peak).T
        return 1000 - 9 * (x - y) ** 2 - (x + y) ** 2 / 4 - (z != 0)

    grid = list(np.ndindex(7, 7, 3))
    assert by_climbing(grid, [0, 1], score) == peak
    assert len(tried) == 3 * len({point[:2] for point in tried}) < len(grid) / 2


def test_only_a_methods_own_costly_grid_is_climbed():
    def tried(method, **search):
        return len(bench.compare(GRAPH, [method], repeats=1, search=Search(**search))["tuning"])

    listed = Tuned(Ease(), {"ridge": [2**power for power in range(9)]})
    assert tried(Ease()) < tried(Ease(), kind="grid") == tried(listed) == 9


def test_the_rank_of_pure_svd_is_climbed_only_on_large_data(monkeypatch):
    whole = bench.compare(GRAPH, [PureSvd()], repeats=1)["tuning"]
    monkeypatch.setattr(parameters, "_LARGE_SIDE", 10)
    climbed = bench.compare(GRAPH, [PureSvd()], repeats=1)["tuning"]
    assert len(climbed) < len(whole) == 8


def test_tuning_ranks_a_sample_of_users_that_is_the_same_for_all_methods(monkeypatch):
    asked, scores = [], Validation.scores
    monkeypatch.setattr(Validation, "scores", lambda self, models: asked.append(self.links) or scores(self, models))
    results = bench.compare(GRAPH, [Peaked(), Ease()], protocol="standard", repeats=1, search=Search(users=25))
    (users,) = {tuple(links.users) for links in asked}
    held = results["split"].query("part == 'validation'")["user"]
    assert (len(set(users)), len(users)) == (25, held.isin(GRAPH.users[list(users)]).sum())
    assert results["ranks"]["user"].nunique() > 190


def test_training_does_not_stop_on_an_early_plateau():
    for least, chosen in (0, 1), (6, 7):
        training = bench.Training(lambda model: model)
        training.run(iter([1, 0, 0, 0, 0, 2, 3, 0, 0, 0]), epochs=10, patience=2, least=least)
        assert training.chosen == chosen


def test_alternating_search_stops_at_a_local_peak():
    for surface, peak in (([[0, 3, 4], [0, 1, 0], [9, 0, 5]], (2, 0)), ([[9, 0, 0], [0, 1, 0], [0, 0, 0]], (1, 1))):
        assert by_alternating([3, 3], lambda points, at=surface: np.array([at[i][j] for i, j in points])) == peak


def test_by_default_only_the_walk_alternates_and_only_under_singhs_protocol(monkeypatch):
    alternated = bench.compare(GRAPH, [Absorbing()], repeats=1, search=Search(kind="alternating"))
    whole = bench.compare(GRAPH, [Absorbing()], repeats=1)
    assert alternated["parameters"].equals(whole["parameters"])
    assert len(alternated["tuning"]) < len(whole["tuning"]) == 96
    monkeypatch.setattr("bench.evaluation.search.by_alternating", lambda shape, score: (0,) * len(shape))
    methods = [Tuned(Absorbing(alpha=0.5), {"beta": [1e6, 0, 5]}), Peaked(peak=100)]
    singh, standard = (bench.compare(GRAPH, methods, repeats=1, protocol=name) for name in ("singh", "standard"))
    assert (chosen(singh, "beta"), chosen(singh, "x")) == ([1e6], [100])
    assert chosen(standard, "beta") != [1e6]


@pytest.mark.parametrize(("grid", "kind"), [({"x": Range(1, 1000, log=True)}, None), ({}, "optuna")])
def test_optuna_finds_a_peak_between_grid_points_and_follows_the_seed(grid, kind):
    def run(seed):
        return bench.compare(GRAPH, [Tuned(Peaked(), grid)], repeats=1, seed=seed, search=Search(kind=kind, trials=25))

    first, again, other = run(0), run(0), run(1)
    assert (len(first["tuning"]), chosen(first, "x")) == (25, [pytest.approx(30, rel=0.25)])
    assert first["tuning"].equals(again["tuning"])
    assert set(first["tuning"]["x"]) != set(other["tuning"]["x"])


def test_optuna_keeps_to_whole_numbers_and_to_listed_values():
    method = Tuned(Cosine(), {"neighbours": Range(1, 150), "include_self": [False, True]})
    listed = Tuned(Ease(), {"ridge": [3, 300]})
    tried = bench.compare(GRAPH, [method, listed], repeats=1, search=Search(kind="optuna", trials=12))["tuning"]
    assert (tried["neighbours"].dropna() % 1 == 0).all()
    assert (tried["neighbours"].nunique() > 5, set(tried["ridge"].dropna())) == (True, {3, 300})
    with pytest.raises(BenchError, match="thin it"):
        bench.compare(GRAPH, [Tuned(Ease(), {"ridge": range(1, 6000)})])


@pytest.mark.parametrize(
    ("method", "edges"),
    [
        (Peaked(peak=100), []),
        (Peaked(peak=1500), ["highest"]),
        (Peaked(peak=0.8), ["lowest"]),
        (Tuned(Peaked(peak=1500), {"x": Range(500, 1000)}), ["highest"]),
        (Tuned(Cosine(), {"neighbours": [500, 1000]}), []),  # both are everyone
        (Tuned(Utility(method=Peaked(x=30)), {"power": [0, 10]}), []),  # nothing lies below 0
        (Trains(most=3), ["highest"]),
    ],
)
def test_a_best_value_at_an_edge_is_reported(method, edges):
    results = bench.compare(GRAPH, [method], repeats=1, protocol="standard")
    assert results["edges"]["edge"].tolist() == edges
    assert ("at an edge" in items_of(results)[0].note) == bool(edges)


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize(
    "method", [Trains(), Tuned(Utility(method=Trains()), {"power": [0, 10]})], ids=["plain", "wrapped"]
)
def test_training_stops_early_and_a_refit_takes_the_chosen_epochs(method, refit):
    FITS.clear()
    methods, evaluation = [method, Tuned(oracle(0), label="Best")], Evaluation(refit=refit)
    results = bench.compare(GRAPH, methods, repeats=1, protocol="standard", evaluation=evaluation)
    known = GRAPH.owned.nnz - results.facts["split"]["test"]
    train = known - results.facts["split"]["validation"]
    assert [(train, epoch) for epoch in range(1, 8)] + [(known, epoch) for epoch in range(1, 5)] * refit == FITS
    curve = results["learning_curves"]
    assert (chosen(results, "chosen_epoch"), curve["validation"].argmax() + 1) == ([4], 4)
    assert curve["loss"].tolist() == pytest.approx(1 / np.arange(1, 8))
    assert not results["differences"]["value"].any()
    assert bench.plot(results, "learning").axes[0].get_lines()[0].get_ydata().tolist() == curve["validation"].tolist()


def test_a_method_may_annotate_with_names_that_only_a_type_checker_imports():
    @dataclass
    class Typed:
        def fit(self, graph: Unimported, training: Unimported) -> Unimported:  # noqa: F821
            return oracle(training.device == "nowhere")

    assert np.array_equal(bench.fit(GRAPH, Typed()).model.scores, oracle(0).scores)


def test_without_validation_links_every_epoch_runs(monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)  # with it, the device depends on the machine
    training = bench.Training()
    assert np.array_equal(Trains(most=9).fit(GRAPH, training).scores, oracle(5).scores)
    assert (len(training.curve), training.device) == (9, "cpu")
    assert np.array_equal(bench.fit(replace(GRAPH), Trains()).model.scores, oracle(0).scores)


def test_a_method_that_expects_to_take_too_long_is_left_out_with_its_estimate():
    @dataclass(frozen=True)
    class Slow:
        def seconds(self, graph, users):
            return 7200 * (users > 0)

        def fit(self, graph):
            return Popularity().fit(graph)

    with pytest.warns(UserWarning, match="Slow is left out: it would take about 120 min .* raise most_minutes"):
        results = bench.compare(awkward_graph(), [Slow(), Popularity()], repeats=1, most_minutes=100)
    assert set(results["metrics"]["method"]) == {"Popularity"}
    assert not bench.compare(awkward_graph(), [Slow()], repeats=1, most_minutes=121).facts["skipped"]


def test_a_ranking_whose_pace_is_too_slow_is_stopped_with_its_estimate(monkeypatch):
    monkeypatch.setattr(tiles, "TILE_CELLS", 1)
    monkeypatch.setattr(pace, "perf_counter", itertools.count(step=600).__next__)  # ten minutes for each tile
    settings = {"protocol": "standard", "repeats": 1}
    with pytest.warns(UserWarning, match=r"EASE is left out: it would take about \d+ min to rank for \d+ users"):
        results = bench.compare(GRAPH, [Ease(ridge=1), Popularity()], most_minutes=5, **settings)
    assert set(results["metrics"]["method"]) == {"Popularity"}
    assert not bench.compare(GRAPH, [Ease(ridge=1)], most_minutes=500, **settings).facts["skipped"]
