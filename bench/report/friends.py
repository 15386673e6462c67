"""What friends are worth to each method, overall and by length of history."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.items import Chart, Table, metric_name
from bench.report.ranking_charts import name_groups
from bench.report.style import BLUE, GREY, dodged, legend
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RIVALS = {"no": ("Real over none", BLUE, "o"), "shuffled": ("Real over shuffled", GREY, "s")}
_COLUMNS = 4


def gains_table(results: Results) -> Table:
    objective, methods = results.facts["protocol"]["objective"], results["methods"]
    scores = results["metrics"].query("metric == @objective").merge(methods, on="method")
    frame = scores.pivot(index="base", columns="friends", values="value").map("{:.4f}".format, na_action="ignore")
    frame = frame.reindex(index=methods["base"].unique(), columns=["real", "shuffled", "no"])
    frame.columns = ["Real", "Shuffled", "None"]
    gains = _gains(results["differences"].query("metric == @objective"), methods)
    for kind, (heading, _, _) in _RIVALS.items():
        rows = gains[gains["against"] == kind].set_index("base")[["value", "ci_low", "ci_high"]]
        frame[heading] = pd.Series(
            {base: "{:+z.1f}% [{:+z.1f}, {:+z.1f}]".format(*row) for base, row in rows.iterrows()}
        )
    stopped = [f"{label}: {why}." for label, why in (results.facts["skipped"] | results.facts["failed"]).items()]
    edges = results["edges"].merge(methods, on="method")[["base", "name"]].drop_duplicates().to_numpy()
    listed = "; ".join(f"{base}'s {name}" for base, name in edges)
    stopped += [f"At an edge of the values tried, for some kind: {listed}."] * bool(listed)
    note = (
        f"{metric_name(objective)}, tuned afresh for each kind of friendships. Shuffling keeps everyone's number of "
        "friends. Brackets are paired 95% intervals over users, for one shuffle and one seed of training."
    )
    title, note = f"What friends are worth: {results.facts['data']['label']}", " ".join([note, *stopped])
    return Table("friends", title, frame.fillna("–").reset_index(names="Method"), note, headline=True)


def gains_by_history(results: Results) -> list[Chart]:
    """One chart, or none where all users fall into one group."""
    gains = _gains(results["group_differences"].query("by == 'items'"), results["methods"])
    title = f"What friends add, by length of history: {results.facts['data']['label']}"
    note = "Bars are paired 95% intervals. Each panel has its own scale."
    draw = partial(_draw, gains, metric_name(results.facts["protocol"]["objective"]))
    size = 7.0, 0.9 + 1.75 * -(-gains["base"].nunique() // _COLUMNS)
    return [Chart("friends_by_history", title, draw, note, size)] if gains["least"].nunique() > 1 else []


def _gains(pairs: pd.DataFrame, methods: pd.DataFrame) -> pd.DataFrame:
    """In per cent, each method with real friends over itself without them."""
    about = methods.set_index("method")
    base, kind, other_base, against = (
        pairs[side].map(about[column]) for side in ("method", "other") for column in ("base", "friends")
    )
    ends = {"value": "ratio", "ci_low": "ratio_low", "ci_high": "ratio_high"}
    gains = pairs.assign(base=base, against=against, **{name: 100 * (pairs[ratio] - 1) for name, ratio in ends.items()})
    return gains[(base == other_base) & (kind == "real")].replace([np.inf, -np.inf], np.nan)


def _draw(gains: pd.DataFrame, metric: str, figure: Figure) -> None:
    by_method = gains.groupby("base", sort=False)
    columns = max(1, min(_COLUMNS, len(by_method)))
    panels = figure.subplots(max(1, -(-len(by_method) // columns)), columns, squeeze=False).ravel()
    for axes, (base, rows) in zip(panels, by_method, strict=False):
        axes.axhline(0, color="black", linewidth=0.6)
        for shift, (kind, (label, colour, marker)) in zip((-0.1, 0.1), _RIVALS.items(), strict=True):
            own = rows[rows["against"] == kind]
            dodged(axes, np.arange(len(own)), own, {"color": colour, "marker": marker, "label": label}, shift)
        name_groups(axes, rows, rotation=50, ha="right", rotation_mode="anchor", fontsize=6.5)
        axes.set_title(str(base))
    for axes in panels[len(by_method) :]:
        axes.remove()
    for axes in panels[: len(by_method) : columns]:
        axes.set_ylabel(f"Gain in {metric} (%)")
    for axes in panels[: len(by_method)][-columns:]:
        axes.set_xlabel("The user's items")
    legend(figure)
