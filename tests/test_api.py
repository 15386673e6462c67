import pickle
import re
import subprocess
import sys
from dataclasses import dataclass

import dense
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose

import bench
from bench import BenchError
from bench.cli.build import located
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.ease import Ease
from bench.methods.models import ItemWeights, Series
from bench.methods.pagerank import PageRank
from bench.methods.popularity import Popularity
from bench.methods.spectral import Spectral
from bench.methods.utility import Utility
from bench.studies.context import Context
from bench.studies.recommend import Recommend
from bench.testing import awkward_graph, check_method

GRAPH = awkward_graph()
GRAMS = []


@dataclass(frozen=True)
class Faulty:
    fault: str

    def fit(self, graph):
        if self.fault == "mutates":
            graph.interactions.data[:] = 1
        if self.fault == "exit":
            sys.exit(0)
        return None if self.fault == "no model" else self

    def score(self, users):
        scores = np.zeros((len(users), 39 if self.fault == "shape" else 40))
        scores[:, 3] = {"nan": np.nan, "random": np.random.default_rng().random()}.get(self.fault, 0)
        return scores + (np.arange(40) if self.fault == "index" else 0) if self.fault != "crash" else 1 / 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("nan", "returned NaN"),
        ("shape", "returned ndarray of shape"),
        ("crash", "failed at test_api.py"),
        ("exit", "failed at test_api.py, line .*SystemExit"),
        ("no model", "returned NoneType from fit"),
    ],
)
def test_a_faulty_method_is_named_and_the_others_finish(fault, message):
    with pytest.warns(UserWarning, match=f"Faulty is left out: it {message}"):
        results = bench.compare(GRAPH, [Faulty(fault), Popularity()])
    assert (list(results.facts["failed"]), set(results["metrics"]["method"])) == (["Faulty"], {"Popularity"})
    for call in (lambda: bench.compare(GRAPH, [Faulty(fault)]), lambda: bench.recommend(GRAPH, Faulty(fault))):
        with pytest.raises(BenchError, match=f"Faulty {message}"):
            call()


@pytest.mark.parametrize("fault", ["nan", "shape", "mutates", "random", "index"])
def test_the_conformance_suite_catches_faults(fault):
    with pytest.raises(AssertionError, match="Faulty must"):
        check_method(Faulty(fault))


@pytest.mark.parametrize("method", [Absorbing(beta=1), Cosine(), Spectral()])
def test_fitting_directly_needs_every_parameter(method):
    with pytest.raises(BenchError, match="is unset"):
        method.fit(GRAPH)


@pytest.mark.parametrize("target", ["friend_vote.py:FriendVote", "bpr.py:Bpr"])
def test_the_example_methods_conform(target):
    check_method(located(f"{ROOT}/examples/{target}", "")())


@dataclass(frozen=True)
class SecretlyPopularity(Ease):
    def fit(self, graph):
        return Popularity().fit(graph)


def test_a_classs_own_fit_wins():
    methods = [SecretlyPopularity(), Utility(method=SecretlyPopularity(), power=0), Popularity()]
    above = bench.compare(GRAPH, methods, repeats=1)["ranks"].groupby("method")["above"].agg(tuple)
    assert above.nunique() == 1


def test_a_models_own_score_wins():
    class Reversed(Series):
        def score(self, users):
            return -super().score(users)

    model = PageRank(damping=0.5).fit(GRAPH)
    assert (bench.recommend(GRAPH, Reversed(model.chain, model.coefficients))["score"] <= 0).all()


@dataclass(frozen=True)
class Shares:
    """Shares its Gram matrix across the grid, and wrongly also its result if `forgets` its power."""

    forgets: bool
    power: float | None = bench.tuned(0.1, 1, 8)
    shares_work = True

    def fit(self, graph):
        gram = graph.shared("gram", lambda: GRAMS.append(1) or (graph.owned.T @ graph.owned).toarray())
        return ItemWeights(graph.owned, graph.shared(("weights", self.forgets or self.power), lambda: gram**self.power))


def test_sharing_across_a_grid_is_optional_and_checked():
    bench.compare(GRAPH, [Shares(forgets=False)], repeats=1)
    assert len(GRAMS) == 1
    check_method(Shares(forgets=False))
    with pytest.raises(AssertionError, match="rank alike in a grid"):
        check_method(Shares(forgets=True))


def test_a_tuned_model_can_be_loaded_in_another_process(tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps((GRAPH, bench.fit(GRAPH, Absorbing(), protocol="standard"))))
    code = "import bench, pickle; print(bench.recommend(*pickle.load(open('model', 'rb')), ['u007']).to_csv())"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout
    assert printed.strip() == bench.recommend(GRAPH, Absorbing(), ["u007"], protocol="standard").to_csv().strip()
    with pytest.raises(BenchError, match="another graph"):
        bench.recommend(awkward_graph(0, 60, 30), Popularity().fit(GRAPH))


def test_a_negative_rating_is_no_link_and_is_not_recommended_back():
    votes = [("me", "a", 1), ("me", "c", -1), ("x", "liked", 1)]
    votes += [(user, item, vote) for user in "xy" for item, vote in (("a", 1), ("bad", -1), ("c", 1))]
    graph = bench.make_graph(pd.DataFrame(votes, columns=["user", "item", "rating"]))
    assert bench.recommend(graph, Cosine(neighbours=10), ["me"])["item"].tolist() == ["liked", "bad"]
    results = Recommend(dataset=graph, methods=[bench.Tuned(Popularity())], users=["me"]).run(Context())
    assert results["recommendations"]["item"].tolist() == ["liked", "bad"]
    assert "Ratings below 0, which are not taken as links: 3" in results.facts["profile"]["text"]
    held = bench.compare(graph, [Popularity()], repeats=20)["split"]
    assert "bad" not in set(held["item"])


def test_methods_that_cannot_run_are_named_and_the_others_finish(monkeypatch):
    monkeypatch.setenv("BENCH_MEMORY_GB", "1e-6")
    with pytest.warns(UserWarning, match="left out"):
        results = bench.compare(bench.make_graph(GRAPH.owned), [Absorbing(), Spectral(), Popularity()], repeats=1)
    assert set(results["metrics"]["method"]) == {"Popularity"}
    assert "needs social links" in results.facts["skipped"]["Absorbing-3"]
    assert re.match(r"needs about \S+ GB", results.facts["skipped"]["Spectral-A"])


def test_recommendations_are_the_walks_best_new_items():
    lists = bench.recommend(GRAPH, Absorbing(alpha=0.5, beta=2), n=3)
    exact = dense.normalised(dense.walk(GRAPH, 0.5, 2, 4)) * (dense.ownership(GRAPH) == 0)
    assert_allclose(lists["score"], -np.sort(-exact)[:, :3].ravel(), atol=1e-12)
    assert_allclose(
        lists["score"], exact[GRAPH.users.get_indexer(lists["user"]), GRAPH.items.get_indexer(lists["item"])]
    )
    with pytest.raises(BenchError, match="no user 'nobody'"):
        bench.recommend(GRAPH, Cosine(neighbours=3), ["nobody"])


def test_reasons_on_a_worked_example():
    owned = pd.DataFrame({"user": ["me", "ann", "bo", "bo"], "item": ["mine", "x", "x", "y"], "title": list("MXXY")})
    social = pd.DataFrame({"user": ["me", "ann"], "friend": ["ann", "bo"]})
    lists = bench.recommend(bench.make_graph(owned, social), Absorbing(alpha=0.5, beta=0, hops=2), ["me"])
    # Ann gives x 0.5 · 0.5; Bo gives it 0.25 · 0.5 · 0.5 · 0.5.
    assert lists["reason"].tolist() == [
        "88.9% from ann (a friend); 11.1% from bo (2 links away)",
        "100.0% from bo (2 links away)",
    ]
    assert lists["title"].tolist() == ["X", "Y"]


@pytest.mark.parametrize("danglers", ["uniform", "cosine", "similar"])
def test_shares_add_up(danglers):
    method = bench.Tuned(Absorbing(alpha=0.5, beta=2, danglers=danglers))
    results = Recommend(dataset=GRAPH, methods=[method], explain=True).run(Context())
    shares = results["reasons"].groupby(["user", "item"])["share"].sum()
    assert_allclose(shares, 1)
    assert len(shares) == (results["recommendations"]["score"] > 0).sum()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/own-data-and-methods.md"])
def test_the_docs_examples_run_without_hydra_mlflow_or_files(tmp_path, page):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    check = "import sys; assert 'bench' in sys.modules and not {'hydra', 'mlflow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"{code}\n{check}"], cwd=tmp_path, check=True)
    assert not any(tmp_path.iterdir())
