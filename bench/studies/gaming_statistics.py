"""The generator's statistics, to set beside what Singh et al. say of their data."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from bench.data.gaming import FAMILY, Gaming
from bench.data.graph import Graph
from bench.data.profile import head, profile
from bench.evaluation.summary import POPULARITY_BINS, even_bins
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context


@schema
class GamingStatistics:
    dataset: Gaming

    def run(self, context: Context) -> Results:
        rows, curves = [], []
        for settings in dict.fromkeys([self.dataset, replace(self.dataset, sample=None)]):
            graph = settings.load()
            rows += [(graph.label, *pair) for pair in statistics(graph).items()]
            shares = {"items": head(graph, 1), "friends": np.bincount(np.diff(graph.social.indptr))[1:]}
            for name, counts in shares.items():
                curves += [(graph.label, name, x, count / graph.n_users) for x, count in enumerate(counts, 1) if count]
        tables = {
            "statistics": pd.DataFrame(rows, columns=["dataset", "statistic", "value"]),
            "shares": pd.DataFrame(curves, columns=["dataset", "curve", "x", "share"]),
        }
        return Results("gaming_statistics", tables, {"data": graph.describe()})


def statistics(graph: Graph) -> dict[str, float | None]:
    about, components = profile(graph), np.bincount(connected_components(graph.social, directed=False)[1])
    owners, links = head(graph, 1), graph.owned.tocoo()
    extensions = links.col % FAMILY > 0
    with_game = graph.owned[links.row[extensions], links.col[extensions] // FAMILY * FAMILY]
    bins = even_bins(-np.repeat(owners, owners), POPULARITY_BINS)[np.cumsum(owners) - 1]
    return {
        "users": graph.n_users,
        "items": np.count_nonzero(owners),
        "least_items": np.diff(graph.interactions.indptr).min(),
        "least_friends": np.diff(graph.social.indptr).min(),
        **{f"top_{name}_owned": head(graph, share).min() / graph.n_users for name, share in _HEADS.items()},
        **{f"top_{name}_links": head(graph, share).sum() / owners.sum() for name, share in _HEADS.items()},
        "first_seven_bins": np.count_nonzero(bins < 7),
        "last_bin": np.count_nonzero(bins == bins.max()),
        "with_game": with_game.mean(),
        "tiny_components": np.count_nonzero(components <= 5),
        "items_per_user": about.items_per_user,
        "friends_per_user": graph.social.nnz / graph.n_users,
        "likeness": about.likeness,
    }


_HEADS = {"1": 0.01, "7.5": 0.075}
