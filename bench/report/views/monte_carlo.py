"""The simulated walk's error and time against the number of walks."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.style import GREY, legend, log_axis, look
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def items(results: Results) -> list[Item]:
    errors, title = results["errors"], f"Simulating the walk: {results.facts['data']['label']}"
    note = (
        f"Three hops from {results.facts['queries']:,} users. The error is the mean Euclidean distance from the exact "
        f"distribution, which takes {errors['exact_seconds'].iloc[0]:.2g} s."
    )
    rows = [(f"{row.walks:,}", f"{row.error:.3g}", f"{row.seconds:.3g}") for row in errors.itertuples()]
    return [
        Table(
            "error_table", title, pd.DataFrame(rows, columns=["Walks a user", "Error", "Seconds"]), note, headline=True
        ),
        Chart("error_curves", title, partial(_draw, errors), note, (7.0, 3.0)),
    ]


def _draw(errors: pd.DataFrame, figure: Figure) -> None:
    error, time = figure.subplots(1, 2)
    walks, last = errors["walks"], errors.iloc[-1]
    for axes, column, unit in ((error, "error", "Error"), (time, "seconds", "Seconds")):
        axes.plot(walks, errors[column], **look("MonteCarlo"))
        log_axis(axes.xaxis, walks)
        log_axis(axes.yaxis)
        axes.set(xlabel="Walks a user", ylabel=unit)
    error.plot(walks, last["error"] * (last["walks"] / walks) ** 0.5, color=GREY, linewidth=0.7, label="1 / √walks")
    time.plot(walks, errors["exact_seconds"], **look("Absorbing") | {"label": "Exact", "marker": ""})
    legend(figure)
