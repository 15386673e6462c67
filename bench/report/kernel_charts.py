"""Kernels' curves against k. A kernel has one colour and marker, and its signed and unsigned twins differ in dashes."""

from typing import TYPE_CHECKING

import pandas as pd

from bench.report import style
from bench.report.items import metric_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TWINS = "unsigned", "blind"
_KERNELS = {
    "Reduction": "Plain reduction",
    "Exponential": "Exponential diffusion",
    "Resistance": "Resistance distance",
    "Stochastic": "Stochastic diffusion",
    "Heat": "Laplacian exponential (Heat)",
    "Regularised": "Regularised Laplacian",
}
_BASELINE_DASHES = {"Midpoint": ":", "Bias": "--", "Pearson": "-", "Always-friend": "-", "Mean": "-."}


def signed_kernels(rows: pd.DataFrame, figure: "Figure") -> None:
    """A panel for each metric, with every kernel that keeps the signs."""
    shown = rows[~rows["variant"].isin(TWINS)]
    metrics = shown.groupby("metric", sort=False)
    for axes, (metric, part) in zip(figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True):
        _draw(axes, part, bands=False)
        axes.set(xlabel="k", ylabel=metric_name(metric))
    style.legend(figure, 4)


def twins(rows: pd.DataFrame, figure: "Figure") -> None:
    """One metric, with a panel for each kernel and its twins. A shared scale would let the worst flatten all."""
    baselines, kernels = rows[rows["k"].isna()], rows[rows["k"].notna()]
    families = kernels.groupby("family", sort=False)
    columns = min(3, len(families))
    grid = figure.subplots(-(-len(families) // columns), columns, squeeze=False).ravel()
    for place, (axes, (name, part)) in enumerate(zip(grid, families, strict=False)):
        _draw(axes, pd.concat([baselines, part]), bands=True)
        axes.set(title=_KERNELS[str(name)], xlabel="k" if place + columns >= len(families) else "")
        axes.set_ylabel("" if place % columns else metric_name(rows["metric"].iloc[0]))
    for axes in grid[len(families) :]:
        axes.remove()
    style.legend(figure, 5)


def _draw(axes: "Axes", rows: pd.DataFrame, bands: bool) -> None:
    """Intervals are bands, or where there are too many for that, bars side by side."""
    for method, line in rows[rows["k"].isna()].groupby("method", sort=False):
        if method != "Mean" or line["metric"].iloc[0] == "ndcg_all_at_10":  # elsewhere it would flatten the rest
            dashes = _BASELINE_DASHES[str(method)]
            axes.axhline(line["value"].iloc[0], color=style.GREY, linestyle=dashes, linewidth=0.8, label=method)
    lines = rows[rows["k"].notna()].groupby(["family", "method", "variant"], sort=False)
    for place, (kind, line) in enumerate(lines):
        ks, look = line["k"].to_numpy(float), style.look(*kind)
        look["markersize"] = 3
        if bands:
            style.curve(axes, ks, line, look)
            continue
        style.dodged(axes, ks, line, look, ks * (rows["k"].max() ** (0.006 * (place - (len(lines) - 1) / 2)) - 1))
    ticks = list[float]()
    for k in sorted(rows["k"].dropna().unique(), reverse=True):  # as many as have room
        if not ticks or ticks[-1] / k > rows["k"].max() ** 0.12:
            ticks.append(float(k))
    style.log_axis(axes.xaxis, ticks)
