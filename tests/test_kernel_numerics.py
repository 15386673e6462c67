"""Eigenpairs and neighbour means, against dense formulas."""

import numpy as np
import pytest
import scipy.sparse as sp

from bench.errors import Infeasible
from bench.numerics import davidson, eigenpairs
from bench.numerics.components import camps, split_components
from bench.numerics.eigenpairs import bipartite_eigenpairs, largest_eigenpairs, smallest_eigenpairs
from bench.numerics.weighted_mean import all_means, means_at


def symmetric(rows, columns, values, size):
    proper = rows != columns
    half = sp.csr_array((values[proper], (rows[proper], columns[proper])), shape=(size, size))
    return sp.csr_array(half + half.T)


def tree_with_loops(size, loops, seed=0, weights=(-1.0, 1.0, 1.0)):
    """Hubs, long twigs and identical leaves, like a social network."""
    rng = np.random.default_rng(seed)
    children = np.arange(1, size)
    rows = np.append(children, rng.integers(size // 4, size=loops))
    columns = np.append((children * rng.random(size - 1) ** 2).astype(int), rng.integers(size // 4, size=loops))
    return symmetric(rows, columns, rng.choice(weights, len(rows)), size)


def path(size):
    return symmetric(np.arange(size - 1), np.arange(1, size), np.ones(size - 1), size)


def star(size):
    return symmetric(np.zeros(size - 1, int), np.arange(1, size), np.ones(size - 1), size)


def spider(legs):
    """Legs of two edges: one eigenvalue is repeated for all legs but one."""
    knees = np.arange(1, legs + 1)
    return symmetric(np.append(0 * knees, knees), np.append(knees, knees + legs), np.ones(2 * legs), 2 * legs + 1)


def laplacian(adjacency):
    return sp.csr_array(sp.diags_array(abs(adjacency).sum(axis=1)) - adjacency)


HARD_GRAPHS = {
    "social": lambda: tree_with_loops(900, 600),
    "weights over six decades": lambda: tree_with_loops(700, 900, weights=(-1e3, 1e-3, 1.0, 30.0)),
    "huge weights": lambda: tree_with_loops(700, 600) * 1e30,
    "path": lambda: path(700),
    "grid": lambda: sp.csr_array(sp.kronsum(path(28), path(28))),
    "star": lambda: star(700),
    "spider": lambda: spider(350),
    "complete": lambda: sp.csr_array(1 - np.eye(600)),
    "dense and signed": lambda: tree_with_loops(700, 20_000),
}


@pytest.mark.parametrize("name", HARD_GRAPHS)
def test_smallest_pairs_equal_the_dense_ones(name, monkeypatch):
    if name == "weights over six decades":  # left to the dense solver, once the rounds have run out
        monkeypatch.setattr(davidson, "ROUNDS", 5)
    else:
        monkeypatch.setattr(eigenpairs, "MOST_DENSE_NODES", 0)
    matrix = laplacian(HARD_GRAPHS[name]())
    values, vectors = smallest_eigenpairs(matrix, 12)
    scale = np.median(matrix.diagonal())
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix.toarray())[:12], atol=1e-9 * scale)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(12), atol=1e-8)
    assert np.abs(matrix @ vectors - vectors * values).max() < 1e-7 * scale


@pytest.mark.parametrize("name", [*HARD_GRAPHS, "copies"])
def test_largest_pairs_equal_the_dense_ones(name):
    matrix = HARD_GRAPHS.get(name, lambda: sp.block_diag([tree_with_loops(60, 90)] * 9, format="csr"))()
    values, vectors = largest_eigenpairs(matrix, 12)
    expected = np.sort(np.abs(np.linalg.eigvalsh(matrix.toarray())))[::-1][:12]
    np.testing.assert_allclose(np.abs(values), expected, atol=1e-9 * expected[0])
    assert np.abs(matrix @ vectors - vectors * values).max() < 1e-8 * expected[0]


def test_a_copy_that_lanczos_misses_is_found(monkeypatch):
    matrix, lanczos = sp.block_diag([tree_with_loops(150, 200)] * 2, format="csr"), eigenpairs._lanczos

    def blind_to_the_second_copy(operator, count, rng, **options):
        if count == 1:
            return lanczos(operator, count, rng, **options)
        values, vectors = lanczos(matrix[:150, :150], count, rng)
        return values, np.vstack([vectors, 0 * vectors])

    monkeypatch.setattr(eigenpairs, "_lanczos", blind_to_the_second_copy)
    values = largest_eigenpairs(matrix, 4)[0]
    np.testing.assert_allclose(values[::2], values[1::2])


@pytest.mark.parametrize("gram_side", [0, 3000])
def test_bipartite_pairs_are_plus_and_minus_the_singular_values(monkeypatch, gram_side):
    monkeypatch.setattr(eigenpairs, "_GRAM_SIDE", gram_side)
    block = sp.random_array((130, 170), density=0.1, rng=np.random.default_rng(0), format="csr")
    values, _ = bipartite_eigenpairs(sp.block_array([[None, block], [block.T, None]], format="csr"), 130, 5)
    singular = np.linalg.svdvals(block.toarray())[:5]
    np.testing.assert_allclose(np.sort(values), np.append(-singular, singular[::-1]))


def test_unconverged_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(davidson, "ROUNDS", 2)
    monkeypatch.setattr(eigenpairs, "MOST_DENSE_NODES", 0)
    with pytest.raises(Infeasible, match="did not converge"):
        smallest_eigenpairs(laplacian(tree_with_loops(900, 600)), 12)


@pytest.mark.parametrize("seed", range(12))
def test_a_component_has_camps_exactly_when_its_laplacian_is_singular(seed):
    adjacency = tree_with_loops(12, seed % 3 * 3, seed, weights=(-1.0, 1.5))
    sides, matrix = camps(adjacency).toarray(), laplacian(adjacency)
    assert sides.shape[1] == (np.linalg.eigvalsh(matrix.toarray())[0] < 1e-10)
    assert (np.abs(sides) == 1).all()
    np.testing.assert_allclose(matrix @ sides, 0, atol=1e-12)


def test_components_are_large_if_giant_or_over_the_limit():
    parts = [path(3), path(600), sp.csr_array((1, 1)), path(700), path(3)]
    large, small = split_components(sp.block_diag(parts, format="csr"))
    assert sorted(map(len, large)) == [600, 700]
    assert [nodes.tolist() for nodes in small] == [[[603]], [[0, 1, 2], [1304, 1305, 1306]]]


def plain_mean(weights, ratings, count):
    positive = np.sort(weights[weights > 0])[::-1]
    if not len(positive):
        return 0.0
    near = weights >= positive[:count][-1]
    return weights[near] @ ratings[near] / weights[near].sum()


@pytest.mark.parametrize(("users", "ties"), [(1, False), (64, True), (65, False), (150, True), (150, False)])
def test_neighbour_means_equal_the_plain_formula(users, ties):
    rng, items, counts = np.random.default_rng(users), 9, [1, 3, 20, 1000]
    similarity = rng.integers(-3, 4, (70, users)) / 3 if ties else rng.standard_normal((70, users)) * 1e-30
    rated = rng.random((users, items)) < np.linspace(0, 1, items)
    values = rng.integers(-1, 2, rated.shape).astype(float)  # a stored 0 is a rating
    ratings = sp.csr_array((values[rated], np.nonzero(rated)), shape=rated.shape)
    expected = [
        [[plain_mean(row[rated[:, i]], values[rated[:, i], i], count) for i in range(items)] for row in similarity]
        for count in counts
    ]
    rows, columns = np.divmod(np.arange(70 * items), items)
    found = means_at(similarity, ratings.T.tocsr(), rows, columns, counts)
    np.testing.assert_allclose(found.reshape(len(counts), 70, items), expected, atol=1e-12)
    np.testing.assert_allclose([all_means(similarity, ratings, count) for count in counts], expected, atol=1e-12)


def test_singular_values_over_many_decades_are_all_found():
    rng, values = np.random.default_rng(0), np.logspace(0, -8, 30)
    left, right = (np.linalg.qr(rng.standard_normal((size, 30)))[0] for size in (30, 40))
    block = sp.csr_array(left * values @ right.T)
    found, _ = bipartite_eigenpairs(sp.block_array([[None, block], [block.T, None]], format="csr"), 30, 100)
    np.testing.assert_allclose(found[::2], values, rtol=1e-6)
