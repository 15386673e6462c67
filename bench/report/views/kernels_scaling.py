"""The time and memory of a decomposition, against k and against the size of the graph."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report import style
from bench.report.items import Chart, Item, Table
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LOOKS = {
    "Adjacency": (style.BLACK, "o", "-"),
    "Laplacian": (style.BLUE, "^", "-"),
    "Normalised Laplacian": (style.GREEN, "D", "--"),
    "Dense": (style.GREY, "x", ":"),
}
_COSTS = {"seconds": "Seconds", "peak_mb": "Peak MB"}


def items(results: Results) -> list[Item]:
    facts, rows = results.facts, results["scaling"]
    title = f"The cost of a decomposition: {facts['data']['label']}"
    note = (
        "One decomposition serves every kernel on its matrix, at every smaller k. Dense is the Laplacian in full. "
        "Memory counts the arrays that the decomposition makes."
    ) + "".join(f" {case} {why}." for case, why in facts["skipped"].items())
    costs = rows.assign(cost=[f"{s:.2f} s, {mb:,.0f} MB" for s, mb in rows[list(_COSTS)].to_numpy()])
    costs = costs.assign(k=rows["k"].fillna(facts["size_k"]).astype(int))
    wide = costs.pivot(index=["nodes", "edges", "k"], columns="method", values="cost")[rows["method"].unique()]
    frame = (
        wide.fillna("–").reset_index().rename(columns={"nodes": "Nodes", "edges": "Edges"}).rename_axis(columns=None)
    )
    frame[["Nodes", "Edges"]] = frame[["Nodes", "Edges"]].map("{:,}".format)
    return [
        Table("costs", title, frame.astype(str), note, headline=True),
        Chart("scalability", title, partial(_draw, rows, facts["size_k"]), note, (7.0, 4.8)),
    ]


def _draw(rows: pd.DataFrame, size_k: int, figure: Figure) -> None:
    from matplotlib.ticker import LogLocator

    largest = rows["nodes"].max()
    panels = [
        ("k", f"On {largest:,} nodes", rows[(rows["nodes"] == largest) & rows["k"].notna()]),
        ("nodes", f"At k = {size_k}", rows[rows["k"].fillna(size_k) == size_k]),
    ]
    for column, (across, title, part) in zip(figure.subplots(2, 2, sharex="col", sharey="row").T, panels, strict=True):
        for axes, (cost, name) in zip(column, _COSTS.items(), strict=True):
            for method, line in part.sort_values(across, kind="stable").groupby("method", sort=False):
                colour, marker, dashes = _LOOKS[str(method)]
                axes.plot(line[across].astype(float), line[cost], color=colour, marker=marker, ls=dashes, label=method)
            places = sorted(set(part[across].astype(float)))
            style.log_axis(axes.xaxis, places if across == "k" else places[::-2])
            style.log_axis(axes.yaxis)
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.set_ylabel(name)
        column[0].set_title(title)
        column[1].set_xlabel("Nodes" if across == "nodes" else across)
    style.legend(figure)
