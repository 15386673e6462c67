"""The neural methods against their equations, written densely, and the adapter for Cornac against Cornac."""

import sys
from dataclasses import replace

import dense
import numpy as np
import pytest
from conftest import needs
from numpy.testing import assert_allclose, assert_array_equal

import bench
from bench.errors import BenchError, Infeasible
from bench.methods.cornac import Cornac
from bench.methods.neural.bpr import Bpr
from bench.methods.neural.light_gcn import LightGcn
from bench.methods.neural.social_lgn import SocialLgn
from bench.methods.neural.xsimgcl import XSimGcl
from bench.methods.popularity import Popularity
from bench.testing import awkward_graph

GRAPH = awkward_graph()
N, EVERYONE = GRAPH.n_users, np.arange(GRAPH.n_users)
FRIENDS = 1.0 * ((GRAPH.social + GRAPH.social.T).toarray() > 0)
BATCH = np.array([0, 5, 5, 9]), N + np.array([3, 3, 7, 1])


def normalised(matrix):
    roots = np.sqrt(np.maximum(matrix.sum(axis=1), 1))
    return matrix / np.outer(roots, roots)


def adjacency(social=0 * FRIENDS):
    links = dense.ownership(GRAPH)
    return normalised(np.block([[social, links], [links.T, np.zeros((GRAPH.n_items,) * 2)]]))


def light_gcn(torch, E, social=0 * FRIENDS):
    A = torch.tensor(adjacency(social), dtype=torch.float32)
    return (E + A @ E + A @ A @ E + A @ A @ A @ E) / 4, 0


def social_lgn(torch, E, W1, W2, W3_friends, W3_items, b):
    A, S = (torch.tensor(each, dtype=torch.float32) for each in (adjacency(), normalised(FRIENDS)))
    layers = [E]
    for _ in range(3):
        heard = torch.cat([torch.tanh(S @ E[:N] @ W1), torch.tanh((A @ E)[:N] @ W2)], dim=1)
        fused = heard @ torch.cat([W3_friends, W3_items]) + b
        layers.append(E := torch.cat([fused / fused.square().sum().sqrt(), (A @ E)[N:]]))
    return sum(layers) / 4, 0


def xsimgcl(torch, E):
    """With noise that is equal in every column."""
    A, layers, loss = torch.tensor(adjacency(), dtype=torch.float32), [], 0
    for _ in range(2):
        layers.append(E := A @ E + 0.2 * torch.sign(A @ E) / E.shape[1] ** 0.5)
    for nodes in map(np.unique, BATCH):
        one, other = (torch.nn.functional.normalize(view[nodes]) for view in (sum(layers) / 2, layers[0]))
        loss += torch.nn.functional.cross_entropy(one @ other.T / 0.15, torch.arange(len(nodes)))
    return sum(layers) / 2, 0.3 * loss


@pytest.mark.parametrize("factors", [64, 128, 5])  # the last takes PyTorch's own operations, as a GPU does
@pytest.mark.parametrize(
    ("method", "formula"),
    [
        (Bpr(), lambda torch, E: (E, 0)),
        (LightGcn(), light_gcn),
        (LightGcn(friends=True), lambda torch, E: light_gcn(torch, E, FRIENDS)),
        (SocialLgn(), social_lgn),
        (XSimGcl(contrast=0.3), xsimgcl),
    ],
    ids=lambda each: getattr(each, "label", ""),
)
def test_the_loss_and_its_gradient_follow_the_equations(method, formula, factors):
    torch = needs("torch")
    from bench.methods.neural.tensors import Tensors

    tensors, triples = Tensors("cpu", 0, factors), np.column_stack([*BATCH, N + np.array([2, 8, 3, 3])])
    tensors.uniform = torch.ones_like
    E = tensors.weights(N + GRAPH.n_items, factors, deviation=0.5)
    vectors, own = replace(method, factors=factors).network(GRAPH, tensors)(E, BATCH)
    expected, expected_own = formula(torch, *tensors.trained)
    margins = (expected[triples[:, 0]] * (expected[triples[:, 1]] - expected[triples[:, 2]])).sum(dim=1)
    losses = tensors.margins(vectors, triples).sigmoid().sum() + own, margins.sigmoid().sum() + expected_own
    torch.testing.assert_close((vectors, losses[0]), (expected, losses[1]))
    ours, theirs = (torch.autograd.grad(loss, tensors.trained) for loss in losses)
    torch.testing.assert_close(ours, theirs)
    assert ours[0].abs().max() > 1e-3


def test_an_epoch_has_each_link_once_against_an_item_that_the_user_lacks():
    needs("torch")
    from bench.methods.neural.trainer import drawn_triples

    users, owned, others = (drawn_triples(GRAPH, np.random.default_rng(0)) - [0, N, N]).T
    assert sorted(zip(users, owned, strict=True)) == sorted(zip(*GRAPH.owned.nonzero(), strict=True))
    assert not GRAPH.owned[users, others].any()


@pytest.mark.parametrize(
    "method", [Bpr(decay=0.01), LightGcn(decay=1e-3), SocialLgn(decay=1e-3), XSimGcl(contrast=0.02)]
)
def test_each_learns_tastes_and_stops_on_validation_links(method):
    needs("torch")
    rng, tastes = np.random.default_rng(0), np.kron(np.eye(4), np.ones((30, 15)))
    social = np.kron(np.eye(4), rng.random((30, 30)) < 0.1)
    graph = bench.make_graph(tastes * (rng.random(tastes.shape) < 0.5), social)
    results = bench.compare(graph, [replace(method, every=2, batches=2), Popularity()], protocol="standard", repeats=1)
    assert results["differences"].query("metric == 'ndcg_at_20'")["ratio_low"].item() > 1.5
    curve = results["learning_curves"]
    assert len(curve) < method.epochs
    assert results["parameters"].query("name == 'chosen_epoch'")["value"].item() == curve["validation"].argmax() + 1


def test_training_leaves_pytorchs_threads_and_seed_alone():
    torch = needs("torch")
    before = torch.get_num_threads(), torch.random.get_rng_state().tolist()
    XSimGcl(contrast=0.1, epochs=2).fit(GRAPH)
    assert (torch.get_num_threads(), torch.random.get_rng_state().tolist()) == before


@pytest.mark.parametrize(
    ("method", "package", "extra"), [(Bpr(decay=0), "torch", "neural"), (Cornac(model="BPR"), "cornac", "cornac")]
)
def test_a_missing_extra_is_named(method, package, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, "bench.methods.neural.trainer", raising=False)
    with pytest.raises(Infeasible, match=rf"needs the package {package}; .*\.\[{extra}\]"):
        method.fit(GRAPH)


def test_cornacs_ease_through_the_adapter_is_ours():
    needs("cornac")
    from bench.methods.ease import Ease

    theirs = Cornac(model="EASE", options={"lamb": 5, "posB": False}).fit(GRAPH).score(EVERYONE)
    unowned = dense.ownership(GRAPH) == 0
    assert_allclose(theirs[unowned], Ease(ridge=5).fit(GRAPH).score(EVERYONE)[unowned], atol=1e-9)


@pytest.mark.parametrize("model", ["SBPR", "SoRec"])
def test_cornacs_social_models_get_the_friendships(model):
    needs("cornac")
    method = Cornac(model=model, options={"max_iter": 5})
    scores = method.fit(GRAPH).score(EVERYONE)
    assert np.isfinite(scores).all()
    assert_array_equal(method.fit(GRAPH).score(EVERYONE), scores)
    assert (method.fit(bench.Filter(friends="shuffled").apply(GRAPH)).score(EVERYONE) != scores).any()
    with pytest.raises(Infeasible, match="needs social links"):
        method.fit(bench.Filter(friends="none").apply(GRAPH))


def test_cornacs_options_are_tuned_from_the_command_line(cli, tmp_path):
    needs("cornac")
    data = "experiment=benchmark", "dataset=gaming_large", "dataset.users=500", "tracking=false", "output_dir=out"
    cli(*data, "methods=[cornac]", "methods.cornac.model=BPR", "methods.cornac.options.k=[2,8]")
    tried = bench.read_run(tmp_path / "out")["tuning"]
    assert (list(tried["options.k"]), tried["ndcg_at_20"].nunique(), set(tried["method"])) == (
        [2, 8],
        2,
        {"BPR (Cornac)"},
    )


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"model": "sorec"}, "such as SoRec"), ({"model": "BPR", "options": {"K": 1}}, "no option K")],
)
def test_cornac_names_what_it_does_not_know(settings, said):
    needs("cornac")
    with pytest.raises(BenchError, match=said):
        Cornac(**settings).fit(GRAPH)
