"""Tables and figures that draw on several runs."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Table, cells, contrasts
from bench.report.ranking_charts import recall_panel
from bench.report.style import legend
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def spectral_recall(*runs: Results) -> Chart:
    panels = {
        run.facts["data"]["label"]: run["recall_bins"].query("top == 10 and method in ['Spectral-A', 'Spectral-B']")
        for run in runs
    }
    title = "Figure 5. Spectral-A against Spectral-B: recall at 10 against item popularity"
    return Chart("spectral", title, partial(_recall_panels, panels), "Bands are 95% Wilson intervals.", (7.0, 3.3))


def _recall_panels(panels: dict[str, pd.DataFrame], figure: "Figure") -> None:
    for axes, (title, bins) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        recall_panel(axes, bins, bins["ci_high"].max())
        axes.set_title(title)
    legend(figure)


def overtaking(sweep: Results) -> Table:
    """The walk's lead over each rival at each homophily, and from where on that lead is clear."""
    pairs = (
        contrasts(sweep["differences"])
        .query("metric == 'r_population'")
        .sort_values("dataset.homophily", kind="stable")
    )
    frame, notes = pd.DataFrame({"Homophily": [f"{level:g}" for level in pairs["dataset.homophily"].unique()]}), []
    for method, other in (("Absorbing-3", "Amazon"), ("Absorbing-3", "Cosine-100"), ("Unbiased", "Popularity")):
        rows = pairs[(pairs["method"] == method) & (pairs["other"] == other)]
        frame[f"{method} less {other}"] = cells(rows, 4, signed=True)
        ahead = rows["dataset.homophily"][(rows["ci_low"] > 0)[::-1].cummin()[::-1]]
        notes.append(
            f"{method} is ahead of {other} from {ahead.iloc[0]:g} on."
            if len(ahead)
            else f"{method} never overtakes {other}."
        )
    title = f"Where the walk overtakes, in Rₚ: {sweep.facts['data']['label']}"
    return Table("overtaking", title, frame, " ".join(["Paired 95% intervals.", *notes]))
