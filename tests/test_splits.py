import numpy as np
import pandas as pd
import pytest

import bench
from bench import BenchError, Holdout
from bench.methods.popularity import Popularity
from bench.testing import awkward_graph, renumbered

GRAPH = awkward_graph()
LINKS = pd.DataFrame({"user": list("aaaabbbcc"), "item": list("wxyzwxywx"), "time": [1, 2, 3, 9, 4, 5, 8, 6, 7]})


def held(holdout, graph, seed=0):
    return set(holdout.splits(graph, seed, 1)[0].table().itertuples(index=False, name=None))


@pytest.mark.parametrize("kind", ["random", "leave_one_out"])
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
        Holdout(kind="given", test_links=LINKS[:2], validation_links=LINKS[1:3]).splits(bench.make_graph(LINKS), 0, 1)
