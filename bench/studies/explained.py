"""The evidence on what Singh et al. computed for Table 3."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from bench.errors import BenchError
from bench.evaluation.metrics import HeldOut
from bench.evaluation.parameters import Tuned
from bench.methods.cosine import Cosine
from bench.methods.random_neighbours import RandomNeighbours
from bench.methods.spectral import Spectral
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context
from bench.studies.ranking import Ranking, Reading

_CORRELATED_USERS = 200


@schema
class Explained(Ranking):
    """Table 3's methods on many splits of the paper's size, beside real and random neighbours of each number."""

    second_reading: Reading = Reading(ties="index")
    sizes: list[PositiveInt] = Field(default_factory=lambda: [1, 10, 100, 1000])

    def run(self, context: Context) -> Results:
        graph, entries, rows = self.dataset.load(), {entry.label: entry for entry in self.methods}, []
        for counts, real, size in itertools.product((False, True), (True, False), self.sizes):
            method = (Cosine if real else RandomNeighbours)(neighbours=size, counts=counts)
            label = method.label + ", by counts" * counts
            entries.setdefault(label, Tuned(method, label=label))
            rows.append({"method": label, "neighbours": size, "real": real, "counts": counts})
        results = Ranking.run(replace(self, dataset=graph, methods=list(entries.values())), context)
        if not results.second:
            raise BenchError("this study sets the two utilities side by side; leave evaluation.utility as it is")
        tables = {name: results[name] for name in ("metrics", "second_metrics", "methods")}
        tables |= {"neighbours": pd.DataFrame(rows), "single_splits": self._single_splits(results)}
        rank = next((entry.method.rank for entry in self.methods if isinstance(entry.method, Spectral)), None)
        users = np.unique(np.linspace(0, graph.n_users - 1, _CORRELATED_USERS, dtype=int))
        scores = pd.DataFrame(Spectral(rank=rank or 1000).fit(graph).score(users).T).rank()
        likeness = float(scores.corrwith(pd.Series(graph.owners).rank()).mean())
        return Results("explained", tables, results.facts | {"spectral_like_popularity": likeness})

    def _single_splits(self, results: Results) -> pd.DataFrame:
        """R_p over links, for each split alone."""
        rows = []
        for (method, repeat), links in results["second_ranks"].groupby(["method", "repeat"], sort=False):
            utility = -np.log(links["owners"].to_numpy() / results.facts["data"]["links"])
            held = HeldOut(pd.factorize(links["user"])[0], utility, self.evaluation.half_life)
            rows.append(
                (method, repeat, held.value("r_population", links["above"].to_numpy(), links["tied"].to_numpy()))
            )
        return pd.DataFrame(rows, columns=["method", "repeat", "value"])
