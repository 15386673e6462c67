"""One figure for a paper, from a finished run: a metric against something."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd

from bench.errors import BenchError
from bench.evaluation.from_ranks import Ranked
from bench.evaluation.metrics import ONE_OR_MORE, is_accuracy, parsed
from bench.evaluation.summary import doubling_groups, even_bins
from bench.report.fitting import total_seconds
from bench.report.folder import read_run
from bench.report.views.sweep import series_of
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context
from bench.studies.table import require_label

_CUTOFFS = 1, 2, 3, 5, 10, 15, 20, 30, 40, 50
_EVEN_BINS = 5  # the most bins whose names fit under a narrow figure
_GROUPED_BY = {"popularity": "owners", "history": "items", "friends": "friends"}


@schema
class Plot:
    source: str | Path | Results
    against: str = "cutoff"
    metric: str | None = None  # unset, the objective
    only: Annotated[tuple[str, ...], ONE_OR_MORE] = ()  # labels; unset, every method

    def run(self, context: Context) -> Results:
        run = self.source if isinstance(self.source, Results) else read_run(Path(self.source).expanduser())
        if run.kind not in ("ranking", "sweep") or "methods" not in run.tables:
            raise BenchError(f"source holds a run of the kind {run.kind}; name a comparison's folder, or a sweep's")
        labels = [require_label(label, list(run["methods"]["method"]), "only") for label in self.only]
        usual = run.facts["protocol"]["objective"] if run.kind == "ranking" else _first_objective(run)
        metric = self.metric or (usual if self.against != "cutoff" or parsed(usual)[1] else "recall")
        points = self._swept(run, metric) if run.kind == "sweep" else self._points(run, metric, usual)
        points = points[points["method"].isin(labels)] if labels else points
        if points.empty:
            raise BenchError(f"nothing here can be drawn against {self.against}; choose another, or other methods")
        shown = parsed(metric)[0] + "_at_K" if self.against == "cutoff" else metric
        validation = run.kind == "ranking" and metric == usual and self.against not in ("cutoff", "cost", *_GROUPED_BY)
        facts = {"data": run.facts["data"], "against": self.against, "metric": shown, "validation": validation}
        return Results("plot", {"points": points.reset_index(drop=True), "methods": run["methods"]}, facts)

    def _points(self, run: Results, metric: str, objective: str) -> pd.DataFrame:
        """`method, x, value`, with any interval, and a `name` for an x that only numbers a group."""
        if self.against == "cutoff":
            return _by_cutoff(run, parsed(metric)[0])
        if self.against in _GROUPED_BY:
            return _by_group(run, metric, self.against)
        if self.against == "cost":
            return _by_cost(run, metric)
        if self.against == "epoch":
            return _by_epoch(run, "validation" if metric == objective else metric)
        tuned = list(run["tuning"].columns[3:])
        if self.against not in tuned:
            known = ", ".join(["cutoff", *_GROUPED_BY, "cost", "epoch", *tuned])
            raise BenchError(f"against={self.against} is unknown here; choose from {known}")
        if metric != objective:
            raise BenchError(f"tuning measures only {objective}; for {metric}, sweep {self.against} with -m")
        best = run["tuning"].groupby(["method", self.against, "repeat"], sort=False)[objective].max()
        return best.groupby(level=[0, 1], sort=False).mean().rename_axis(["method", "x"]).reset_index(name="value")

    def _swept(self, sweep: Results, metric: str) -> pd.DataFrame:
        keys, rows = [key for key in sweep.facts["keys"] if key != "methods"], sweep["metrics"]
        named = [key for key in keys if self.against in (key, key.rpartition(".")[2])]
        if len(named) != 1:
            raise BenchError(f"this sweep varies {', '.join(keys)}; set against to one, or name one job's folder")
        if metric not in set(rows["metric"]):
            raise BenchError(f"the sweep did not measure {metric}; choose from {', '.join(rows['metric'].unique())}")
        rows = rows[rows["metric"] == metric].assign(x=rows[named[0]])
        if rows.duplicated(["method", "x"]).any():
            raise BenchError(f"this sweep varies more than {named[0]}; sweep that alone, or see its own sweep_plot")
        return rows.assign(method=series_of(rows, sweep.facts))[["method", "x", "value", "ci_low", "ci_high"]]


def _first_objective(sweep: Results) -> str:
    return str(next(iter(sweep.facts["objectives"].values()), sweep["metrics"]["metric"].iloc[0]))


def _by_cutoff(run: Results, kind: str) -> pd.DataFrame:
    if not is_accuracy(f"{kind}_at_1"):  # coverage and the like are known only where the run measured them
        rows = run["metrics"][run["metrics"]["metric"].str.startswith(f"{kind}_at_")]
        if rows.empty:
            raise BenchError(f"{kind} has no cut-off in this run; choose a metric such as recall or ndcg")
        return rows.assign(x=[parsed(name)[1] for name in rows["metric"]])[
            ["method", "x", "value", "ci_low", "ci_high"]
        ]
    ranked, cutoffs = Ranked([run]), sorted({*_CUTOFFS, *run.facts["protocol"]["cutoffs"]})
    found = ranked.estimates(*(ranked.totals(f"{kind}_at_{k}") for k in cutoffs))
    return pd.concat([rows.assign(x=k) for k, rows in zip(cutoffs, found, strict=True)])


def _by_group(run: Results, metric: str, against: str) -> pd.DataFrame:
    ranked, parts = Ranked([run]), []
    if _GROUPED_BY[against] not in ranked.links:
        raise BenchError(f"this run did not store what against={against} needs; run it again")
    sizes = ranked.links[_GROUPED_BY[against]].to_numpy()
    groups = doubling_groups(sizes)
    if against == "popularity" or groups.max() < 2:
        groups = even_bins(sizes, _EVEN_BINS)
    if not groups.any():
        raise BenchError(f"against={against} has nothing to show, as nearly all the test links are alike in that")
    for group in np.unique(groups):
        inside = groups == group
        name = "–".join(f"{size:,}" for size in sorted({sizes[inside].min(), sizes[inside].max()}))
        parts.append(ranked.estimates(ranked.totals(metric, inside))[0].assign(x=group, name=name))
    return pd.concat(parts)


def _by_cost(run: Results, metric: str) -> pd.DataFrame:
    if "costs" not in run.tables:
        raise BenchError("this run did not store its costs; run it again")
    rows = run["metrics"][run["metrics"]["metric"] == metric]
    if rows.empty:
        ranked = Ranked([run])
        (rows,) = ranked.estimates(ranked.totals(metric))
    return rows[["method", "value", "ci_low", "ci_high"]].assign(x=rows["method"].map(total_seconds(run)))


def _by_epoch(run: Results, column: str) -> pd.DataFrame:
    """The first split's curves, since each stops at an epoch of its own."""
    curves = run.tables.get("learning_curves", pd.DataFrame())
    if curves.empty:
        raise BenchError("no method of this run trains by epochs; choose another against=")
    if column not in curves:
        known = [run.facts["protocol"]["objective"], *curves.columns.drop(["repeat", "method", "epoch", "validation"])]
        raise BenchError(f"training did not record {column}; choose from {', '.join(known)}")
    first = curves[curves["repeat"] == 0].dropna(subset=column)
    return pd.DataFrame({"method": first["method"], "x": first["epoch"], "value": first[column]})
