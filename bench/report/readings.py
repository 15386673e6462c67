"""Why Table 3 differs: the table under each reading of the paper, beside the published column."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.items import Chart, Table, cells
from bench.report.published import published
from bench.report.style import BLACK, BLUE, GREY, VERMILION, legend
from bench.report.verdicts import Test, claims
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE = "Table 3 under each reading of the paper: nips"


def readings_table(sweep: Results) -> Table:
    scores, printed, margins = _measured(sweep)
    gaps = _gaps(scores, printed)
    frame = pd.concat([printed.to_frame("published").T, scores]).map("{:.3f}".format)
    frame["Gap"] = ["–", *map("{:.4f}".format, gaps)]
    frame["Walk over best cosine"] = [f"{_published_margin(printed):.2f}", *cells(margins, 2)]
    frame.insert(0, "Reading", frame.index)
    claimed = margins.index[margins["ci_low"] > _claim().above]
    nearest = (scores - printed).abs().idxmin()
    note = (
        f"Rₚ; the gap is the root-mean-square distance from the published column. "
        f"The nearest reading is {gaps.idxmin()}. "
        f"Method by method: {'; '.join(f'{method}, {reading}' for method, reading in nearest.items())}. "
        f"Readings under which the walk is clearly over {_claim().above:g} times the best cosine method: "
        f"{', '.join(claimed) or 'none'}. python -m bench --help describes each reading."
    )
    return Table("readings", _TITLE, frame.reset_index(drop=True), note)


def readings_chart(sweep: Results) -> Chart:
    size = (7.0, 1.3 + 0.19 * sweep["metrics"]["reading"].nunique())
    return Chart("readings", _TITLE, partial(_draw, *_measured(sweep)), "Bars are paired 95% intervals.", size)


def _claim() -> Test:
    return next(claim for claim in claims() if claim.id == "walk_twice_cosine").tests[0]


def _measured(sweep: Results) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """R_p by reading and method, the published R_p, and by reading the walk's ratio to the best cosine method."""
    paper = published("nips_absorbing")
    assert paper is not None
    printed = pd.Series({method: pair[0] for method, pair in paper.scores.items()})
    rows = sweep["metrics"][sweep["metrics"]["metric"] == "r_population"]
    scores = rows.pivot(index="reading", columns="method", values="value")[printed.index]
    scores = scores.sort_index(key=lambda names: names != "default", kind="stable")
    ratios = _claim().estimates(lambda run: sweep)
    return (
        scores,
        printed,
        ratios.loc[ratios.groupby("reading")["value"].idxmin()].set_index("reading").loc[scores.index],
    )


def _gaps(scores: pd.DataFrame, printed: pd.Series) -> pd.Series:
    return ((scores - printed) ** 2).mean(axis=1) ** 0.5


def _published_margin(printed: pd.Series) -> float:
    return printed[_claim().rows["method"]] / printed[_claim().rows["other"]].max()


def _draw(scores: pd.DataFrame, printed: pd.Series, margins: pd.DataFrame, figure: Figure) -> None:
    gap, margin = figure.subplots(1, 2, sharey=True)
    places = np.arange(len(scores))
    gap.barh(places, _gaps(scores, printed), 0.6, color=BLUE)
    gap.set_yticks(places, scores.index)
    gap.set(xlabel="Distance from the published Rₚ (RMS)", ylim=(len(scores) - 0.5, -0.5))
    gap.locator_params(axis="x", nbins=5)
    margin.hlines(places, margins["ci_low"], margins["ci_high"], color=VERMILION)
    margin.plot(margins["value"], places, "o", color=VERMILION, label="Ours")
    margin.axvline(_published_margin(printed), color=BLACK, linestyle="--", label="Published")
    margin.axvline(1, color=GREY, linewidth=0.7)
    margin.set(xlabel="The walk's Rₚ over the best cosine method's")
    legend(figure)
