"""Time and memory against the number of users."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.style import BLACK, GREY, legend, log_axis, look
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLES = (
    {"color": GREY, "marker": "x", "linestyle": ":"},
    look("Absorbing"),
    look("MonteCarlo"),
    {"color": BLACK, "marker": "s"},
)


def items(results: Results) -> list[Item]:
    costs, title = results["costs"], "The cost of top-10 lists by the walk: synthetic gaming data"
    cells = [f"{row.seconds:.3g} s, {row.peak_mb:,.0f} MB" for row in costs.itertuples()]
    frame = costs.assign(cell=cells).pivot(index="users", columns="job", values="cell")[costs["job"].unique()]
    frame.insert(0, "Users", [f"{users:,}" for users in frame.index])
    skipped = "".join(f" {job} {why}." for job, why in results.facts["skipped"].items())
    cores = results.facts["machine"]["cores"]
    note = f"Three hops, fitting included, on {cores} cores. Memory is the job's own peak.{skipped}"
    return [
        Table("cost_table", title, frame, note, headline=True),
        Chart("cost_curves", title, partial(_draw, costs), note, (7.0, 3.2)),
    ]


def _draw(costs: pd.DataFrame, figure: Figure) -> None:
    for axes, (column, unit) in zip(
        figure.subplots(1, 2), (("seconds", "Seconds"), ("peak_mb", "Peak memory (MB)")), strict=True
    ):
        for (job, rows), style in zip(costs.groupby("job", sort=False), _STYLES, strict=False):
            axes.plot(rows["users"], rows[column], **style | {"label": job})
        log_axis(axes.xaxis)
        log_axis(axes.yaxis)
        axes.set(xlabel="Users in the graph", ylabel=unit)
    legend(figure, 4)
