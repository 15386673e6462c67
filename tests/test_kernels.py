"""Each kernel against `expm`, `pinv` and `inv`, and the predictors built on them."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.sparse as sp

from bench import make_graph
from bench.data.links import graph_from_links
from bench.data.synthetic_ratings import SyntheticRatings
from bench.errors import BenchError, Infeasible
from bench.kernels import baselines
from bench.kernels.full import SparseMatrix
from bench.kernels.functions import FUNCTIONS, Kernel, alpha_grid
from bench.kernels.networks import Network, rating_network, signed_network
from bench.kernels.normalisation import NormalisedRatings
from bench.kernels.predictors import BySums, Entry, Neighbours, kernel_similarity
from bench.kernels.spectra import Matrix
from bench.methods import kernel as rankers
from bench.numerics import components, conjugate_gradients
from bench.numerics.tiles import Query
from bench.scoring import tiles_of

KERNELS = [
    Kernel(function=function, signs=signs, alpha=0.37)
    for function in FUNCTIONS
    for signs in ("signed", "unsigned", "blind")
    if (function, signs) != ("stochastic", "unsigned")
] + [Kernel(function="regularised", alpha=0.37, gamma=gamma) for gamma in (0.5, 2)]


def random_block(rng, size, density=0.4, weights=(-2.0, -1.0, 1.0, 1.5)):
    upper = np.triu(rng.choice(weights, (size, size)) * (rng.random((size, size)) < density), 1)
    return upper + upper.T


def network_of(*blocks):
    dense = scipy.linalg.block_diag(*blocks)
    order = np.random.default_rng(0).permutation(len(dense))
    return Network(sp.csr_array(dense[order][:, order]), len(dense))


def networks():
    rng = np.random.default_rng(0)
    sides = rng.choice([-1, 1], 14)
    balanced = random_block(rng, 14, weights=(1.0, 2.0)) * np.outer(sides, sides)
    foes = np.eye(3) - 1
    ratings = rng.standard_normal((9, 6)) * (rng.random((9, 6)) < 0.5)
    return {
        "signed": network_of(random_block(rng, 15)),
        "balanced": network_of(balanced),
        "disconnected": network_of(random_block(rng, 16), balanced, foes, foes, -foes, foes[:2, :2], [[0]], [[0]]),
        "twin giants": network_of(balanced, balanced),
        "bipartite": rating_network(sp.csr_array(np.pad(ratings, (0, 1)))),
        "no edges": network_of(np.zeros((4, 4))),
    }


NETWORKS = networks()


def formula(kernel, network):
    a, alpha = network.adjacency.toarray(), kernel.alpha
    a, identity = np.abs(a) if kernel.signs == "blind" else a, np.eye(len(a))
    degrees = (a if kernel.signs == "unsigned" else np.abs(a)).sum(axis=1)
    d = np.diag(degrees)
    return {
        "reduction": lambda: a,
        "exponential": lambda: scipy.linalg.expm(alpha * a / (np.linalg.norm(a, 2) or 1)),
        "resistance": lambda: np.linalg.pinv(d - a, rcond=1e-12),
        "stochastic": lambda: (1 - alpha) * np.linalg.inv(identity - alpha * np.linalg.pinv(d) @ a),
        "heat": lambda: scipy.linalg.expm(-alpha * (d - a)),
        "regularised": lambda: np.linalg.inv(identity + alpha * (kernel.gamma * d - a)),
    }[kernel.function]()


def whole(kernel, network, k, decomposed_for=None):
    size = network.adjacency.shape[0]
    reduced = kernel.reduced(kernel.matrix.decompose(network, decomposed_for or k), k)
    block = reduced.block(np.arange(size), 0, size)
    entries = reduced.entries(*np.divmod(np.arange(size**2), size))
    np.testing.assert_allclose(entries, block.ravel(), atol=1e-12 * np.abs(block).max())
    return block


@pytest.mark.parametrize("name", NETWORKS)
def test_at_full_rank_and_above_each_kernel_equals_its_formula(name):
    for kernel in KERNELS:
        expected = formula(kernel, NETWORKS[name])
        np.testing.assert_allclose(whole(kernel, NETWORKS[name], 100), expected, atol=1e-8, err_msg=str(kernel))


def has_sparse_form(kernel):
    return kernel.function not in ("resistance", "regularised") or kernel.matrix.definite


@pytest.mark.parametrize("name", NETWORKS)
def test_with_no_decomposition_each_kernel_equals_its_formula(name):
    network = NETWORKS[name]
    size, rng = network.nodes, np.random.default_rng(0)
    for kernel in filter(has_sparse_form, KERNELS):
        if kernel.signs != "signed" and kernel.matrix.form == "adjacency":
            continue
        expected, full = formula(kernel, network), kernel.full(SparseMatrix(kernel.matrix, network))
        rows, columns = rng.integers(size, size=(2, 200))
        for found, wanted in [
            (full.block(np.arange(size), 0, size), expected),
            (full.block(rows, 1, 3), expected[rows, 1:3]),
            (full.entries(rows, columns), expected[rows, columns]),
        ]:
            np.testing.assert_allclose(found, wanted, atol=1e-8, err_msg=str(kernel))


@pytest.mark.parametrize("function", ["exponential", "resistance", "stochastic", "heat", "regularised"])
def test_every_alpha_of_the_grid_holds_on_a_graph_with_a_hub(function):
    dense = random_block(np.random.default_rng(2), 260, 0.01, (-1.0, 1.0, 2.0))
    dense[0, 1:150] = dense[1:150, 0] = 1
    network = network_of(dense)
    for alpha in alpha_grid(function) or [1]:
        kernel = Kernel(function=function, alpha=alpha)
        expected = formula(kernel, network)
        found = kernel.full(SparseMatrix(kernel.matrix, network)).block(np.arange(20), 0, 260)
        np.testing.assert_allclose(found, expected[:20], atol=1e-7 * np.abs(expected).max())


def test_at_full_rank_plain_reduction_leaves_no_rounding_where_there_is_no_edge():
    network = NETWORKS["disconnected"]
    assert np.array_equal(whole(Kernel(function="reduction"), network, 100) != 0, network.adjacency.toarray() != 0)


def test_an_inverse_that_is_indefinite_or_does_not_converge_is_refused(monkeypatch):
    for kernel in (kernel for kernel in KERNELS if not has_sparse_form(kernel)):
        with pytest.raises(Infeasible, match="indefinite"):
            kernel.full(SparseMatrix(kernel.matrix, NETWORKS["signed"]))
    monkeypatch.setattr(conjugate_gradients, "MOST_STEPS", 3)
    kernel = Kernel(function="resistance")
    with pytest.raises(Infeasible, match="did not converge"):
        kernel.full(SparseMatrix(kernel.matrix, NETWORKS["signed"])).block(np.arange(2), 0, 15)


def test_several_large_components_are_solved_apart(monkeypatch):
    monkeypatch.setattr(components, "SMALL_NODES", 2)
    for kernel in KERNELS:
        network = NETWORKS["disconnected"]
        np.testing.assert_allclose(whole(kernel, network, 100), formula(kernel, network), atol=1e-8)


@pytest.mark.parametrize("name", ["signed", "balanced", "disconnected", "bipartite"])
def test_one_decomposition_serves_every_smaller_k(name):
    for kernel in KERNELS:
        np.testing.assert_allclose(whole(kernel, NETWORKS[name], 3, 9), whole(kernel, NETWORKS[name], 3), atol=1e-9)


@pytest.mark.parametrize("signs", ["signed", "unsigned", "blind"])
@pytest.mark.parametrize("function", ["resistance", "heat", "regularised"])
def test_k_counts_the_non_null_pairs_that_the_kernel_weights_most(function, signs):
    kernel, network = Kernel(function=function, signs=signs, alpha=0.37), NETWORKS["signed"]
    values, vectors = np.linalg.eigh(kernel.matrix.of(network).toarray())
    weights, null = np.diag(vectors.T @ formula(kernel, network) @ vectors), np.abs(values) < 1e-9
    kept = np.argsort(-np.where(null, np.inf, np.abs(weights)))[: null.sum() + 4]
    expected = vectors[:, kept] * weights[kept] @ vectors[:, kept].T
    np.testing.assert_allclose(whole(kernel, network, 4), expected, atol=1e-8)


def test_small_components_are_exact_and_use_none_of_k():
    giant, kernel = NETWORKS["signed"].adjacency.toarray(), Kernel(function="heat")
    pair = np.array([[0.0, -1], [-1, 0]])
    found = whole(kernel, Network(sp.csr_array(scipy.linalg.block_diag(giant, *[pair] * 5)), 25), 2)
    exact = formula(kernel, Network(sp.csr_array(pair), 2))
    expected = scipy.linalg.block_diag(whole(kernel, NETWORKS["signed"], 2), *[exact] * 5)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_k_counts_singular_triplets_of_a_bipartite_graph():
    network = NETWORKS["bipartite"]
    left, values, right = np.linalg.svd(network.adjacency.toarray()[:10, 10:])
    found = whole(Kernel(function="reduction"), network, 2)
    np.testing.assert_allclose(found[:10, 10:], left[:, :2] * values[:2] @ right[:2], atol=1e-12)
    np.testing.assert_allclose(found[:10, :10], 0, atol=1e-12)


@pytest.mark.parametrize("k", range(1, 7))
def test_a_repeated_eigenvalue_is_never_split_so_numbering_does_not_matter(k):
    ring = np.roll(np.eye(9), 1, axis=0) + np.roll(np.eye(9), -1, axis=0)
    order = np.random.default_rng(k).permutation(9)
    for kernel in KERNELS:
        first, second = (whole(kernel, Network(sp.csr_array(a), 9), k) for a in (ring, ring[order][:, order]))
        np.testing.assert_allclose(first[order][:, order], second, atol=1e-9)


def test_the_iterative_solver_gives_the_dense_kernel_on_a_large_balanced_graph():
    rng = np.random.default_rng(1)
    sides = rng.choice([-1, 1], 400)
    network = network_of(random_block(rng, 400, 0.02, (1.0, 3.0)) * np.outer(sides, sides))
    for kernel in Kernel(function="resistance"), Kernel(function="stochastic"):
        np.testing.assert_allclose(whole(kernel, network, 5), whole(kernel, network, 5, 300), atol=1e-6)


@pytest.mark.parametrize("kernel", [Kernel(function="exponential"), Kernel(function="heat", signs="unsigned")])
def test_a_huge_exponent_gives_the_leading_eigenvector_and_no_overflow(kernel):
    network = NETWORKS["signed"]
    found = whole(Kernel(function=kernel.function, signs=kernel.signs, alpha=1e6), network, 100)
    leading = np.linalg.eigh(formula(kernel, network))[1][:, -1]
    np.testing.assert_allclose(found / np.trace(found), np.outer(leading, leading), atol=1e-9)


def test_impossible_kernels_are_refused():
    with pytest.raises(ValueError, match="below 1"):
        Kernel(function="stochastic", alpha=1)
    with pytest.raises(Infeasible, match="no unsigned form"):
        Matrix("normalised", "unsigned").decompose(NETWORKS["signed"], 2)


def test_arcs_that_disagree_leave_no_edge():
    network = signed_network(sp.csr_array(np.array([[0.0, 1, 1], [-1, 0, 0], [1, 0, 0]])))
    assert network.adjacency.nnz == 2
    assert network.adjacency[0, 2] == 2


@pytest.fixture(scope="module")
def ratings():
    return NormalisedRatings(SyntheticRatings(users=30, items=20, density=0.4).load().interactions)


def dense(ratings):
    table = np.full(ratings.raw.shape, np.nan)
    table[ratings.users, ratings.items] = ratings.raw.data
    return table


def test_normalisation_is_the_slides_and_is_inverted(ratings):
    r = dense(ratings)
    centre = np.nanmean(r, axis=1)[:, None] + np.nanmean(r, axis=0)
    expected = (2 * r - centre) / (np.nanstd(r, axis=1)[:, None] + np.nanstd(r, axis=0))
    usual = (np.isfinite(r).sum(axis=1) > 1)[ratings.users] & (np.isfinite(r).sum(axis=0) > 1)[ratings.items]
    np.testing.assert_allclose(ratings.by_user.data[usual], expected[ratings.users, ratings.items][usual], atol=1e-12)
    np.testing.assert_allclose(ratings.restored(ratings.by_user.data, ratings.users, ratings.items), ratings.raw.data)
    assert ratings.restored(np.array([-99, 99]), np.zeros(2, int), np.zeros(2, int)).tolist() == [1, 5]


def test_constant_and_unseen_users_and_items_fall_back_to_global_statistics():
    table = np.array([[3.0, 3, 0, 0, 0], [3, 3, 0, 0, 0], [0, 0, 1, 5, 0], [0, 0, 5, 4, 0], [0, 0, 0, 0, 0]])
    ratings = NormalisedRatings(sp.csr_array(table))
    assert ratings.by_user.nnz == 8
    assert not ratings.by_user.data[:4].any()
    for kernel in KERNELS:
        reduced = kernel.reduced(kernel.matrix.decompose(rating_network(ratings.by_user), 3), 3)
        for predictor in Entry(ratings, reduced), Neighbours(ratings, kernel_similarity(ratings, reduced), 2):
            scores = predictor.score(np.arange(5))
            assert np.isfinite(scores).all()
            assert scores[4, 4] == pytest.approx(27 / 8)
    with pytest.raises(BenchError, match="every training rating is 3"):
        NormalisedRatings(sp.csr_array(table[:2]))


def test_predictions_for_pairs_in_any_order_equal_those_for_all_items(ratings):
    kernel = Kernel(function="exponential", alpha=3)
    reduced = kernel.reduced(kernel.matrix.decompose(rating_network(ratings.by_user), 4), 4)
    users, items = np.random.default_rng(0).integers(20, size=(2, 200))
    neighbours = Neighbours(ratings, kernel_similarity(ratings, reduced), 3)
    for predictor in neighbours, Entry(ratings, reduced), baselines.biases(ratings, 2):
        np.testing.assert_allclose(predictor.predict(users, items), predictor.score(np.arange(30))[users, items])


def test_sums_weigh_the_normalised_ratings_of_every_other_user_who_is_alike(ratings):
    kernel, network = Kernel(function="stochastic"), rating_network(ratings.by_user)
    weights = np.maximum(formula(kernel, network)[:30, :30], 0) * (1 - np.eye(30))
    similarity = kernel_similarity(ratings, kernel.full(SparseMatrix(kernel.matrix, network)))
    found = BySums(Neighbours(ratings, similarity, 3)).score(np.arange(30))
    np.testing.assert_allclose(found, weights @ ratings.by_user.toarray(), atol=1e-9)


def test_biases_solve_the_ridge_regression(ratings):
    design = np.hstack([np.eye(30)[ratings.users], np.eye(20)[ratings.items]])
    expected = np.linalg.solve(design.T @ design + 2 * np.eye(50), design.T @ (ratings.raw.data - ratings.mean))
    fitted = baselines.biases(ratings, 2)
    np.testing.assert_allclose(np.append(fitted.user_terms - ratings.mean, fitted.item_terms), expected, atol=1e-4)


def test_pearson_is_the_shrunk_correlation_over_shared_items(ratings):
    centred, found = dense(ratings) - ratings.user_means[:, None], baselines.pearson(ratings, 5)(np.arange(30))
    for first, second in np.ndindex(30, 30):
        x, y = centred[[first, second]][:, np.isfinite(centred[first] + centred[second])]
        expected = x @ y / (np.sqrt(x @ x * (y @ y)) or 1) * len(x) / (len(x) + 5)
        assert found[first, second] == pytest.approx(expected, abs=1e-12)


@pytest.fixture
def social_graph():
    rng = np.random.default_rng(0)
    owning = pd.DataFrame({"user": rng.integers(20, size=70), "item": rng.integers(12, size=70)})
    linking = pd.DataFrame({"user": rng.integers(22, size=30), "friend": rng.integers(22, size=30)})
    return graph_from_links(owning, linking, "directed")


@pytest.mark.parametrize(("k", "error"), [(100, 1e-9), ("full", 1e-4)])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_ranker_scores_by_the_kernel_of_the_augmented_graph(social_graph, function, k, error):
    alpha = {} if function in ("reduction", "resistance") else {"alpha": 0.3}
    method = getattr(rankers, function.capitalize())(k=k, social_weight=3, **alpha)
    social, owned, n = social_graph.social.toarray(), social_graph.owned.toarray(), social_graph.n_users
    augmented = np.block([[1.5 * (social + social.T), owned], [owned.T, np.zeros((12, 12))]])
    expected = formula(Kernel(function=function, alpha=0.3), Network(sp.csr_array(augmented), n))[:n, n:]
    np.testing.assert_allclose(method.fit(social_graph).score(np.arange(n)), expected, atol=error)


def test_a_grid_of_rankers_shares_one_decomposition(social_graph, monkeypatch):
    variants = [rankers.Heat(k=k, alpha=alpha) for k in (2, 5) for alpha in (0.1, 1)]
    users, calls, decompose = np.arange(10), [], Matrix.decompose
    alone = [variant.fit(social_graph).score(users) for variant in variants]
    monkeypatch.setattr(Matrix, "decompose", lambda *arguments: calls.append(1) or decompose(*arguments))
    shared = social_graph.afresh()
    together = [variant.fit(shared).score(users) for variant in variants[::-1]]
    np.testing.assert_allclose(together[::-1], alone, atol=1e-10)
    assert len(calls) == 1


@pytest.mark.parametrize("n_users", [5, 20])
@pytest.mark.parametrize("method", [rankers.Stochastic, rankers.Regularised])
def test_full_rank_models_score_together_from_the_users_or_from_the_items(social_graph, method, n_users):
    models = [method(alpha=alpha, tolerance=1e-10).fit(social_graph) for alpha in (0.1, 0.8)]
    users, found = np.arange(n_users), np.full((n_users, 2, 12), np.nan)
    for tile in tiles_of(models, Query(users, 12, np.array([7]))):
        found[tile.start :, :, slice(None) if tile.items is None else tile.items] = tile.mix @ tile.terms
    np.testing.assert_allclose(found, np.stack([model.score(users) for model in models], axis=1), atol=1e-9)


@pytest.mark.parametrize("method", [rankers.Exponential, rankers.Stochastic, rankers.Heat, rankers.Regularised])
def test_a_short_diffusion_still_reaches_items_three_steps_away(method):
    scores = method(k="full", alpha=0.001).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 0, 1]])).score([0])[0]
    assert scores[0] > scores[1] > scores[2] == 0


@pytest.mark.parametrize("k", [10, 14, 25])
def test_at_the_rank_of_the_matrix_or_past_it_no_rounding_passes_for_a_sign(k):
    """Five hubs and their leaves, so the rank is at most ten."""
    rng = np.random.default_rng(0)
    signs = np.zeros((40, 40))
    signs[:5, 5:] = rng.integers(-1, 2, (5, 35))
    kernel, network = Kernel(function="reduction"), signed_network(sp.csr_array(signs))
    found = kernel.reduced(kernel.matrix.decompose(network, k), k).block(np.arange(40), 0, 40)
    assert (np.sign(found) == signs + signs.T).all()
