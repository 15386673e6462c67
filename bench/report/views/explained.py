"""What Table 3's authors computed, as one table and one figure."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.published import AS_COMPUTED, AS_PRINTED, published
from bench.report.style import BLACK, BLUE, GREY, ORANGE, VERMILION, dodged, legend, log_axis
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROUNDING = 0.0005  # the most by which rounding to three places moved a published figure
_NOISE = 2  # standard deviations of one split
_PUBLISHED: dict[str, Any] = {"color": BLACK, "marker": "D", "markersize": 4, "label": "Published"}


def items(results: Results) -> list[Item]:
    rows, data, split = _rows(results), results.facts["data"]["label"], results.facts["split"]
    frame = pd.DataFrame(
        {
            "Method": rows.index,
            "Published ratio": [f"{row.ratio:.2f} [{row.least:.2f}, {row.most:.2f}]" for row in rows.itertuples()],
            "Ratio as printed": rows["printed_ratio"].map("{:.2f}".format),
            "Ratio as computed": rows["computed_ratio"].map("{:.2f}".format),
            "Published Rₚ": rows["published"].map("{:.3f}".format),
            "Rₚ as computed": [f"{row.ours:.3f} ± {row.spread:.3f}" for row in rows.itertuples()],
            "Gap in deviations": rows["gap"].map("{:+.1f}".format),
        }
    )
    matched = [
        int(rows[name].between(rows["least"], rows["most"]).sum()) for name in ("computed_ratio", "printed_ratio")
    ]
    near = rows["gap"].abs() <= _NOISE
    shown = (
        f"Shown: utility over links, with ties by index, gives {matched[0]} of the {len(rows)} published ratios within "
        f"their rounding, and the printed formula {matched[1]}. Within {_NOISE} deviations of one split: "
        f"{', '.join(rows.index[near]) or 'none'}. Beyond them: {', '.join(rows.index[~near]) or 'none'}. "
        f"{_against_random(results, rows)} Conjecture: that the authors took utility over links, and that a fault "
        "weakened their cosine baseline. Their code is not at hand, so which fault cannot be known."
    )
    method = (
        f"The ratio is E[Rᵤ] / Rₚ, and brackets are the published rounding. ± is the standard deviation over "
        f"{split['repeats']} splits of {split['test']:,} test links; the paper has one. "
        "The walk has the paper's (α, β)."
    )
    title = f"What Table 3's authors computed: {data}"
    return [
        Table("evidence", title, frame, f"{method} {shown}", headline=True),
        Chart("explained", title, partial(_draw, results, rows), f"Bars are 95% intervals. {shown}", (7.0, 3.9)),
    ]


def _rows(results: Results) -> pd.DataFrame:
    paper = published("nips_absorbing")
    assert paper is not None
    first, second = (
        results[name].pivot(index="method", columns="metric", values="value") for name in ("metrics", "second_metrics")
    )
    rows = pd.DataFrame(paper.scores, index=["published", "by_user"]).T.loc[lambda rows: rows.index.isin(first.index)]
    rows = rows.assign(
        ratio=rows["by_user"] / rows["published"],
        least=(rows["by_user"] - _ROUNDING) / (rows["published"] + _ROUNDING),
        most=(rows["by_user"] + _ROUNDING) / (rows["published"] - _ROUNDING),
        printed_ratio=first["r_user"] / first["r_population"],
        computed_ratio=second["r_user"] / second["r_population"],
        ours=second["r_population"],
        spread=results["single_splits"].groupby("method")["value"].std(),
    )
    return rows.assign(gap=(rows["published"] - rows["ours"]) / rows["spread"])


def _against_random(results: Results, rows: pd.DataFrame) -> str:
    tried = results["neighbours"].merge(results["second_metrics"].query("metric == 'r_population'")).query("not counts")
    printed = tried.join(rows["published"], on="method").groupby("neighbours")["published"].first().dropna()
    random = tried.query("not real").set_index("neighbours")["ci_high"][printed.index]
    sizes = ", ".join(f"{size:,}" for size in printed.index[printed <= random]) or "none"
    return f"The published Cosine-N is no better than with neighbours drawn at random at N = {sizes}."


def _draw(results: Results, rows: pd.DataFrame, figure: Figure) -> None:
    ratios, splits, neighbours = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
    places, dots = np.arange(len(rows)), {"linestyle": "none"}
    ratios.plot(rows["ratio"], places, **_PUBLISHED, **dots)
    ratios.plot(rows["printed_ratio"], places - 0.2, "s", color=ORANGE, label=AS_PRINTED)
    ratios.plot(rows["computed_ratio"], places + 0.2, "o", color=BLUE, label=AS_COMPUTED)
    log_axis(ratios.xaxis, [1, 2, 4, 8])
    ratios.set(title="(a) Which utility", xlabel="E[Rᵤ] / Rₚ", xlim=(1, 1.25 * rows["printed_ratio"].max()))

    single = results["single_splits"][lambda table: table["method"].isin(rows.index)]
    splits.plot(
        single["value"], rows.index.get_indexer(single["method"]) + 0.2, "o", color=BLUE, alpha=0.45, markeredgewidth=0
    )
    splits.plot(rows["published"], places, **_PUBLISHED, **dots)
    splits.set(title="(b) One dot for each split", xlabel="Rₚ as computed", xlim=(0, 1.08 * single["value"].max()))
    for axes, names in ((ratios, rows.index), (splits, [""] * len(rows))):
        axes.set_yticks(places, names)
        axes.set_ylim(len(rows) - 0.4, -0.5)
    _neighbours(neighbours, results, rows)
    neighbours.set_ylim(splits.get_xlim())
    legend(figure, 4)


def _neighbours(axes: Axes, results: Results, rows: pd.DataFrame) -> None:
    scores = results["second_metrics"].query("metric == 'r_population'")
    tried = results["neighbours"].merge(scores)
    for (real, counts), line in tried.groupby(["real", "counts"], sort=False):
        colour, marker = (BLUE, "o") if real else (VERMILION, "^")
        style = {
            "color": colour,
            "marker": marker,
            "label": f"{'Nearest' if real else 'Random'} users{', by counts' if counts else ''}",
        }
        style |= {"linestyle": "--", "markerfacecolor": "white"} if counts else {}
        dodged(axes, line["neighbours"], line, style, line["neighbours"] * (0.06 if counts else -0.06))
    printed = tried.join(rows["published"], on="method").dropna(subset="published")
    axes.plot(printed["neighbours"], printed["published"], **_PUBLISHED)
    for value in scores.query("method == 'Popularity'")["value"]:
        axes.axhline(value, color=GREY, linestyle=":", label="Popularity")
    log_axis(axes.xaxis, tried["neighbours"].unique())
    axes.set(title="(c) Cosine-N's neighbours", xlabel="N", ylabel="Rₚ as computed")
