"""What ranking for utility gains in R_p and costs in plain recall."""

from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, metric_name
from bench.report.style import legend, look
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RECALL = "link_recall_at_20"
_OFFSETS = (5, 5), (6, -10), (-7, 3)  # each method's numbers stand on their own side of its points


def tradeoff_charts(results: Results) -> list[Chart]:
    """One chart if some method was run at several fixed powers of utility, else none."""
    chosen, methods = results["parameters"], results["methods"].set_index("method")
    if not {"r_population", _RECALL} <= set(results["metrics"]["metric"]):
        return []
    wrapped = chosen["method"].isin(methods.index[methods["variant"] == "Utility"])
    powers = (
        chosen[wrapped & (chosen["name"] == "power")]
        .astype({"value": float})
        .groupby("method")["value"]
        .agg(["min", "max"])
    )
    by_metric = results["metrics"].set_index("method").groupby("metric")
    points = by_metric.get_group("r_population").assign(
        recall=by_metric.get_group(_RECALL)["value"],
        power=powers["min"].where(powers["min"] == powers["max"]),
        family=methods["family"],
        base=methods["base"],
    )
    if points["power"].groupby(points["base"]).nunique().max() < 3:
        return []
    title = f"Rₚ against plain recall as the power of utility varies: {results.facts['data']['label']}"
    note = "Numbers are powers; 0 is the method as it stands. Bars are 95% bootstrap intervals of Rₚ."
    return [Chart("utility_tradeoff", title, partial(_draw, points), note, (5.6, 3.9))]


def _draw(points: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    offsets = cycle(_OFFSETS)
    for (family, base), rows in points.groupby(["family", "base"], sort=False):
        rows, style = rows.sort_values("power"), look(family, base, base=base)
        across, up = rows["recall"], rows["value"]
        axes.vlines(across, rows["ci_low"], rows["ci_high"], color=style["color"], alpha=0.3, linewidth=0.8)
        if len(rows) == 1:
            style.update(linestyle="none", markersize=8)
        axes.plot(across, up, **style)
        if rows["power"].notna().all():
            beside = {"xytext": next(offsets), "textcoords": "offset points", "ha": "center", "color": style["color"]}
            for power, x, y in zip(rows["power"], across, up, strict=True):
                axes.annotate(f"{power:g}", (x, y), **beside)
    axes.set(xlabel=f"{metric_name(_RECALL)}, which counts every link alike", ylabel="Rₚ, which rewards rare items")
    axes.set(xlim=(0, None), ylim=(0, None))
    legend(figure)
