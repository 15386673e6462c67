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
from bench.methods.popularity import Popularity
from bench.methods.spectral import Spectral
from bench.studies.context import Context
from bench.studies.recommend import Recommend
from bench.testing import awkward_graph, check_method

GRAPH = awkward_graph()


@dataclass(frozen=True)
class Faulty:
    fault: str

    def fit(self, graph):
        if self.fault == "mutates":
            graph.interactions.data[:] = 1
        return self

    def score(self, users):
        scores = np.zeros((len(users), 39 if self.fault == "shape" else 40))
        scores[:, 3] = {"nan": np.nan, "random": np.random.default_rng().random()}.get(self.fault, 0)
        return scores + (np.arange(40) if self.fault == "index" else 0) if self.fault != "crash" else 1 / 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [("nan", "returned NaN"), ("shape", "returned ndarray of shape"), ("crash", "failed at test_api.py")],
)
def test_a_faulty_method_stops_the_run_by_name(fault, message):
    with pytest.raises(BenchError, match=f"Faulty {message}"):
        bench.compare(GRAPH, [Faulty(fault)])
    with pytest.raises(BenchError, match=f"Faulty {message}"):
        bench.recommend(GRAPH, Faulty(fault))


@pytest.mark.parametrize("fault", ["nan", "shape", "mutates", "random", "index"])
def test_the_conformance_suite_catches_faults(fault):
    with pytest.raises(AssertionError, match="Faulty must"):
        check_method(Faulty(fault))


@pytest.mark.parametrize("method", [Absorbing(beta=1), Cosine(), Spectral()])
def test_fitting_directly_needs_every_parameter(method):
    with pytest.raises(BenchError, match="is unset"):
        method.fit(GRAPH)


def test_the_example_method_conforms():
    check_method(located(f"{ROOT}/examples/friend_vote.py:FriendVote", "")())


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
