"""GF-CF, BSPM and ChebyCF against their formulas, written out densely."""

from dataclasses import replace

import dense
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.linalg import matrix_power
from numpy.testing import assert_allclose

import bench
from bench.errors import Infeasible
from bench.methods.filters.bspm import Bspm
from bench.methods.filters.cheby_cf import ChebyCf
from bench.methods.filters.gf_cf import GfCf
from bench.numerics import gram
from bench.numerics.gram_series import is_small_gram
from bench.testing import awkward_graph

quick = settings(max_examples=12, deadline=None, derandomize=True)
graphs = st.builds(
    lambda seed, shape: awkward_graph(seed, *shape), st.integers(0, 999), st.sampled_from([(60, 25), (25, 60)])
)
friendly = st.sampled_from([{}, {"friends": True, "social_weight": 0.4}])


class Dense:
    def __init__(self, graph, friends=False, social_weight=0):
        self.R, self.items = dense.ownership(graph), graph.n_items
        if friends:
            links = graph.social.toarray() > 0
            self.R = np.hstack([self.R, social_weight * (links + np.diag(links.any(axis=0)))])
        normalised = self.D(-0.5, axis=1) @ self.R @ self.D(-0.5)
        self.P, self.V = normalised.T @ normalised, np.linalg.svd(normalised)[2].T
        self.I = np.eye(len(self.P))

    def D(self, power, axis=0):
        degrees = self.R.sum(axis=axis)
        return np.diag(np.where(degrees > 0, degrees, 1) ** power * (degrees > 0))

    def low(self, rank, power=0.5):
        return self.D(-power) @ self.V[:, :rank] @ self.V[:, :rank].T @ self.D(power)

    def check(self, method, graph, item_weights, atol=1e-9):
        found = method.fit(graph.afresh()).score(np.arange(graph.n_users))
        assert_allclose(found, (self.R @ item_weights)[:, : self.items], atol=atol)


@quick
@given(graphs, friendly)
def test_gf_cf(graph, friends):
    d = Dense(graph, **friends)
    d.check(GfCf(rank=6, ideal=0.3, **friends), graph, d.P + 0.3 * d.low(6))


@quick
@given(graphs, friendly)
def test_bspm_in_both_published_forms(graph, friends):
    d = Dense(graph, **friends)
    series = sum(matrix_power(-2.5 * d.P, k) / factorial for k, factorial in enumerate([1, 1, 2, 6, 24]))
    runge_kutta = Bspm(solver="rk4", time=2.5, residual=False, rank=6, ideal=0.2, **friends)
    d.check(runge_kutta, graph, (d.P + 0.2 * d.low(6)) @ series)
    euler = replace(runge_kutta, solver="euler", time=1.2, residual=True)
    d.check(euler, graph, (d.P + (d.P + 0.2 * d.low(6)) @ (d.I - 1.2 * d.P)) / 2)


def cheby_cf(d, order, flatness, power):
    j = np.arange(order + 1)
    x = np.cos((order - j) * np.pi / order).round(3)
    y = np.where(x < 0, 0.5 + np.abs(x) ** flatness / 2, 0.5 - np.abs(x) ** flatness / 2).round(3)
    c = 2 / (order + 1) * np.cos(np.outer(j, (order - j + 0.5) * np.pi / (order + 1))) @ y
    terms = [d.I, d.I - 2 * d.P]
    while len(terms) <= order:
        terms.append(2 * terms[1] @ terms[-1] - terms[-2])
    return d.D(-power) @ (np.tensordot(c, terms, 1) - c[0] * d.I / 2) @ d.D(power) + 0.2 * d.low(6, power)


@quick
@given(graphs, friendly, st.sampled_from([1, 3, 8]), st.sampled_from([1.5, 4]), st.sampled_from([0, 0.4]))
def test_cheby_cf(graph, friends, order, flatness, power):
    d, method = (
        Dense(graph, **friends),
        ChebyCf(order=order, power=power, flatness=flatness, rank=6, ideal=0.2, **friends),
    )
    d.check(method, graph, cheby_cf(d, order, flatness, power))


def test_single_precision_holds(monkeypatch):
    monkeypatch.setattr(gram, "_MOST_IN_DOUBLES", 0)
    d, method = Dense(graph := awkward_graph()), ChebyCf(power=0.4, flatness=1.5, rank=6, ideal=0.2)
    assert method.fit(graph).basis.low_items.dtype == np.float32
    d.check(method, graph, cheby_cf(d, 8, 1.5, 0.4), atol=5e-6)


def test_a_rank_that_would_split_a_repeated_value_is_lowered():
    graph = bench.make_graph(np.kron(np.eye(4), [[1, 1, 0], [0, 1, 1]]))  # each component has the eigenvalue 1
    d = Dense(graph)
    d.check(GfCf(rank=3, ideal=1), graph, d.P)


def test_friends_are_needed_only_if_asked_for():
    with pytest.raises(Infeasible, match="needs social links"):
        GfCf(rank=1, ideal=0, friends=True).fit(bench.make_graph(np.eye(3)))


def test_many_users_of_few_items_go_through_the_gram_matrix_itself():
    d = Dense(graph := awkward_graph(0, 300, 12))
    assert is_small_gram(graph.n_items, graph.owned.nnz)
    d.check(ChebyCf(power=0.4, flatness=1.5, rank=6, ideal=0.2), graph, cheby_cf(d, 8, 1.5, 0.4))
