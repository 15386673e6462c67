"""One figure, as wide as a column and with its title in the caption."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bench.report.items import Chart, Item, metric_name
from bench.report.style import GREY, Looks, curve, dodged, legend, log_axis, look, looks
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN = 3.3  # inches
_AXES = {  # the axis's label, the title's words, and a note
    "cutoff": ("Cut-off K", "the cut-off", ""),
    "popularity": ("The item's number of owners", "item popularity", "A bin counts only the test links to its items."),
    "history": ("The user's number of items", "length of history", ""),
    "friends": ("The user's number of friends", "the number of friends", ""),
    "cost": ("Seconds to tune, fit and rank", "cost", ""),
    "epoch": ("Epoch", "the epoch", ""),
}


def items(results: Results) -> list[Item]:
    facts, points = (
        results.facts,
        results["points"].reindex(columns=["method", "x", "name", "value", "ci_low", "ci_high"]),
    )
    against, metric = facts["against"], "Validation " * facts["validation"] + metric_name(facts["metric"])
    across, words, note = _AXES.get(
        against, (against, against, "Other parameters are at their best." * facts["validation"])
    )
    note += " Intervals are 95%, from a bootstrap over users." * bool(points["ci_low"].notna().any())
    draw = partial(_draw, points, looks(results["methods"]), facts, {"xlabel": across, "ylabel": metric})
    size = COLUMN, 2.15 + 0.17 * -(-points["method"].nunique() // 2)
    return [
        Chart("figure", f"{metric} against {words}: {facts['data']['label']}", draw, note.strip(), size, paper=True)
    ]


def _draw(points: pd.DataFrame, styles: Looks, facts: dict[str, Any], labels: dict[str, str], figure: Figure) -> None:
    axes, numbers = figure.subplots(), pd.to_numeric(points["x"].astype(str), errors="coerce")
    if numbers.isna().any():
        points = points.assign(name=points["x"].astype(str), x=pd.factorize(points["x"])[0])
    else:
        points = points.assign(x=numbers)
    named, lines = points["name"].notna().all(), points.groupby("method", sort=False)
    for place, (method, rows) in enumerate(lines):
        style, rows = styles.get(str(method)) or look(str(method)), rows.sort_values("x")
        if facts["against"] == "cost":
            dodged(axes, rows["x"], rows, style | {"linestyle": "none", "markersize": 5}, 0)
        elif named:
            dodged(axes, rows["x"], rows, style, 0.25 * ((place + 0.5) / len(lines) - 0.5))
        else:
            curve(axes, rows["x"], rows, style | {"markevery": max(1, len(rows) // 12)})
    _ticks(axes, points, facts["against"])
    axes.set(**labels)
    if caveat := facts["data"].get("caveat"):  # with no title, the picture itself must say it
        axes.set_title(f"Data: {caveat}", loc="right", fontsize=6.5, color=GREY)
    legend(figure)


def _ticks(axes: Axes, points: pd.DataFrame, against: str) -> None:
    if points["name"].notna().all():
        names = points.groupby("x")["name"].first().astype(str)
        slant: dict[str, Any] = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if names.str.len().sum() > 30 else {}
        )
        axes.set_xticks(names.index, names, **slant)
    elif against in ("cutoff", "epoch"):
        axes.locator_params(axis="x", integer=True)
    elif points["x"].min() > 0 and points["x"].max() >= 20 * points["x"].min():
        values = np.unique(points["x"])
        log_axis(axes.xaxis, values if against != "cost" and len(values) <= 7 else None)
