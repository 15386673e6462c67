"""A sweep's combined table, and its plot against the swept setting."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.items import Chart, Item, Table, cells, headline_metrics, items_of, metric_name
from bench.report.style import Looks, curve, dodged, legend, log_axis, look, looks
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12


def items(results: Results) -> list[Item]:
    facts = results.facts
    ended = [(job["number"], job["name"], job["error"] or "finished") for job in facts["jobs"]]
    jobs = Table("sweep_jobs", "Jobs", pd.DataFrame(ended, columns=["Folder", "Settings", "Outcome"]))
    if "metrics" not in results.tables:
        return [jobs]
    keys, rows = facts["keys"] or ["job"], _headline_rows(results)
    title = f"{facts['experiment']} across {' and '.join(keys)}" + (
        "" if "dataset" in keys else f": {facts['data']['label']}"
    )
    table = rows.assign(cell=cells(rows)).pivot(index=["job", "method"], columns="metric", values="cell")
    first = rows.drop_duplicates(["job", "method"]).set_index(["job", "method"], drop=False)
    shown = list(dict.fromkeys([*(key for key in keys if key != "methods"), "method"]))
    frame = (
        first[shown]
        .join(table[rows["metric"].unique()].rename(columns=metric_name))
        .rename(columns={"method": "Method"})
    )
    at_k = " Kernels are at the k chosen on validation data." if rows["k"].notna().any() else ""

    across = max(keys, key=lambda key: (key != "methods", key != "seed", _numbers(rows[key]) is not None))
    others = [key for key in keys if key not in (across, "methods")]
    lines = rows[rows["metric"] == rows["metric"].iloc[0]].assign(series=lambda rows: series_of(rows, facts))
    methods = results.tables.get("methods")
    styles = {} if methods is None else looks(methods.assign(method=series_of(methods, facts)))
    panels = (
        [
            (" ".join(f"{k}={v}" for k, v in zip(others, at, strict=True)), part)
            for at, part in lines.groupby(others, sort=False)
        ]
        if others
        else [("", lines)]
    )
    cut = f" Only the first {_MOST_PANELS} panels are drawn." if len(panels) > _MOST_PANELS else ""
    panels = panels[:_MOST_PANELS]
    size = (7.0, 1.3 + 2.5 * -(-len(panels) // 3))
    own = {name.removeprefix("table_"): rows for name, rows in results.tables.items() if name.startswith("table_")}
    for_a_paper = items_of(Results("table", own, facts["table"])) if own else []
    return [
        *for_a_paper,
        Table("sweep_table", title, frame.reset_index(drop=True), f"Brackets are 95% intervals.{at_k}", not own),
        Chart("sweep_plot", title, partial(_draw, panels, across, styles), f"With 95% intervals.{at_k}{cut}", size),
        jobs,
    ]


def _headline_rows(results: Results) -> pd.DataFrame:
    """The metrics that lead any job's own table; for a kernel, at its best k."""
    rows = results["metrics"]
    if "best_k" in results.tables:
        best = results["best_k"][["job", "method", "metric", "k"]]
        chosen = rows.merge(best, how="left", indicator=True)["_merge"] == "both"
        rows = rows[chosen.to_numpy() | rows["k"].isna()]
    rows = rows.drop_duplicates(["job", "method", "metric"], keep="last")
    objectives, shown = results.facts["objectives"], dict[str, int]()
    for job, names in rows.groupby("job")["metric"]:
        for name in headline_metrics(list(names.unique()), objectives.get(str(job)))[:2]:
            shown.setdefault(name, len(shown))
    rows = rows.assign(line=rows.groupby(["job", "method"], sort=False).ngroup(), place=rows["metric"].map(shown))
    return rows.dropna(subset="place").sort_values(["line", "place"])


def series_of(rows: pd.DataFrame, facts: dict) -> pd.Series:
    """A method whose label changes with the swept setting is still one line, named as in the config."""
    labels = Counter(facts["method_keys"].values())
    merged = {label: key.capitalize() for label, key in facts["method_keys"].items() if labels[key] > 1}
    return rows["method"].replace(merged)


def _numbers(values: pd.Series) -> pd.Series | None:
    numbers = pd.to_numeric(values.astype(str), errors="coerce")
    return numbers if numbers.notna().all() else None


def _draw(panels: list[tuple[str, pd.DataFrame]], across: str, styles: Looks, figure: Figure) -> None:
    grid = figure.subplots(-(-len(panels) // 3), min(3, len(panels)), sharey=True, squeeze=False).ravel()
    for axes, (title, rows) in zip(grid, panels, strict=False):
        numbers = None if across in ("seed", "job") else _numbers(rows[across])
        places, names = pd.factorize(rows[across])
        series = rows.assign(x=places if numbers is None else numbers).sort_values("x").groupby("series", sort=False)
        for place, (label, line) in enumerate(series):
            style = styles.get(str(label)) or look(str(label))
            if numbers is not None:
                curve(axes, line["x"], line, style)
                continue
            shift = 0.6 * ((place + 0.5) / len(series) - 0.5)  # unordered values get dots side by side
            dodged(axes, line["x"], line, style | {"linestyle": "none"}, shift)
        if numbers is None:
            slant = {"rotation": 30, "ha": "right"} if sum(len(str(name)) for name in names) > 90 / len(panels) else {}
            axes.set_xticks(range(len(names)), [str(name) for name in names], **slant)
            axes.set_xlim(-0.5, len(names) - 0.5)
        elif numbers.min() > 0 and numbers.max() >= 50 * numbers.min():
            log_axis(axes.xaxis, np.unique(numbers))
        metric = rows["metric"].iloc[0]
        axes.set(title=title, xlabel=across, ylabel=metric_name(metric))
    for axes in grid[len(panels) :]:
        axes.remove()
    legend(figure)
