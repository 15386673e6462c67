"""Kernels' curves against k, and their accuracy against their cost. Rows have `is_full`, which marks full rank."""

from typing import TYPE_CHECKING, Any

import numpy as np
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
_AMONG_ALL = "ndcg_all_at_10", "ndcg_sum_at_10"
# A panel's title names its kernel, which leaves colour free to tell the twins apart.
_OF_A_TWIN: dict[str, dict[str, Any]] = {
    "signed": {"label": "Signed", "color": style.BLUE, "marker": "o"},
    "unsigned": {"label": "Unsigned", "color": style.VERMILION, "marker": "s", "linestyle": "--", "mfc": "white"},
    "blind": {"label": "Sign-blind", "color": style.GREEN, "marker": "^", "linestyle": ":"},
    "neighbours": {"label": "By neighbours", "color": style.BLACK, "marker": "D", "linestyle": "-.", "mfc": "white"},
}
_OF_A_KERNEL = {  # these curves cross too often for two blues, or for two dark dots
    "Exponential": (style.GREEN, "P"),
    "Resistance": (style.INDIGO, "^"),
    "Regularised": (style.SKY, "s"),
}


def signed_kernels(rows: pd.DataFrame, figure: Figure) -> None:
    """A panel for each metric, with every kernel that keeps the signs."""
    metrics = rows[~rows["variant"].isin(TWINS)].groupby("metric", sort=False)
    panels = figure.subplots(1, len(metrics), squeeze=False, sharey=bool(rows["metric"].isin(_AMONG_ALL).all()))[0]
    for axes, (metric, part) in zip(panels, metrics, strict=True):
        _draw(axes, part, rows, by_twin=False)
        axes.set(xlabel="k", ylabel=metric_name(metric))
    style.legend(figure, 4)


def twins(rows: pd.DataFrame, figure: Figure) -> None:
    """One metric, with a panel for each kernel and its twins."""
    baselines, kernels = rows[rows["k"].isna()], rows[rows["k"].notna()]
    families = kernels.groupby("family", sort=False)
    columns = min(3, len(families))
    grid = figure.subplots(-(-len(families) // columns), columns, squeeze=False, sharey=True).ravel()
    for place, (axes, (name, part)) in enumerate(zip(grid, families, strict=False)):
        _draw(axes, pd.concat([baselines, part]), rows, by_twin=True)
        axes.set(title=_KERNELS[str(name)], xlabel="k" if place + columns >= len(families) else "")
        axes.set_ylabel("" if place % columns else metric_name(rows["metric"].iloc[0]))
    for axes in grid[len(families) :]:
        axes.remove()
    style.legend(figure, 4)


def against_cost(rows: pd.DataFrame, figure: Figure) -> None:
    """A panel for each metric. A line joins a truncated kernel, which is hollow, to the same at full rank."""
    metrics = rows[~rows["variant"].isin(TWINS)].groupby("metric", sort=False)
    for axes, (metric, part) in zip(figure.subplots(1, len(metrics), squeeze=False)[0], metrics, strict=True):
        for line, look in _lines(axes, part, by_twin=False):
            seconds, cut = line["setup_seconds"] + line["test_seconds"], ~line["is_full"]
            style.dodged(axes, seconds, line, look | {"markersize": 5, "linewidth": 0.7}, 0)
            hollow = {"markersize": 5, "markerfacecolor": "white", "linestyle": "", "label": "_nolegend"}
            axes.plot(seconds[cut], line["value"][cut], **look | hollow)
        style.log_axis(axes.xaxis)
        axes.set(xlabel="CPU seconds to set up and predict", ylabel=metric_name(metric))
    style.legend(figure, 4)


def _lines(axes: Axes, rows: pd.DataFrame, by_twin: bool) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    """Draw the baselines, and give each kernel's rows with its look."""
    for method, line in rows[rows["k"].isna()].groupby("method", sort=False):
        if method != "Mean" or line["metric"].iloc[0] in _AMONG_ALL:  # on other metrics, Mean would squash the curves
            dashes, label = _BASELINE_DASHES[str(method)], "Random order" if method == "Mean" else method
            axes.axhline(line["value"].iloc[0], color=style.GREY, linestyle=dashes, linewidth=0.8, label=label)
    found = []
    for _, line in rows[rows["k"].notna()].groupby("method", sort=False):
        family, method, variant = line[["family", "method", "variant"]].iloc[0]
        look = style.look(family, method, variant)
        if family in _OF_A_KERNEL:
            colour, marker = _OF_A_KERNEL[family]
            look |= {"color": colour, "markerfacecolor": colour, "marker": marker}
        found.append((line, (_OF_A_TWIN[variant or "signed"] if by_twin else look) | {"markersize": 3}))
    return found


def _draw(axes: Axes, rows: pd.DataFrame, every_row: pd.DataFrame, by_twin: bool) -> None:
    """Intervals are bars side by side. Full rank stands a fixed step after the last k, and alone if it is far off."""
    finite = every_row["k"][~every_row["is_full"]].dropna().unique().astype(float)
    last = finite.max(initial=1)
    end = max(2 * last, last**1.2) if every_row["is_full"].any() else last
    lines = _lines(axes, rows, by_twin)
    for place, (line, look) in enumerate(lines):
        ks = np.where(line["is_full"], end, line["k"].to_numpy(float))
        shift = ks * (end ** (0.007 * (place - (len(lines) - 1) / 2)) - 1)
        is_apart = line["k"].to_numpy(float) > 4 * last
        style.dodged(axes, ks[~is_apart], line[~is_apart], look, shift[~is_apart])
        style.dodged(axes, ks[is_apart], line[is_apart], look | {"label": "_nolegend"}, shift[is_apart])
    ticks = {end: "∞"} if end > last else {}
    for k in sorted(finite):  # each k gets a tick if there is room for it
        if all(max(k / other, other / k) > end ** (0.165 if by_twin else 0.14) for other in ticks):
            ticks[k] = f"{k:.0f}"
    style.log_axis(axes.xaxis, ticks)
    axes.set_xticks(list(ticks), list(ticks.values()))
