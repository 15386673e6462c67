"""Singh et al.'s Figure 1."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.items import Chart, Item
from bench.report.style import BLUE, VERMILION
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = {"friend": VERMILION, "item": BLUE}


def items(results: Results) -> list[Item]:
    title = "Figure 1. A made-up augmented bipartite graph, and its absorbing random walk"
    note = "Circles are users and squares are items. Each user's chances add up to 1, and an item is never left."
    chain = f"The chain at α = {results.facts['alpha']:g}, β = {results.facts['beta']:g}"
    return [Chart("chain", title, partial(_draw, results["arcs"], chain), note, (7.0, 3.1))]


def _draw(arcs: pd.DataFrame, chain: str, figure: Figure) -> None:
    users, owned = sorted(set(arcs["source"])), sorted(set(arcs.loc[arcs["kind"] == "item", "target"]))
    places = {
        name: np.array([(n + 0.5) / len(row), y]) for y, row in ((1, users), (0, owned)) for n, name in enumerate(row)
    }
    for axes, directed in zip(figure.subplots(1, 2), (False, True), strict=True):
        for arc in arcs.itertuples():
            if directed or arc.kind == "item" or arc.source < arc.target:
                _arc(axes, places[arc.source], places[arc.target], arc.kind, arc.chance if directed else None)
        for name, (x, y) in places.items():
            box = {"boxstyle": "circle,pad=0.35" if y else "square,pad=0.45", "facecolor": "white"}
            axes.text(x, y, name, ha="center", va="center", bbox=box, zorder=5)
            if directed and not y:
                loop = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=1.6", "shrinkA": 0, "shrinkB": 0}
                axes.annotate("", (x + 0.025, -0.08), (x - 0.025, -0.08), arrowprops=loop | {"color": BLUE})
                axes.text(x, -0.3, "1", ha="center", color=BLUE)
        axes.set(xlim=(0, 1), ylim=(-0.35, 1.35), title=chain if directed else "Friendships and ownership")
        axes.axis("off")


def _arc(axes: Axes, start: np.ndarray, end: np.ndarray, kind: str, chance: float | None) -> None:
    bend = -0.4 if kind == "friend" and chance is not None else 0
    style = {"arrowstyle": "-" if chance is None else "-|>", "connectionstyle": f"arc3,rad={bend}"}
    style |= {"linestyle": "--" if kind == "friend" and chance is None else "-"}
    axes.annotate(
        "", tuple(end), tuple(start), arrowprops=style | {"color": _COLOURS[kind], "shrinkA": 10, "shrinkB": 11}
    )
    if chance is not None:
        x, y = (start + end) / 2 + [0, 0.17 * np.sign(end[0] - start[0])] if bend else 0.45 * start + 0.55 * end
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        axes.text(x, y, f"{chance:.2g}", ha="center", va="center", color=_COLOURS[kind], fontsize=7, bbox=box)
