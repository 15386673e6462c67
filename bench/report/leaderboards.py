"""Our results on the field's splits, beside the figures that others have published on them."""

import tomllib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.fitting import total_seconds
from bench.report.items import Chart, Table
from bench.report.style import GREY, Looks, legend, log_axis, looks
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

METRICS = ["recall_at_20", "ndcg_at_20"]
_SECOND_HAND = "† marks a figure that was read second-hand."
_SHOWN = 0.62  # methods below this share of the best nDCG are left out, or the leaders would crowd together


def published_on(results: Results) -> pd.DataFrame:
    """The figures for a run's data. There are none unless it ranks the published test links."""
    name, rows = results.facts["data"]["name"], []
    if results.facts.get("as_published") and set(METRICS) <= set(results["metrics"]["metric"]):
        for each in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["figures"]:
            if name in each["scores"]:
                mark = " †" * (name in each.get("second_hand", ()))
                rows.append((each["method"], *each["scores"][name], mark, each["source"], each.get("on_test", False)))
    return pd.DataFrame(rows, columns=["method", *METRICS, "mark", "source", "on_test"]).set_index("method")


def beside_published(*runs: Results) -> Table:
    """Runs on one split, with a row for each method that was run or published, the best first."""
    theirs, ours = published_on(runs[0]), pd.concat(map(_ours, runs))
    order = ours["ndcg_at_20"].combine_first(theirs["ndcg_at_20"]).sort_values(ascending=False, kind="stable").index
    gaps = (ours[METRICS] / theirs[METRICS] - 1).dropna()
    columns = {
        "Ours": _pairs(ours),
        "Published": _pairs(theirs) + theirs["mark"],
        "Difference": _pairs(gaps, "+z.1%"),
        "Chosen on test": theirs["on_test"].map({True: "yes", False: "not known"}),
        "Source": theirs["source"],
    }
    frame = pd.DataFrame(columns).loc[order].fillna("–").reset_index(names="Method")
    tuned = any(len(run["tuning"]) for run in runs)
    note = (
        f"Recall@20 / nDCG@20. {'Ours are tuned on links drawn from the training file. ' * tuned}The split has no "
        f"validation file, so a published setting may have been chosen on the test links. "
        f"{_SECOND_HAND * bool(theirs['mark'].any())}"
    )
    title = f"Beside the published figures: {runs[0].facts['data']['label']}"
    return Table("published", title, frame, note.strip(), headline=True)


def _ours(run: Results) -> pd.DataFrame:
    scores = run["metrics"].pivot(index="method", columns="metric", values="value").reindex(columns=METRICS)
    return scores.assign(seconds=total_seconds(run))


def _pairs(scores: pd.DataFrame, spec: str = ".4f") -> pd.Series:
    texts = [f"{recall:{spec}} / {ndcg:{spec}}" for recall, ndcg in scores[METRICS].to_numpy()]
    return pd.Series(texts, scores.index, dtype=object)


def against_cost(*runs: Results) -> Chart:
    """A panel for each split."""
    by_data: dict[str, list[Results]] = {}
    for run in runs:
        by_data.setdefault(run.facts["data"]["label"], []).append(run)
    note = (
        "Markers are our runs, tuned on validation links; the time covers tuning, the refit and ranking for every test "
        "user, on one or two cores. Grey dashes are published figures, whose cost is not comparable; several chose "
        f"their epoch on the test links. {_SECOND_HAND} Methods below {_SHOWN:.0%} of a panel's best are left out."
    )
    draw = partial(_draw, by_data, looks(pd.concat([run["methods"] for run in runs])))
    return Chart("against_cost", "Accuracy against cost on the published splits", draw, note, (7.0, 8.4))


def _draw(by_data: dict[str, list[Results]], styles: Looks, figure: Figure) -> None:
    panels = figure.subplots(-(-len(by_data) // 2), 2, squeeze=False).ravel()
    for axes, (title, runs) in zip(panels, by_data.items(), strict=False):
        ours, theirs = pd.concat(map(_ours, runs)), published_on(runs[0])
        best = max(ours["ndcg_at_20"].max(), theirs["ndcg_at_20"].max())
        ours, theirs = (each[each["ndcg_at_20"] >= _SHOWN * best] for each in (ours, theirs))
        span = 0.97 * pd.concat([ours, theirs])["ndcg_at_20"].min(), 1.03 * best
        for method, row in ours.iterrows():
            axes.plot(row["seconds"], row["ndcg_at_20"], **styles[method] | {"linestyle": "none", "markersize": 5.5})
        log_axis(axes.xaxis, [1, 10, 100, 1000])
        axes.set(title=title, xlabel="Seconds", ylabel="nDCG@20", xlim=(0.3, 2500), ylim=span)
        _published_margin(axes, theirs)
    for axes in panels[len(by_data) :]:
        axes.remove()
    legend(figure)


def _published_margin(axes: Axes, theirs: pd.DataFrame) -> None:
    """Dashes at the right edge, with names that move up where they would overlap."""
    theirs, (low, high) = theirs.sort_values("ndcg_at_20"), axes.get_ylim()
    gaps = 0.058 * (high - low) * np.arange(len(theirs))
    places = np.maximum.accumulate(theirs["ndcg_at_20"].to_numpy() - gaps) + gaps
    places = np.minimum(places, high - gaps[::-1])
    across, line = axes.get_yaxis_transform(), {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "relpos": (0, 0.5)}
    for (method, row), place in zip(theirs.iterrows(), places, strict=True):
        axes.plot([0.95, 1], [row["ndcg_at_20"]] * 2, color=GREY, transform=across, label="Published")
        name = f"{method}{row['mark']}"
        axes.annotate(
            name, (1, row["ndcg_at_20"]), (1.06, place), across, across, line, va="center", size=6.5, c="#555"
        )
