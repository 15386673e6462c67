from dataclasses import dataclass, replace

import dense
import numpy as np
import pytest
import scipy.sparse as sp
from conftest import needs
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

import bench
from bench.errors import Infeasible
from bench.evaluation.parameters import Tuned
from bench.methods import linear
from bench.methods.absorbing import Absorbing
from bench.methods.ease import Ease
from bench.methods.ials import Ials
from bench.methods.item_knn import ItemKnn
from bench.methods.pagerank import PageRank
from bench.methods.popularity import Popularity
from bench.methods.pure_svd import PureSvd
from bench.methods.rp3beta import Rp3Beta
from bench.methods.utility import Utility
from bench.numerics import gram, inverse, least_squares, singular
from bench.numerics.strongest import padded_columns, strongest, strongest_of_dense
from bench.report.render import figure
from bench.report.tradeoff import tradeoff_charts
from bench.testing import awkward_graph, check_method

GRAPH = awkward_graph()
quick = settings(max_examples=20, deadline=None, derandomize=True)
graphs = st.builds(
    lambda seed, shape: awkward_graph(seed, *shape), st.integers(0, 999), st.sampled_from([(60, 25), (25, 60)])
)


def scores_of(method, graph):
    return method.fit(graph).score(np.arange(graph.n_users))


def pruned(similar, size):
    np.fill_diagonal(similar, 0)
    last = np.sort(similar)[:, -min(size, len(similar))]
    return similar * (similar >= last[:, None] * (1 - 1e-9))


def exact_ease(links, ridge):
    precision = np.linalg.inv(links.T @ links + ridge * np.eye(links.shape[1]))
    return links - links @ precision / precision.diagonal()


@quick
@given(graphs, st.sampled_from([0.1, 3, 500]))
def test_ease_in_both_forms_is_stecks_closed_form(graph, ridge):
    links = dense.ownership(graph)
    assert_allclose(scores_of(Ease(ridge=ridge), graph)[links == 0], exact_ease(links, ridge)[links == 0], atol=1e-9)


@pytest.mark.parametrize("shape", [(150, 100), (100, 150), (150, 400)])
@pytest.mark.parametrize("spare", [0, 1])
def test_large_ease_is_exact_to_single_precision(shape, spare, monkeypatch):
    """The shapes reach each form: among items, among users, and among the items that have several owners."""
    for module, name, value in (gram, "_MOST_IN_DOUBLES", 9), (inverse, "_MOST_AT_ONCE", 9), (inverse, "_BLOCK", 30):
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(inverse, "_BAND", 47)
    links = 1.0 * (np.random.default_rng(0).random(shape) < (0.1 if shape[1] < 400 else 0.006))
    links[:, :spare] = 0
    model = Ease(ridge=3).fit(bench.make_graph(links))
    assert model.weights.dtype == np.float32
    assert_allclose(model.score(np.arange(len(links)))[links == 0], exact_ease(links, 3)[links == 0], atol=2e-6)


@pytest.mark.parametrize("method", [Ease(ridge=3, head=12), PureSvd(rank=3, head=12)], ids=type)
def test_a_method_that_memory_forces_to_approximate_says_so(method, monkeypatch):
    def labels():
        return list(bench.compare(GRAPH, [method, Utility(method=method)], repeats=1)["methods"]["method"])

    assert labels() == [method.label, f"{method.label} + utility"]
    monkeypatch.setattr(linear, "available_memory", lambda: 1000)
    assert labels() == [f"{method.label} (approximate)", f"{method.label} + utility (approximate)"]
    for fit in (method.fit, lambda graph: bench.fit(graph, method).model):
        with pytest.warns(UserWarning, match="approximate"):
            assert type(fit(replace(GRAPH))) is linear.Capped


def test_a_method_that_will_be_slow_says_so_before_it_starts(monkeypatch, caplog):
    monkeypatch.setattr(Ease, "seconds", lambda self, graph, users: 170)
    monkeypatch.setattr(Ease, "fit", lambda self, graph: 1 / 0)
    with pytest.warns(UserWarning, match="left out"):
        bench.compare(GRAPH, [Popularity(), Utility(method=Ease())], repeats=1)
    (said,) = caplog.messages
    assert said.startswith("EASE + utility will be slow: up to about 3 min")


@quick
@given(st.integers(0, 999), st.sampled_from([(300, 200), (200, 300)]), st.sampled_from([1, 5, 30]), st.booleans())
def test_iterated_singular_vectors_match_lapack(seed, shape, rank, repeated):
    rng = np.random.default_rng(seed)
    matrix = 1.0 * (rng.random(shape) < rng.random(shape[1]) ** 4)
    if repeated:
        matrix = np.kron(np.eye(5), matrix[:60, :50])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(singular, "_DENSE_SIDE", 0)
        values, vectors = singular.leading_singular(sp.csr_array(matrix), rank)
    assert_allclose(values, np.linalg.svd(matrix, compute_uv=False)[:rank], rtol=1e-9)
    assert_allclose(vectors.T @ vectors, np.eye(rank), atol=1e-6)
    assert_allclose(matrix.T @ matrix @ vectors / values**2, vectors, atol=1e-5)


@pytest.mark.parametrize("true_rank", [1, 3, 25])
def test_iteration_finds_no_more_values_than_there_are(true_rank, monkeypatch):
    monkeypatch.setattr(singular, "_DENSE_SIDE", 0)
    rng = np.random.default_rng(0)
    matrix = (1.0 * (rng.random((true_rank, 200)) < 0.5))[rng.integers(true_rank, size=300)]
    values, _ = singular.leading_singular(sp.csr_array(matrix), 20)
    assert_allclose(values, np.linalg.svd(matrix, compute_uv=False)[: min(true_rank, 20)], rtol=1e-7)


def test_capped_ease_is_one_gauss_seidel_sweep():
    links, ridge = dense.ownership(GRAPH), 10
    head = GRAPH.owners > np.sort(GRAPH.owners)[-13]
    gram = links.T @ links
    precision = np.linalg.inv(gram[head][:, head] + ridge * np.eye(head.sum()))
    solution = links * ~head / (GRAPH.owners + ridge)
    solution[:, head] = (links - solution @ gram)[:, head] @ precision
    expected = solution @ gram
    expected[:, head] /= ridge * precision.diagonal()
    found = scores_of(Ease(ridge=ridge, exact_up_to=5, head=12), GRAPH)
    assert_allclose(found[links == 0], expected[links == 0], atol=1e-9)


@quick
@given(graphs, st.sampled_from([1, 5, 1000]))
def test_pure_svd_projects_on_the_leading_vectors(graph, rank):
    links = dense.ownership(graph)
    vectors = np.linalg.svd(links, full_matrices=False)[2][:rank]
    assert_allclose(scores_of(PureSvd(rank=rank), graph), links @ vectors.T @ vectors, atol=1e-8)


def test_capped_pure_svd_projects_on_the_heads_user_vectors():
    links = dense.ownership(GRAPH)
    vectors = np.linalg.svd(links[:, GRAPH.owners > np.sort(GRAPH.owners)[-13]])[0][:, :4]
    assert_allclose(scores_of(PureSvd(rank=4, exact_up_to=5, head=12), GRAPH), vectors @ vectors.T @ links, atol=1e-9)


@quick
@given(graphs, st.sampled_from([1, 4, 10**9]), st.sampled_from([0, 7]))
def test_item_knn_keeps_the_nearest_and_their_ties(graph, size, shrink):
    links = dense.ownership(graph)
    norms = np.sqrt(np.maximum(graph.owners, 1))
    kept = pruned(links.T @ links / (np.outer(norms, norms) + shrink), size)
    assert_allclose(
        scores_of(ItemKnn(neighbours=size, shrink=shrink, normalise=False), graph), links @ kept, atol=1e-12
    )
    assert_allclose(
        scores_of(ItemKnn(neighbours=size, shrink=shrink), graph), links @ dense.normalised(kept), atol=1e-12
    )


@quick
@given(graphs, st.sampled_from([3, 1000]), st.sampled_from([0.4, 1]), st.sampled_from([0, 0.6]))
def test_rp3beta_is_a_discounted_walk_through_items(graph, size, alpha, beta):
    links = dense.ownership(graph)
    similar = dense.normalised(links.T) ** alpha @ dense.normalised(links) ** alpha
    expected = links @ pruned(similar / np.maximum(graph.owners, 1) ** beta, size)
    assert_allclose(scores_of(Rp3Beta(neighbours=size, alpha=alpha, beta=beta), graph), expected, atol=1e-12)


@settings(quick, max_examples=8)
@given(graphs, st.sampled_from([0, 1]))
def test_pagerank_from_either_end_converges_to_the_linear_system(graph, weight):
    links, n = dense.ownership(graph), graph.n_users
    adjacency = np.block([[weight * graph.social.toarray(), links], [links.T, np.zeros((graph.n_items,) * 2)]])
    expected = 0.5 * np.linalg.inv(np.eye(len(adjacency)) - 0.5 * dense.normalised(adjacency))[:n, n:]
    assert_allclose(scores_of(PageRank(damping=0.5, social_weight=weight, steps=35), graph), expected, atol=1e-9)


def test_ials_takes_the_same_steps_as_implicit(monkeypatch):
    als = needs("implicit.cpu.als")
    monkeypatch.setattr(least_squares, "_BLOCK", 16)
    with threadpool_limits(1, "blas"):
        theirs = als.AlternatingLeastSquares(factors=7, regularization=2, alpha=4, iterations=3, random_state=5)
        theirs.fit(sp.csr_matrix(GRAPH.owned), show_progress=False)
    ours = scores_of(Ials(confidence=4, ridge=2, factors=7, iterations=3, seed=5), GRAPH)
    assert_allclose(ours, theirs.user_factors @ theirs.item_factors.T, atol=1e-4)


def test_ials_reaches_a_stationary_point_of_its_loss():
    fitted, links = Ials(confidence=4, ridge=2, factors=3, iterations=60, seed=0).fit(GRAPH), dense.ownership(GRAPH)
    errors = (1 + 3 * links) * (fitted.users @ fitted.items.T - links)
    assert np.abs(fitted.items).max() > 0.1
    assert_allclose(errors.T @ fitted.users + 2 * fitted.items, 0, atol=0.01)


@pytest.mark.parametrize("method", [Ease(ridge=1), ItemKnn(neighbours=5, shrink=0), PureSvd(rank=3)], ids=type)
def test_work_that_cannot_fit_is_refused(method, monkeypatch):
    monkeypatch.setenv("BENCH_MEMORY_GB", "1e-6")
    with pytest.raises(Infeasible, match="GB"):
        scores_of(method, replace(GRAPH))


@settings(quick, max_examples=60)
@given(st.integers(0, 999), st.integers(1, 45), st.sampled_from([3, 1000]))
def test_selection_agrees_with_sorting(seed, size, levels):
    rows = np.random.default_rng(seed).integers(levels, size=(5, 40)).astype(float)
    falling = np.pad(-np.sort(-rows), ((0, 0), (0, 10)))
    assert_array_equal(strongest(sp.csr_array(rows), size).toarray(), rows * (rows >= falling[:, [size - 1]]))
    clear = rows > falling[:, [size]]
    assert_array_equal(strongest(sp.csr_array(rows), size, ties=False).toarray(), rows * clear)
    columns = padded_columns(strongest_of_dense(rows, size), size)
    assert [list(row[row >= 0]) for row in columns] == [list(np.flatnonzero(row)) for row in clear]


@pytest.mark.parametrize(
    "method", [ItemKnn(shrink=0, neighbours=20), Rp3Beta(alpha=1, beta=0, neighbours=20)], ids=type
)
def test_one_long_history_does_not_fill_the_neighbourhoods_with_ties(method):
    graph = bench.make_graph(sp.block_diag([GRAPH.owned, np.ones((1, 2000))]))
    model = method.fit(graph)
    assert model.weights.nnz <= 20 * graph.n_items
    assert_allclose(model.score(np.arange(60))[:, :40], scores_of(method, GRAPH))


@dataclass
class Signed:  # not frozen, and so not hashable, as someone's own method may be
    def fit(self, graph):
        return self

    def score(self, users):
        return np.tile(np.resize([2.0, -2.0, 0.0, -np.inf], GRAPH.n_items), (len(users), 1))


@pytest.mark.parametrize("method", [Signed(), Popularity(), Ease(ridge=5), PageRank(damping=0.5)], ids=type)
def test_utility_lifts_rare_items_at_either_sign(method):
    plain, factors = scores_of(method, GRAPH), np.log((GRAPH.n_users + 1) / (GRAPH.owners + 1)) ** 1.5
    expected = np.where(plain > 0, plain * factors, plain / factors)
    assert_allclose(scores_of(Utility(method=method, power=1.5), GRAPH), expected)


def test_an_item_that_everyone_owns_gives_no_nan():
    links = dense.ownership(GRAPH)
    links[:, 3] = 1
    assert np.isneginf(scores_of(Utility(method=Signed(), power=2), bench.make_graph(links))[:, 3]).all()


def test_powers_share_the_wrapped_methods_scores(monkeypatch):
    fits, scored, score = [], [], Signed.score
    monkeypatch.setattr(Signed, "fit", lambda self, graph: fits.append(graph) or self)
    monkeypatch.setattr(Signed, "score", lambda self, users: scored.append(users) or score(self, users))
    assert len(bench.compare(GRAPH, [Utility(method=Signed())], repeats=1)["tuning"]) > 4
    assert (len(fits), len(scored)) == (1, 2)  # once for every power on validation links, and once at test


@pytest.mark.parametrize("method", [Absorbing(), Utility(method=Ease()), Ease(exact_up_to=5, head=12)], ids=type)
def test_wrapped_methods_conform(method):
    check_method(Utility(method=method))


def test_the_tradeoff_joins_fixed_powers_in_order_and_leaves_tuned_ones_alone():
    fixed = [Tuned(Utility(method=Popularity(), power=p), label=f"Popularity + utility^{p}") for p in (4, 0, 2)]
    results = bench.compare(GRAPH, [*fixed, Utility(method=Ease(ridge=5))], repeats=2)
    (chart,) = tradeoff_charts(results)
    scores = results["metrics"].query("metric == 'r_population'")["value"].to_numpy()
    assert_allclose(figure(chart).axes[0].get_lines()[0].get_ydata(), scores[[1, 2, 0]])
    assert not tradeoff_charts(bench.compare(GRAPH, [Utility(method=Popularity())], repeats=2))
    assert not tradeoff_charts(bench.compare(GRAPH, [Popularity()], repeats=1))
