from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bench
from bench import BenchError, Holdout
from bench.methods.popularity import Popularity
from bench.studies.context import Context
from bench.studies.kernels_ratings import KernelsRatings
from bench.testing import awkward_graph, renumbered

GRAPH = awkward_graph()
LINKS = pd.DataFrame({"user": list("aaaabbbcc"), "item": list("wxyzwxywx"), "time": [1, 2, 3, 9, 4, 5, 8, 6, 7]})


def held(holdout, graph, seed=0):
    return set(holdout.splits(holdout.marked(graph), seed, 1)[0].table().itertuples(index=False, name=None))


@pytest.mark.parametrize("kind", ["random", "leave_one_out", "per_user", "cold_users"])
def test_a_draw_follows_ids_and_the_seed_only(kind):
    assert held(Holdout(kind=kind), GRAPH) == held(Holdout(kind=kind), renumbered(GRAPH)[0])
    assert held(Holdout(kind=kind), GRAPH) != held(Holdout(kind=kind), GRAPH, seed=1)


def test_sizes_adapt_and_the_social_graph_stays_in_step():
    split = Holdout().splits(GRAPH, 0, 1)[0]
    assert len(split.test) == len(split.validation) == GRAPH.owned.nnz // 10
    assert split.train.users.equals(GRAPH.users)
    assert (split.train.social != GRAPH.social).nnz == 0
    with pytest.raises(BenchError, match="cannot hold out"):
        Holdout(test=10**6).splits(GRAPH, 0, 1)


def test_links_are_drawn_uniformly():
    counts = np.bincount(np.concatenate([split.test for split in Holdout().splits(GRAPH, 0, 400)]))
    assert counts.var() == pytest.approx(400 * 0.1 * 0.9, rel=0.2)


def test_leave_one_out_leaves_every_user_a_link():
    parts = Holdout(kind="leave_one_out").splits(bench.make_graph(LINKS), 0, 1)[0].table().groupby("part")["user"]
    assert parts.agg("".join).to_dict() == {"test": "abc", "validation": "ab"}


def test_by_time_takes_the_latest():
    holdout = Holdout(kind="time", test=2, validation=1)
    assert held(holdout, bench.make_graph(LINKS)) == {("a", "z", "test"), ("b", "y", "test"), ("c", "x", "validation")}
    with pytest.raises(BenchError, match="needs times"):
        holdout.splits(GRAPH, 0, 1)


@pytest.mark.parametrize("listed_too", [False, True])
def test_given_links_are_held_out_whether_or_not_the_data_has_them(tmp_path, listed_too):
    LINKS.iloc[[3, 6]].to_csv(tmp_path / "test.csv", index=False)
    graph = bench.make_graph(LINKS if listed_too else LINKS.drop([3, 6]))
    results = bench.compare(graph, [Popularity()], split=Holdout(kind="given", test_links=tmp_path / "test.csv"))
    assert results["ranks"][["user", "item", "owners"]].to_numpy().tolist() == [["a", "z", 1], ["b", "y", 2]]


def test_given_links_may_not_be_in_both_parts():
    with pytest.raises(BenchError, match="both validation and test"):
        Holdout(kind="given", test_links=LINKS[:2], validation_links=LINKS[1:3]).marked(bench.make_graph(LINKS))


def test_given_links_keep_their_times():
    graph = Holdout(kind="given", test_links=LINKS.iloc[[3, 6]]).marked(bench.make_graph(LINKS.drop([3, 6])))
    assert graph.times.tolist() == LINKS["time"].tolist()


def test_per_user_takes_shares_of_each_users_links_and_leaves_one():
    sizes = np.array([0, 1, 2, 3, 10, 25, 50])
    graph = bench.make_graph(np.arange(50) < sizes[:, None])

    def counts(**sizes):
        table = Holdout(kind="per_user", **sizes).splits(graph, 0, 1)[0].table()
        assert not table.duplicated(["user", "item"]).any()
        return [np.bincount(rows["user"], minlength=7).tolist() for _, rows in table.groupby("part")]

    assert counts(test=0.2, validation=0.1) == [[0, 0, 1, 1, 2, 5, 10], [0, 0, 0, 1, 1, 3, 5]]
    assert counts(test=2, validation=1) == [[0, 0, 1, 2, 2, 2, 2], [0, 0, 0, 0, 1, 1, 1]]
    drawn = [split.links(split.test) for split in Holdout(kind="per_user", test=0.2).splits(graph, 0, 500)]
    assert np.bincount(np.concatenate([each.items[each.users == 6] for each in drawn])) == pytest.approx(100, abs=35)


def test_cold_users_lose_every_link_and_keep_their_friends():
    split = Holdout(kind="cold_users", test=0.2, validation=5).splits(GRAPH, 0, 1)[0]
    test, validation = (set(split.links(part).users) for part in (split.test, split.validation))
    assert (len(test), len(validation), test & validation) == (12, 5, set())
    assert not split.train.owned[sorted(test | validation)].nnz
    assert (split.train.social != GRAPH.social).nnz == 0


@pytest.mark.parametrize("sizes", [{"test": 0.7, "validation": 0.3}, {"test": 1.5}, {"test": 0}])
def test_sizes_that_make_no_sense_are_refused(sizes):
    with pytest.raises(ValueError, match=r"test|shares"):
        Holdout(**sizes)


def test_the_standard_protocol_uses_a_published_split():
    parts = np.where(np.arange(GRAPH.owned.nnz) % 5 == 0, 2, 0)
    graph = replace(GRAPH, parts=parts)
    results = bench.compare(graph, [Popularity()], protocol="standard")
    users, items = (ends[parts == 2] for ends in GRAPH.owned.nonzero())
    assert (
        results["ranks"][["user", "item"]].to_numpy().tolist() == np.c_[GRAPH.users[users], GRAPH.items[items]].tolist()
    )
    assert results.facts["split"]["validation"] == round(0.1 * np.sum(parts == 0))
    with pytest.raises(BenchError, match="are fixed"):
        bench.compare(graph, [Popularity()], protocol="standard", split=Holdout(test=0.2))
    with pytest.raises(BenchError, match="no published split"):
        bench.compare(GRAPH, [Popularity()], split=Holdout(kind="published"))


def test_ratings_are_not_predicted_for_given_links_that_have_none():
    graph, split = bench.make_graph(LINKS[:8].assign(rating=range(8))), Holdout(kind="given", test_links=LINKS[8:])
    with pytest.raises(BenchError, match="no ratings to predict"):
        KernelsRatings(dataset=graph, split=split).run(Context())
