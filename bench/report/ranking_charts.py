"""The charts of a comparison."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bench.report.items import metric_name
from bench.report.style import VERMILION, Looks, dodged, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 3


def recall_by_popularity(bins: pd.DataFrame, looks: Looks, figure: Figure) -> None:
    bins = bins[bins["top"].isin(bins["top"].unique()[:_MOST_PANELS])]
    panels = figure.subplots(1, bins["top"].nunique(), sharey=True, squeeze=False)[0]
    for axes, (top, rows) in zip(panels, bins.groupby("top"), strict=True):
        recall_panel(axes, rows, looks, bins["ci_high"].max())
        axes.set_title(f"Top {top}")
        axes.label_outer()
    legend(figure)


def recall_panel(axes: Axes, bins: pd.DataFrame, looks: Looks, highest: float) -> None:
    """On a square-root scale, so that the rare bins, which the paper cares most about, can be told apart."""
    _curves(axes, bins, looks, first=1, y="recall")
    axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.sqrt(np.abs(y)), lambda y: y * np.abs(y)))
    ticks = (
        [0, 0.01, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1] if highest > 0.3 else [0, 0.002, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3]
    )
    axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set(xticks=bins["bin"].unique(), ylim=(-0.0003 * highest, 1.06 * highest))
    axes.set(xlabel="Popularity bin (1 holds the most popular items)", ylabel="Recall (square-root scale)")


def by_user(groups: pd.DataFrame, looks: Looks, figure: Figure) -> None:
    panels = figure.subplots(1, groups["by"].nunique(), sharey=True, squeeze=False)[0]
    for axes, (by, panel) in zip(panels, groups.groupby("by", sort=False), strict=True):
        _curves(axes, panel, looks, first=0)
        name_groups(axes, panel, **({} if panel["least"].nunique() < 6 else {"rotation": 30}))
        axes.set(xlabel=f"The user's number of {by}", ylabel=metric_name(panel["metric"].iloc[0]))
        axes.label_outer()
    panels[0].set_ylim(bottom=0)
    legend(figure)


def name_groups(axes: Axes, groups: pd.DataFrame, **text: Any) -> None:
    spans = groups[["least", "most"]].drop_duplicates().itertuples(index=False)
    names = [f"{least:,}" if least == most else f"{least:,}–{most:,}" for least, most in spans]
    axes.set_xticks(range(len(names)), names, **text)


def _curves(axes: Axes, table: pd.DataFrame, looks: Looks, first: int, y: str = "value") -> None:
    lines = table.groupby("method", sort=False)
    for place, (method, rows) in enumerate(lines):
        shift = 0.04 * len(rows) * ((place + 0.5) / len(lines) - 0.5)
        dodged(axes, np.arange(first, first + len(rows)), rows, looks[str(method)], shift, y)


def learning_curves(epochs: pd.DataFrame, looks: Looks, objective: str, figure: Figure) -> None:
    axes = figure.subplots()
    for (method, _), rows in epochs.groupby(["method", "repeat"], sort=False):
        axes.plot(rows["epoch"], rows["validation"], **looks[method], markevery=[int(rows["validation"].argmax())])
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Epoch", ylabel=f"Validation {metric_name(objective)}")
    legend(figure)


def surfaces(
    readings: dict[str, tuple[pd.DataFrame, pd.DataFrame]], objective: str, learnt: list[float] | None, figure: Figure
) -> None:
    """For each reading, the points tried and those picked. The paper's own (α, β) is marked on the last."""
    panels = figure.subplots(1, len(readings), sharey=True, squeeze=False)[0]
    for axes, (title, (points, picked)) in zip(panels, readings.items(), strict=True):
        grid = points.pivot_table(index="beta", columns="alpha", values=objective)
        figure.colorbar(axes.imshow(grid, origin="lower", aspect="auto", cmap="cividis"), pad=0.02)
        across, up = grid.columns.astype(float), grid.index.astype(float)
        marks = [(picked[["alpha", "beta"]].astype(float).to_numpy(), "o", "white", "Where our search stopped")]
        marks += [(np.array([learnt]), "*", VERMILION, "The paper's choice")] * bool(learnt and axes is panels[-1])
        for at, marker, colour, label in marks:
            places = (
                np.interp(values, axis, range(len(axis))) for values, axis in zip(at.T, (across, up), strict=True)
            )
            size = 11 if marker == "*" else 6
            axes.plot(*places, marker, color=colour, markeredgecolor="black", markersize=size, label=label)
        axes.set_xticks(range(len(across)), [f"{alpha:g}" for alpha in across], rotation=90 * (len(panels) > 1))
        axes.set_yticks(range(len(up)), [f"{beta:g}" for beta in up])
        axes.set(title=title, xlabel="α, the chance of stepping to a friend")
        axes.grid(False)
    panels[0].set_ylabel("β, the bias to similar friends")
    legend(figure)
