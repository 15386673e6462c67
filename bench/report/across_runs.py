"""Tables and figures that draw on several runs."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Table, cells, contrasts, with_interval
from bench.report.ranking_charts import recall_by_popularity, recall_panel
from bench.report.style import Looks, curve, legend, looks
from bench.results import SECOND, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEADERS = 5


def spectral_recall(*runs: Results) -> Chart:
    panels = {
        run.facts["data"]["label"]: run["recall_bins"].query("top == 10 and method in ['Spectral-A', 'Spectral-B']")
        for run in runs
    }
    title = "Figure 5. Spectral-A against Spectral-B: recall at 10 against item popularity"
    draw = partial(_recall_panels, panels, looks(runs[0]["methods"]))
    return Chart("spectral", title, draw, "Intervals are Wilson's, at 95%.", (7.0, 3.3))


def _recall_panels(panels: dict[str, pd.DataFrame], styles: Looks, figure: Figure) -> None:
    for axes, (title, bins) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        recall_panel(axes, bins, styles, max(each["ci_high"].max() for each in panels.values()))
        axes.set_title(title)
        axes.label_outer()
    legend(figure)


def homophily(sweep: Results) -> Chart:
    title = f"How alike friends must be for the walk to win: {sweep.facts['data']['label']}"
    return Chart("homophily", title, partial(_homophily, sweep), "Bands are 95% intervals. Utility is as printed.")


def _homophily(sweep: Results, figure: Figure) -> None:
    axes, styles = figure.subplots(), looks(sweep["methods"])
    for method, rows in sweep["metrics"].query("metric == 'r_population'").groupby("method", sort=False):
        curve(axes, rows["dataset.homophily"], rows, styles[str(method)])
    axes.set(
        xlabel="Homophily: friends' mean item cosine over that of shuffled links, less 1", ylabel="Rₚ", ylim=(0, None)
    )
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


def leaderboard(*runs: Results) -> Table:
    """Learned and its rivals on each data set, and its paired lead over the best of the baselines and of its parts."""
    columns = {}
    for run in runs:
        for prefix, reading in (("", ""), (SECOND, ", utility over links")):
            if prefix + "metrics" in run.tables:
                columns[run.facts["data"]["label"] + reading] = _standings(run, prefix)
    note = (
        "Test Rₚ, with 95% intervals; leads are paired, and in Rₚ. Every baseline has a tuned power of utility. "
        "Best route and Linear blend are made of Learned's own routes."
    )
    return Table("leaderboard", "The leaderboard", pd.DataFrame(columns).reset_index(names="Method"), note)


def _standings(run: Results, prefix: str) -> dict[str, str]:
    scores, methods = run[prefix + "metrics"].query("metric == 'r_population'").set_index("method"), run["methods"]
    leads = contrasts(run[prefix + "differences"]).query("metric == 'r_population' and method == 'Learned'")
    is_own = methods["family"].isin(["Learned", "BestRoute", "LinearBlend"])
    shown = scores[scores.index.isin(methods["method"][is_own | (methods["variant"] == "Utility")])]
    rival = str(scores["value"].drop(methods["method"][is_own]).idxmax())
    ratios = leads.set_index("other")[["ratio", "ratio_low", "ratio_high"]]
    others = {"it": rival, "the best route": "Best route", "the linear blend": "Linear blend"}
    return (
        dict(zip(shown.index, cells(shown, 3), strict=True))
        | {"Best baseline": rival}
        | {f"Ratio to {name}": with_interval(*ratios.loc[label], digits=2) for name, label in others.items()}  # type: ignore[misc]
        | {"Clearly ahead of": f"{(leads['ci_low'] > 0).sum()} of {len(leads)} methods"}
    )


def leaders_recall(run: Results) -> Chart:
    scores = run["metrics"].query("metric == 'r_population'").nlargest(_LEADERS, "value")
    bins, title = (
        run["recall_bins"],
        f"Recall against item popularity, for the leaders in Rₚ: {run.facts['data']['label']}",
    )
    draw = partial(recall_by_popularity, bins[bins["method"].isin(scores["method"])], looks(run["methods"]))
    return Chart("leaders", title, draw, "Bins hold about equal numbers of test links. Intervals are Wilson's, at 95%.")


def ablation(*runs: Results) -> Table:
    columns = {}
    for run in runs:
        whole = run["metrics"].query("metric == 'r_population' and method == 'Learned'")
        less = contrasts(run["differences"]).query("metric == 'r_population' and other == 'Learned'")
        changes = dict(zip(less["method"], cells(less, 4, signed=True), strict=True))
        columns[run.facts["data"]["label"]] = {"Learned": cells(whole, 4)[0]} | changes
    note = "Learned's test Rₚ, and the paired change when one part is left out, with 95% intervals."
    return Table(
        "ablation", "What each part of Learned is worth", pd.DataFrame(columns).reset_index(names="Variant"), note
    )
