"""The readers against the counts that their sources state, and the methods against an independent implementation."""

import numpy as np
import pytest

import bench
from bench.data.profile import profile
from bench.methods.absorbing import Absorbing
from bench.methods.amazon import Amazon
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.methods.spectral import Spectral


@pytest.mark.parametrize(
    ("name", "sizes", "likeness"),
    [
        ("youtube", (77_381, 27_290, 260_240, 2 * 391_179), 14),
        ("lastfm", (1892, 17_632, 92_834, 2 * 12_717), 1.9),
        ("filmtrust", (1508 + 134, 2071, 35_497 - 3, 1853), 1.2),
    ],
)
def test_social_networks(real_data, name, sizes, likeness):
    real_data(name)
    graph = bench.load(name)
    assert (graph.n_users, graph.n_items, graph.interactions.nnz, graph.social.nnz) == sizes
    assert profile(graph).likeness == pytest.approx(likeness, rel=0.15)


def test_nips_matches_section_5_2(real_data):
    real_data("nips")
    graph = bench.load("nips")
    assert (graph.n_users, graph.n_items, graph.interactions.nnz, graph.owners.min()) == (1740, 13_649, 933_295, 6)
    assert (graph.social.nnz, graph.social.sum(), np.sum(np.diff(graph.social.indptr) == 0)) == (13_998, 15_518, 277)
    assert {"null", "true", "inf"} <= set(graph.items)


def test_table_3_agrees_with_a_separate_dense_implementation(real_data):
    real_data("nips")
    reference = {  # R_p over six splits of 2,000 links; one split's standard deviation is about 0.001
        Popularity(): 0.0050,
        Amazon(): 0.0055,
        Cosine(neighbours=1): 0.0054,
        Cosine(neighbours=10): 0.0167,
        Cosine(neighbours=100): 0.0104,
        Cosine(neighbours=1000): 0.0060,
        Cosine(neighbours="all"): 0.0052,
        Absorbing(alpha=0.475, beta=10, hops=10): 0.0143,
        Spectral(rank=1000): 0.0051,
        Spectral(rank=1000, matrix="UtG"): 0.0061,
    }
    metrics = bench.compare(bench.load("nips"), reference, repeats=1, split=bench.Holdout(test=8000))["metrics"]
    assert metrics.query("metric == 'r_population'")["value"].tolist() == pytest.approx(
        list(reference.values()), rel=0.2
    )
