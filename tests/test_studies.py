"""The small studies, run through to their tables and pictures."""

import numpy as np
import pytest

from bench import Evaluation, Tuned
from bench.data.gaming import Gaming
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.methods.spectral import Spectral
from bench.report.items import items_of
from bench.report.provenance import provenance
from bench.report.render import files
from bench.studies.chain import ChainExample
from bench.studies.context import Context
from bench.studies.explained import Explained
from bench.studies.gaming_statistics import GamingStatistics
from bench.studies.memory import Memory
from bench.studies.ranking import Ranking, Reading
from bench.studies.speed import Speed, ranking_races, whole_runs
from bench.studies.speed.race import Peer, Race
from bench.studies.walk_scaling import MonteCarloError, WalkScaling
from bench.testing import awkward_graph


def shown(study):
    results = study.run(Context())
    results.facts |= provenance()
    assert all(content for item in items_of(results) for content in files(item).values())
    return results


def test_figure_1_is_a_chain():
    arcs = shown(ChainExample(owns=[("a", "x"), ("b", "x"), ("b", "y")], friends=[("a", "b")], alpha=0.6))["arcs"]
    assert arcs["chance"].tolist() == pytest.approx([0.6, 0.6, 0.4, 0.2, 0.2])


def test_gaming_statistics_cover_both_sets():
    statistics = shown(GamingStatistics(dataset=Gaming(users=3000, sample=500)))["statistics"]
    assert statistics.query("statistic == 'users'")["value"].tolist() == pytest.approx([500, 3000], abs=5)


def test_simulation_error_falls_and_scaling_covers_every_size():
    errors = shown(MonteCarloError(dataset=awkward_graph(), walks=[100, 10_000]))["errors"]["error"]
    assert errors[0] / errors[1] == pytest.approx(10, rel=0.15)
    assert shown(WalkScaling(sizes=[500, 1000]))["costs"].groupby("users").size().to_dict() == {500: 4, 1000: 4}


@pytest.mark.parametrize("job", [ranking_races.top_10, ranking_races.tuning])
def test_the_scipy_peers_agree_with_us_and_the_check_can_fail(job):
    race = job(Gaming(users=600).load())
    ours, theirs = race.ours(), race.peers[0].job()
    assert race.peers[0].agrees(ours, theirs)
    assert not race.peers[0].agrees(ours, 1.01 * np.array(theirs))


def test_a_peer_that_is_killed_is_named_and_the_others_are_timed():
    killed = Peer("killed", lambda: whole_runs._python("-c", "import os; os.kill(os.getpid(), 9)"), np.equal)
    race, left_out = Race("Counting", lambda: 1, [killed, Peer("sound", lambda: 1, np.equal)]), {}
    assert [row["peer"] for row in Speed(inputs={}, races={})._time(race, left_out)] == ["sound"]
    assert [(name[:6], why[:22]) for name, why in left_out.items()] == [("killed", "its process was killed")]


def test_a_second_reading_equals_a_run_of_its_own():
    graph, methods = awkward_graph(0, 200, 70), [Tuned(Absorbing()), Tuned(Cosine(neighbours=2))]
    both = Ranking(dataset=graph, methods=methods, repeats=2, second_reading=Reading(ties="index")).run(Context())
    for run, evaluation in ((both, Evaluation()), (both.second, Evaluation(utility="links", ties="index"))):
        alone = Ranking(dataset=graph, methods=methods, repeats=2, evaluation=evaluation).run(Context())
        assert all(run[name].equals(alone[name]) for name in ("metrics", "differences", "parameters", "ranks"))
    assert not both["ranks"].equals(both["second_ranks"])


def test_table_3s_explanation_has_each_split_and_each_kind_of_neighbour():
    methods = [Tuned(method) for method in (Popularity(), Cosine(neighbours=1), Spectral(rank=5))]
    results = shown(Explained(dataset=awkward_graph(0, 200, 70), methods=methods, repeats=1, sizes=[1, 199]))
    pooled = results["second_metrics"].query("metric == 'r_population'").set_index("method")["value"]
    assert results["single_splits"]["value"].tolist() == pytest.approx(pooled.tolist())
    assert pooled["Random-199, by counts"] == pytest.approx(pooled["Cosine-199, by counts"])  # both are everyone
    assert pooled["Random-1"] != pooled["Cosine-1"]


def test_the_memory_benchmark_pairs_an_estimate_with_a_measurement():
    (row,) = shown(Memory(jobs=["EASE, few items"], scale=0.5))["memory"].itertuples()
    assert (row.estimate_mb, row.used_mb > 8 * 1500**2 / 1e6) == (12 * 1500**2 / 1e6, True)
