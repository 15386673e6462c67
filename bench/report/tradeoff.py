"""What ranking for utility gains in R_p and costs in plain recall."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import METRIC_NAMES, Chart
from bench.report.style import legend, look
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RECALL = "recall_at_20"


def tradeoff_charts(results: Results) -> list[Chart]:
    """One chart if some method was run at several fixed powers of utility, else none."""
    chosen = results["parameters"]
    powers = chosen[chosen["name"] == "power"].astype({"value": float}).groupby("method")["value"].agg(["min", "max"])
    points = results["metrics"].pivot(index="method", columns="metric", values=["value", "ci_low", "ci_high"])
    points = points.loc[results["metrics"]["method"].unique()]
    points["power"] = powers["min"].where(powers["min"] == powers["max"])
    points["family"] = [str(label).partition(" + ")[0] for label in points.index]
    if points["power"].groupby(points["family"]).nunique().max() < 3:
        return []
    title = f"Rₚ against plain recall as the power of utility varies: {results.facts['data']['label']}"
    note = "Numbers are powers; 0 is the method as it stands. Bars are 95% bootstrap intervals of Rₚ."
    return [Chart("utility_tradeoff", title, partial(_draw, points), note, (5.6, 3.9))]


def _draw(points: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.subplots()
    for family, rows in points.groupby("family", sort=False):
        rows, style = rows.sort_values("power"), look(str(family))
        across, up = rows["value", _RECALL], rows["value", "r_population"]
        low, high = rows["ci_low", "r_population"], rows["ci_high", "r_population"]
        axes.vlines(across, low, high, color=style["color"], alpha=0.3, linewidth=0.8)
        axes.plot(across, up, **style | ({"linestyle": "none", "markersize": 8} if len(rows) == 1 else {}))
        for power, *place in zip(rows["power"], across, up, strict=True):
            if pd.notna(power):
                axes.annotate(f"{power:g}", place, (3, 3), textcoords="offset points", color=style["color"])
    axes.set(xlabel=f"{METRIC_NAMES[_RECALL]}, which counts every link alike", ylabel="Rₚ, which rewards rare items")
    axes.set_ylim(bottom=0)
    legend(figure)
