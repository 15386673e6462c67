"""Models in use: saved, loaded, and asked about users who are not in the graph."""

import json
import zipfile
from dataclasses import dataclass, replace

import dense
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from numpy.testing import assert_allclose
from test_baselines import exact_ease
from test_methods import configured, every_method

import bench
from bench import BenchError
from bench.evaluation.parameters import with_parameters
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.ease import Ease
from bench.methods.filters.bspm import Bspm
from bench.methods.filters.cheby_cf import ChebyCf
from bench.methods.ials import Ials
from bench.methods.item_knn import ItemKnn
from bench.methods.learned import Learned
from bench.methods.models import Factors
from bench.methods.pagerank import PageRank
from bench.methods.pure_svd import PureSvd
from bench.methods.rp3beta import Rp3Beta
from bench.methods.spectral import Spectral
from bench.methods.utility import Utility
from bench.testing import awkward_graph, renumbered

GRAPH = renumbered(awkward_graph())[0]
EVERYONE = np.arange(GRAPH.n_users)


@every_method
def test_every_model_is_loaded_as_it_was_saved(file, tmp_path):
    tuned = configured(file)
    fitted = bench.fit(GRAPH, with_parameters(tuned.method, tuned.at([axis.last // 2 for axis in tuned.axes.values()])))
    fitted.save(tmp_path / "model")
    loaded = bench.load_model(tmp_path / "model", trust=file.stem == "cornac")
    assert_allclose(loaded.score(EVERYONE), fitted.score(EVERYONE), atol=1e-12)
    pd.testing.assert_frame_equal(loaded.recommend(["u007"]), fitted.recommend(["u007"]))


@pytest.mark.parametrize("file", sorted((ROOT / "tests/released/models").glob("*.model")), ids=lambda file: file.stem)
def test_models_of_format_1_still_give_their_lists(file):
    expected = pd.read_csv(file.with_name("lists.csv")).query("model == @file.stem")
    lists = bench.load_model(file).recommend(expected["user"].unique(), n=3)
    assert lists["item"].tolist() == expected["item"].tolist()
    assert_allclose(
        lists["score"], expected["score"], rtol=1e-4 if file.stem == "learned" else 1e-6
    )  # single precision


def test_what_was_costly_to_learn_is_not_learnt_again_and_a_search_leaves_nothing(tmp_path, monkeypatch):
    for method in (Learned(updates=5, filters=False), ChebyCf(), Ease()):  # Learned's routes are built again
        bench.fit(GRAPH, method).save(tmp_path / type(method).__name__)
    for name in ("learned.method.descend", "filters.common.leading_singular", "ease.gram_inverse"):
        monkeypatch.setattr(f"bench.methods.{name}", lambda *arguments: pytest.fail("it was fitted again"))
    assert all(len(bench.load_model(file).recommend(n=1)) == GRAPH.n_users for file in tmp_path.iterdir())
    assert (tmp_path / "Ease").stat().st_size < 8 * GRAPH.n_items**2 + 30_000


def test_disliked_items_stay_out_of_a_loaded_models_lists(tmp_path):
    links = pd.DataFrame({"user": list("aabb"), "item": list("xyxy"), "rating": [1, -1, 1, 1]})
    bench.fit(bench.make_graph(links), Ease(ridge=1)).save(tmp_path / "model")
    assert bench.load_model(tmp_path / "model").recommend(["a"]).empty


@dataclass(frozen=True)
class Own:
    plain: bool

    def fit(self, graph):
        return Factors(np.ones((graph.n_users, 1)), graph.owners[:, None]) if self.plain else self

    def score(self, users):
        return np.ones((len(users), GRAPH.n_items))


def test_ones_own_model_is_a_pickle_that_needs_trust_unless_it_has_a_built_in_shape(tmp_path):
    for plain in (True, False):
        bench.fit(GRAPH, Own(plain)).save(tmp_path / str(plain))
    assert bench.load_model(tmp_path / "True").score([0]).tolist() == [GRAPH.owners.tolist()]
    with pytest.raises(BenchError, match="can run any code"):
        bench.load_model(tmp_path / "False")
    assert bench.load_model(tmp_path / "False", trust=True).model == Own(False)


def test_other_files_are_neither_overwritten_nor_loaded(tmp_path):
    fitted, (notes, model, newer) = bench.fit(GRAPH, Ease(ridge=1)), (tmp_path / name for name in "abc")
    notes.write_text("mine")
    with pytest.raises(BenchError, match="would be overwritten"):
        fitted.save(notes)
    fitted.save(model)
    fitted.save(model)
    model.write_bytes(model.read_bytes()[:3000] + b"0" * 500 + model.read_bytes()[3500:])
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("model.json", json.dumps({"format": 2}))
    for path, said in (
        (notes, "not a saved model"),
        (model, "damaged"),
        (newer, "upgrade"),
        (tmp_path / "d", "cannot read"),
    ):
        with pytest.raises(BenchError, match=said):
            bench.load_model(path)


def as_newcomer(fitted, graph, user):
    items, friends = graph.items[graph.owned[[user]].indices], graph.users[graph.social[[user]].indices]
    return fitted.recommend_new(items, friends, n=8)


@pytest.mark.parametrize(
    "method",
    [
        ItemKnn(shrink=1, neighbours=9),
        Utility(method=Rp3Beta(alpha=1, beta=0.3, neighbours=9), power=1),
        PureSvd(rank=5),
        PureSvd(rank=5, exact_up_to=5, head=12),
        Ease(ridge=3, exact_up_to=5, head=12),
        Bspm(solver="rk4", time=1, residual=True, rank=5, ideal=0.3),
        Ials(confidence=4, ridge=2, factors=3, iterations=200),
    ],
    ids=lambda method: method.label,
)
def test_a_newcomer_with_a_known_users_items_gets_that_users_list(method):
    fitted = (
        bench.fit(GRAPH, method)
        if not isinstance(method, Ials)
        else bench.Recommender("", method, method.fit(GRAPH), GRAPH, GRAPH)
    )
    new, known = as_newcomer(fitted, GRAPH, 9), fitted.recommend([GRAPH.users[9]], n=8)
    assert new["item"].tolist() == known["item"].tolist()
    assert_allclose(new["score"], known["score"], rtol=1e-2 if isinstance(method, Ials) else 1e-8)


@pytest.mark.parametrize(("shape", "density"), [((60, 20), 0.3), ((20, 60), 0.3), ((60, 120), 0.015)])
def test_ease_in_each_form_gives_a_newcomer_their_row_times_its_weights(shape, density):
    rng = np.random.default_rng(0)
    links, row = 1.0 * (rng.random(shape) < density), 1.0 * (rng.random(shape[1]) < 0.3)
    precision = np.linalg.inv(links.T @ links + 2 * np.eye(shape[1]))
    assert_allclose(links - links @ precision / precision.diagonal(), exact_ease(links, 2))
    found = bench.fit(bench.make_graph(links), Ease(ridge=2)).recommend_new(np.flatnonzero(row), n=1000)
    assert sorted(found["item"]) == list(np.flatnonzero(row == 0))
    assert_allclose(found["score"], (-row @ precision / precision.diagonal())[found["item"]], atol=1e-10)


@pytest.mark.parametrize(
    "method", [Absorbing(alpha=0.5, beta=2), Cosine(neighbours=5), PageRank(damping=0.5)], ids=type
)
def test_methods_that_only_remember_treat_a_newcomer_as_if_they_had_been_there(method):
    whole = bench.make_graph(dense.ownership(GRAPH), (GRAPH.social + GRAPH.social.T).sign())
    without = whole.select(EVERYONE[:-1], np.arange(GRAPH.n_items))
    new = as_newcomer(bench.fit(without, method), whole, GRAPH.n_users - 1)
    known = bench.recommend(whole, method, [GRAPH.n_users - 1], n=8)
    pd.testing.assert_frame_equal(new, known.drop(columns="user"))


@pytest.mark.parametrize(
    "method",
    [Absorbing(alpha=0.5, beta=0), Learned(updates=30), ChebyCf(friends=True, power=0, flatness=1, rank=1, ideal=0)],
    ids=type,
)
def test_friends_alone_lead_a_newcomer_to_their_circles_items(method):
    rng = np.random.default_rng(0)
    links = np.kron(np.eye(5), np.ones((20, 10))) * (rng.random((100, 50)) < 0.5)
    fitted = bench.fit(bench.make_graph(links, np.kron(np.eye(5), np.ones((20, 20)))), method)
    assert set(fitted.recommend_new(friends=[61, 62], n=5)["item"] // 10) == {3}


@pytest.mark.parametrize(
    ("method", "asked", "said"),
    [
        (Spectral(rank=2), {"items": ["i001"]}, "cannot score a user whom it was not fitted to"),
        (Ease(ridge=1), {"friends": ["u001"]}, "does not use friends"),
        (Ease(ridge=1), {"items": ["x"]}, "has no item 'x'"),
        (Ease(ridge=1), {}, "needs some items or friends"),
    ],
)
def test_what_cannot_be_done_for_a_newcomer_is_refused(method, asked, said):
    with pytest.raises(BenchError, match=said):
        bench.fit(replace(GRAPH), method).recommend_new(**asked)


def test_another_process_gives_the_same_lists(cli, tmp_path):
    quiet = "tracking=false", "report=false", "users=[3,4]"
    cli("experiment=recommend", "dataset=gaming_large", "dataset.users=500", *quiet, "save=a b.model", "output_dir=1")
    assert "synthetic" in cli("experiment=from_model", "model=a b.model", *quiet, "output_dir=2").stdout
    assert (tmp_path / "1/recommendations.csv").read_text() == (tmp_path / "2/recommendations.csv").read_text()
