from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bench
from bench import BenchError, Filter
from bench.methods.absorbing import Absorbing
from bench.methods.popularity import Popularity
from bench.studies.context import Context
from bench.studies.recommend import Recommend
from bench.testing import awkward_graph, renumbered

GRAPH = awkward_graph(0, 200, 70)
quick = settings(max_examples=20, deadline=None, derandomize=True)


def frame(graph, social=False):
    matrix, columns = (graph.social, graph.users) if social else (graph.interactions, graph.items)
    return pd.DataFrame(matrix.toarray(), graph.users, columns).sort_index().sort_index(axis=1)


@quick
@given(st.integers(0, 999), st.integers(1, 7))
def test_the_core_is_what_repeated_pruning_leaves(seed, least):
    graph = awkward_graph(seed)
    graph = replace(graph, times=graph.interactions.data * 10)
    left = frame(graph)
    for _ in range(100):
        left = left.loc[(left > 0).sum(axis=1) >= least, (left > 0).sum() >= least]
    core = Filter(core=least).apply(graph)
    assert frame(core).equals(left)
    assert frame(core, social=True).equals(frame(graph, social=True).loc[left.index, left.index])
    assert np.array_equal(core.times, core.interactions.data * 10)


def test_a_rating_of_zero_counts_towards_the_core():
    graph = bench.make_graph(pd.DataFrame({"user": list("aabb"), "item": list("xyxy"), "rating": [0, 1, 1, 1]}))
    assert Filter(core=2).apply(graph).interactions.nnz == 4


def test_the_profile_says_what_each_filter_removed():
    results = bench.compare(GRAPH, [Popularity()], repeats=1, filter=Filter(min_rating=3, core=8, friends="none"))
    low, kept = np.sum(GRAPH.interactions.data < 3), results.facts["data"]
    text, rest = results.facts["profile"]["text"], GRAPH.owned.nnz - low - kept["links"]
    assert f"filter.min_rating=3 removed {low:,} links to items, 0 users, 1 items" in text
    assert f"filter.core=8 removed {rest:,} links to items, {200 - kept['users']} users" in text
    assert ("filter.friends=none removed" in text, kept["social_links"]) == (True, 0)
    with pytest.raises(BenchError, match=r"filter.min_rating=9 leaves none"):
        Filter(min_rating=9).apply(GRAPH)


@quick
@given(st.integers(0, 999), st.booleans())
def test_shuffling_keeps_every_degree_and_moves_most_links(seed, mutual):
    graph = replace(GRAPH, social=GRAPH.social.maximum(GRAPH.social.T)) if mutual else GRAPH
    before, after = (
        frame(each, social=True).to_numpy() for each in (graph, Filter(friends="shuffled").apply(graph, seed))
    )
    for axis in (0, 1):
        assert np.array_equal(np.count_nonzero(before, axis), np.count_nonzero(after, axis))
    assert np.array_equal(np.sort(before, None), np.sort(after, None))
    assert (after.trace(), np.array_equal(after, after.T)) == (0, mutual)
    assert np.count_nonzero(before * after) < 0.08 * np.count_nonzero(before)
    assert np.array_equal(frame(Filter(friends="shuffled").apply(renumbered(graph)[0], seed), social=True), after)


def test_real_and_shuffled_friends_meet_the_same_test_links():
    real, shuffled = (bench.compare(GRAPH, [Absorbing()], filter=Filter(friends=how)) for how in ("keep", "shuffled"))
    assert real["split"].equals(shuffled["split"])
    assert not real["ranks"].equals(shuffled["ranks"])


def test_a_rating_that_was_filtered_out_is_not_recommended_back():
    study = Recommend(dataset=GRAPH, methods=[bench.Tuned(Popularity())], filter=Filter(min_rating=4), n=70)
    lists = study.run(Context())["recommendations"]
    assert len(lists) == 200 * 69 - GRAPH.owned.nnz
    assert not GRAPH.owned[GRAPH.users.get_indexer(lists["user"]), GRAPH.items.get_indexer(lists["item"])].any()
