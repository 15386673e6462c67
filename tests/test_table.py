"""A paper's tables and figures, from finished runs."""

import inspect
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from conftest import ROOT, TINY, needs
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bench
from bench import BenchError, Evaluation, Tuned
from bench.evaluation.intervals import holm, paired_p_values
from bench.evaluation.metrics import HeldOut
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.ials import Ials
from bench.methods.popularity import Popularity
from bench.report import citations

ONE, OTHER = (replace(bench.load("gaming_large", users=600, seed=seed), name=f"set{seed}") for seed in (0, 1))
STANDARD = {"protocol": "standard", "repeats": 1}


@dataclass(frozen=True)
class Random:
    seed: int | None = None

    def fit(self, graph):
        return bench.methods.models.Factors(
            *(np.random.default_rng(self.seed).normal(size=(n, 4)) for n in graph.owned.shape)
        )


@pytest.fixture(scope="module")
def runs():
    methods = [Random(), Tuned(Cosine(), label="Mine_&"), Popularity(), Absorbing(alpha=0.5, beta=1)]
    with pytest.warns(UserWarning, match="left out"):
        friendless = bench.compare(OTHER, methods, filter=bench.Filter(friends="none"), **STANDARD)
    return bench.compare(ONE, methods, **STANDARD), friendless


def test_the_table_marks_the_best_the_gain_and_what_did_not_run(runs):
    table = bench.table(runs, focus="Mine_&")
    lines = table.latex().splitlines()
    rows = {row[0]: row[1:] for line in lines if len(row := line.removesuffix(r" \\").split(" & ")) == 5}
    assert list(rows) == ["Method", "Random", "Popularity", "Absorbing-3", r"Mine\_\&", "Gain"]
    assert rows["Method"] == ["Recall@20", "nDCG@20"] * 2
    assert rows["Absorbing-3"][2:] == ["not run"] * 2
    assert all(cell.endswith(r"\rlap{$^*$}") for cell in rows["Random"])
    scores = runs[1]["metrics"].query("metric == 'ndcg_at_20'").set_index("method")["value"]
    assert scores["Mine_&"] > scores["Popularity"]
    assert rows[r"Mine\_\&"][3] == rf"\textbf{{{scores['Mine_&']:.4f}}}"
    assert rows["Popularity"][3].startswith(rf"\underline{{{scores['Popularity']:.4f}}}")
    assert rows["Gain"][3].startswith(f"{100 * (scores['Mine_&'] / scores['Popularity'] - 1):+.1f}")
    assert r"\label{tab:table}" in lines
    assert all(words in table.latex() for words in ("set0 (synthetic", r"10\% for test", "friends=none", "Holm"))


def test_any_metric_comes_from_the_ranks_as_a_run_would_give_it():
    asked = ["map_at_7", "r_population", "r_user", "hit_at_3"]
    wide = Evaluation(cutoffs=[3, 7], utility="links")
    full, plain = (
        bench.compare(ONE, [Popularity(), Cosine(neighbours=9)], repeats=2, evaluation=each)
        for each in (wide, Evaluation(utility="links"))
    )
    table, keys = bench.table([plain], metrics=asked), ["method", "metric"]
    ours = table["metrics"].set_index(keys)["value"]
    assert_allclose(ours, full["metrics"].set_index(keys)["value"][ours.index])
    stored = full["differences"].set_index("metric")["p_value"]
    assert_allclose(table["differences"]["p_value"].astype(float), stored[asked])


def test_runs_on_one_split_are_joined_and_paired(runs):
    apart = [bench.compare(ONE, [method], **STANDARD) for method in (Popularity(), Tuned(Cosine(), label="Mine_&"))]
    together = bench.table(runs[0], focus="Mine_&")["differences"].query("other == 'Popularity'")
    assert_allclose(bench.table(apart)["differences"]["p_value"].astype(float), together["p_value"].astype(float))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"seed": 1}, "hold out different links"),
        ({"evaluation": Evaluation(refit=False)}, "refit is True in one and False in the other"),
        ({"protocol": "singh"}, "name is standard in one and singh"),
        ({"filter": bench.Filter(friends="shuffled")}, "data or filters differ"),
        ({}, "give Popularity different results"),
    ],
)
def test_unlike_runs_are_refused(runs, change, said):
    with pytest.raises(BenchError, match=said):
        bench.table([runs[0], bench.compare(ONE, [Tuned(Random(), label="Popularity")], **STANDARD | change)])


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"focus": "Popularty"}, "did you mean Popularity"),
        ({"metrics": ["NDCG@5"]}, "as in ndcg_at_20"),
        ({"metrics": ["gini_at_7"]}, "did not measure"),
    ],
)
def test_an_unknown_name_is_refused(runs, settings, said):
    with pytest.raises(BenchError, match=said):
        bench.table(runs, **settings)


def test_the_lowest_gini_is_the_best(runs):
    assert re.search(r"Random +\| \*\*", bench.table(runs[0], metrics=["gini_at_10"]).markdown())


def test_the_other_tables_and_the_bibliography(runs, tmp_path):
    (table := bench.table(runs)).save(tmp_path)
    assert f"| {ONE.owned.nnz:,} " in table.markdown("data_statistics")
    assert "1, 3, 10, 20, 50, 100, 200, 500, 1000" in table.markdown("tuned")
    assert re.findall(r"@\w+\{(\w+)", (tmp_path / "references.bib").read_text()) == ["singh2007", "holm1979"]
    assert pd.read_csv(tmp_path / "differences.csv").eval("p_holm >= p_value").all()
    cited = {key for keys in (*citations.OF_FAMILY.values(), *citations.OF_DATA.values()) for key in keys.split()}
    assert cited | {"holm1979"} == citations.entries().keys()


def test_a_released_run_makes_a_table():
    run = bench.read_run(ROOT / "tests/released/compare")
    found = bench.table(ROOT / "tests/released/compare")["metrics"].query("metric == 'r_population'")["value"]
    assert_allclose(found, run["metrics"].query("metric == 'r_population'")["value"])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 50))
def test_p_values_are_those_of_the_paired_t_test(seed, users):
    totals = np.random.default_rng(seed).random((users, 3))
    expected = [scipy.stats.ttest_rel(totals[:, a], totals[:, b]).pvalue for a, b in ((0, 1), (0, 2), (1, 2))]
    assert_allclose(paired_p_values(totals), expected, rtol=1e-6)
    assert paired_p_values(totals[:, [0, 0]]) == 1


def test_holms_correction_on_a_worked_example():
    assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9])), [0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(("users", "reach"), [(40, 60), (400, 2000)])
def test_equal_methods_are_told_apart_no_more_often_than_the_level(users, reach):
    """Users differ in how hard they are, and most score 0. Six methods rank each link alike in distribution."""
    rng, trials, single, any_of_five = np.random.default_rng(0), 1000, 0, 0
    for _ in range(trials):
        lists = np.repeat(np.arange(users), rng.geometric(0.4, users))
        held, hardness = HeldOut(lists, np.ones(len(lists)), 5), reach * rng.lognormal(0, 1.5, users)[lists]
        ranks = (hardness * rng.random((6, len(lists)))).astype(int)
        p_values = paired_p_values(np.column_stack([held.terms("ndcg_at_20", own, 0 * own)[0] for own in ranks]))[:5]
        single, any_of_five = single + np.mean(p_values < 0.05), any_of_five + (holm(p_values) < 0.05).any()
    assert 0.03 < single / trials < 0.06
    assert 0.01 < any_of_five / trials < 0.06


def curves(figure):
    return {line.get_label(): line.get_xydata() for line in figure.axes[0].get_lines()}


def test_a_figure_against_the_cut_off_has_the_runs_values_and_fits_a_column(runs):
    figure = bench.plot(runs[0], metric="recall", against="cutoff", only=["Popularity"])
    stored = runs[0]["metrics"].query("method == 'Popularity' and metric == 'recall_at_20'")["value"].item()
    assert dict(curves(figure).pop("Popularity"))[20] == pytest.approx(stored)
    assert (figure.get_suptitle(), figure.get_figwidth() < 3.4, list(curves(figure))) == ("", True, ["Popularity"])
    assert "synthetic" in figure.axes[0].get_title("right")


@pytest.mark.parametrize(("against", "by"), [("history", "items"), ("friends", "friends")])
def test_figures_by_group_of_users_agree_with_the_runs_own_table(runs, against, by):
    stored = runs[0]["user_groups"].query("method == 'Popularity' and by == @by")["value"]
    assert_allclose(curves(bench.plot(runs[0], against=against))["Popularity"][:, 1], stored)


def test_figures_against_popularity_cost_a_parameter_and_the_epoch(runs):
    rising = curves(bench.plot(runs[0], against="popularity", metric="link_recall_at_20"))["Popularity"][:, 1]
    assert (rising[0], rising[-1]) == (0, 1)
    assert len(curves(bench.plot(runs[0], against="cost", metric="mrr_at_3"))) == 4
    tried = runs[0]["tuning"][["neighbours", "ndcg_at_20"]]
    assert_allclose(curves(bench.plot(runs[0], against="neighbours"))["Mine_&"], tried)
    trained = bench.compare(ONE, [Ials(confidence=3, ridge=5, factors=4)], **STANDARD)
    expected = trained["learning_curves"][["epoch", "validation"]].dropna()
    assert_allclose(curves(bench.plot(trained, against="epoch"))["iALS"], expected)


@pytest.mark.parametrize(
    ("against", "said"), [("friends", "nothing to show"), ("epoch", "trains"), ("k", "neighbours")]
)
def test_a_figure_with_nothing_to_show_is_refused(runs, against, said):
    with pytest.raises(BenchError, match=said):
        bench.plot(runs[1], against=against)


def test_the_report_leaves_out_the_panel_of_friends_where_there_are_none(runs):
    assert [len(bench.plot(run, "by_user").axes) for run in runs] == [2, 1]


def test_a_swept_parameter_is_drawn_from_the_sweeps_folder(cli, tmp_path):
    cli("-m", *TINY, "methods.absorbing.alpha=0.1,0.9", "tracking=false", "report=false", "output_dir=a,b")
    cli("experiment=plot", "source=a,b", "against=alpha", "metric=hit_at_10", "tracking=false", "output_dir=out")
    points, swept = pd.read_csv(tmp_path / "out/points.csv"), bench.read_run(tmp_path / "a,b")["metrics"]
    assert_allclose(points[["x", "value"]], swept.query("metric == 'hit_at_10'")[["methods.absorbing.alpha", "value"]])
    assert r"\label{fig:figure}" in (tmp_path / "out/figure.tex").read_text()


def test_the_tutorial(tmp_path, real_data):
    needs("implicit")
    for name in ("filmtrust", "lastfm", "youtube"):
        real_data(name)
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "").splitlines()
    for words in [*map(shlex.split, lines), ["python", "-c", re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]]]:
        done = subprocess.run([sys.executable, *words[1:]], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for name in re.findall(r"\\(?:input|bibliography)\{(.*?)\}", page):
        assert list(tmp_path.glob(f"{name}.[tb]??"))
    table = pd.read_csv(tmp_path / "paper/tables/table.csv", index_col=0)
    assert (list(table.index), table.shape[1]) == (["Popularity", "ItemKNN", "EASE", "BM25", "Mine", "Gain"], 6)
    assert float(table.loc["BM25", "lastfm nDCG@10"].strip("*")) > 0.2
    assert all((tmp_path / "paper" / name).exists() for name in ("runs/table.tex", "curve/figure.pdf", "cutoff.pdf"))


def test_tools_can_read_the_signature_of_plot():
    assert "against" in inspect.signature(bench.plot).parameters
