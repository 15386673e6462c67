"""The metrics, against worked examples, every order of a tie, and trec_eval."""

import itertools

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st
from test_evaluation import GRAPH, Fixed

import bench
from bench.evaluation.metrics import ACCURACY, R_SCORES, HeldOut

NAMES = [*R_SCORES, *(f"{kind}_at_{k}" for kind in ACCURACY for k in (1, 3, 10, 20))]


def values(above, tied, utility, lists):
    held = HeldOut(np.array(lists), np.array(utility, float), 5)
    return {name: held.value(name, np.array(above), np.array(tied)) for name in NAMES}


def test_a_worked_example():
    # One user has links at positions 1 and 5, of utility 1 and 3. Another has one of utility 2, at 9 to 12.
    found = values(above=[0, 4, 8], tied=[0, 0, 3], utility=[1, 3, 2], lists=[0, 0, 1])
    tied = (2**-2 + 2**-2.25 + 2**-2.5 + 2**-2.75) / 4
    assert found["r_population"] == pytest.approx((1 + 3 / 2 + 2 * tied) / 6)
    assert found["r_user"] == pytest.approx(((1 + 3 / 2) / (3 + 2**-0.25) + tied) / 2)
    assert (found["link_recall_at_10"], found["recall_at_10"]) == pytest.approx((2.5 / 3, 0.75))
    first, second = (1 + 1 / np.log2(6)) / (1 + 1 / np.log2(3)), (1 / np.log2(10) + 1 / np.log2(11)) / 4
    assert found["ndcg_at_10"] == pytest.approx((first + second) / 2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=6).filter(lambda x: any(b for _, b in x))
)
def test_ties_give_the_mean_over_every_order(candidates):
    scores, links = (np.array(part) for part in zip(*candidates, strict=True))
    own, rest = scores[links, None], (np.arange(1, links.sum() + 1), [0] * links.sum())
    orders = (
        order for order in itertools.permutations(range(len(scores))) if (np.diff(scores[list(order)]) <= 0).all()
    )
    positions = {tuple(np.argsort(order)[links]) for order in orders}
    expected = pd.DataFrame([values(each, 0 * own[:, 0], *rest) for each in positions]).mean().to_dict()
    assert values((scores > own).sum(axis=1), (scores == own).sum(axis=1) - 1, *rest) == pytest.approx(expected)


def test_a_perfect_list_scores_one_and_a_useless_user_is_left_out():
    assert values(range(15), [0] * 15, range(15, 0, -1), [0] * 15)["ndcg_at_10"] == pytest.approx(1)
    assert values([0, 1, 50], [0, 0, 0], [2, 1, 0], [0, 0, 1])["r_user"] == pytest.approx(1)


@pytest.mark.parametrize("k", [1, 5, 30, 100])
def test_a_whole_comparison_agrees_with_trec_eval_and_with_plain_counts(k):
    scores = np.random.default_rng(k).random(GRAPH.owned.shape) * (GRAPH.owners + 20)
    settings = {"split": bench.Holdout(test=0.3), "evaluation": bench.Evaluation(cutoffs=[k])}
    results = bench.compare(GRAPH, [Fixed(scores)], repeats=1, protocol="standard", **settings)
    ours = results["metrics"].set_index("metric")["value"]

    truth = {user: dict.fromkeys(rows["item"], 1) for user, rows in results["ranks"].groupby("user")}
    owned, table = (pd.DataFrame(each, GRAPH.users, GRAPH.items) for each in (GRAPH.owned.toarray(), scores))
    for user, items in truth.items():
        owned.loc[user, list(items)] = 0
    lists = {user: table.loc[user][owned.loc[user] == 0].nlargest(k).to_dict() for user in truth}
    names = {"recall": f"recall_{k}", "ndcg": f"ndcg_cut_{k}", "precision": f"P_{k}", "hit": f"success_{k}"}
    names |= {"map": f"map_cut_{k}", "mrr": "recip_rank"}
    theirs = pd.DataFrame(pytrec_eval.RelevanceEvaluator(truth, set(names.values())).evaluate(lists)).mean(axis=1)
    assert [ours[f"{name}_at_{k}"] for name in names] == pytest.approx(theirs[list(names.values())].tolist())

    shown = pd.Series([item for each in lists.values() for item in each]).value_counts().reindex(GRAPH.items).fillna(0)
    gaps, bits = np.abs(np.subtract.outer(*[shown.to_numpy()] * 2)), -np.log2(owned.sum().clip(1) / GRAPH.n_users)
    plain = (
        (shown > 0).mean(),
        gaps.mean() / (2 * shown.mean()),
        np.mean([bits[list(each)].mean() for each in lists.values()]),
    )
    assert [ours[f"{name}_at_{k}"] for name in ("coverage", "gini", "novelty")] == pytest.approx(plain)
