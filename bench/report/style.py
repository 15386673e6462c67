"""One look for every figure: colours from Okabe and Ito or Tol, with markers and dashes for grey print."""

import zlib
from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

BLACK, GREY, ORANGE, SKY, GREEN = "#000000", "#777777", "#E69F00", "#56B4E9", "#009E73"
BLUE, VERMILION, PURPLE, INDIGO, WINE = "#0072B2", "#D55E00", "#CC79A7", "#332288", "#882255"
OLIVE, TEAL, FOREST, BROWN, ROSE = "#999933", "#44AA99", "#117733", "#8C510A", "#CC6677"

RC: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.titlesize": 9.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "savefig.dpi": 170,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a `$` in someone's label is text
}

INTERVAL = "interval"  # the attribute under which a line carries its own, for the page
Looks = dict[str, dict[str, Any]]  # Matplotlib's line settings, by a method's label

_OF_A_PAPER = {  # methods that the paper sets side by side, and that differ only in a parameter
    "Cosine-1": (OLIVE, "v", ":"),
    "Cosine-10": (SKY, "^", "-"),
    "Cosine-100": (BLUE, "D", "-"),
    "Cosine-1000": (INDIGO, "<", "--"),
    "Cosine-All": (WINE, ">", ":"),
    "Absorbing-1": (WINE, "h", ":"),
    "Unbiased": (BROWN, "P", "--"),
    "Spectral-B": (PURPLE, "X", "-."),
}
_OF_A_FAMILY = {
    "Popularity": (GREY, "x", ":"),
    "Amazon": (GREEN, "s", "-"),
    "Cosine": (INDIGO, "d", "-"),
    "Absorbing": (VERMILION, "o", "-"),
    "MonteCarlo": (WINE, "*", ":"),
    "Spectral": (ORANGE, "p", "-."),
    "Learned": (BLACK, "*", "-"),
    "LinearBlend": (GREY, "X", "--"),
    "BestRoute": (GREY, "d", ":"),
    "Ease": (WINE, "s", "-"),
    "Rp3Beta": (OLIVE, "^", "-"),
    "PureSvd": (ORANGE, "v", "-"),
    "ItemKnn": (SKY, "D", "-"),
    "PageRank": (BROWN, "p", "-"),
    "Ials": (PURPLE, "P", "-"),
    "GfCf": (TEAL, "<", "-"),
    "Bspm": (FOREST, ">", "-"),
    "ChebyCf": (GREEN, "o", "-"),
    "Bpr": (GREY, "h", "-"),
    "LightGcn": (BLUE, "s", "-"),
    "SocialLgn": (ROSE, "X", "-"),
    "XSimGcl": (INDIGO, "X", "-"),
    "Reduction": (BLACK, "o", "-"),
    "Exponential": (WINE, "h", "-"),
    "Resistance": (BLUE, "^", "-"),
    "Stochastic": (OLIVE, "D", "-"),
    "Heat": (ORANGE, "v", "-"),
    "Regularised": (INDIGO, "s", "-"),
}
_OF_A_VARIANT = {
    "Utility": ("--", "white"),
    "friends": ("-.", "white"),
    "unsigned": ("--", "white"),
    "blind": (":", "#bbbbbb"),
    "neighbours": ("-.", "white"),
}
_SPARE = list(zip(cycle([FOREST, ROSE, SKY, OLIVE, TEAL, INDIGO, BROWN]), "oXh<>sD^vPp"))


def look(family: str, label: str = "", variant: str = "", base: str = "") -> dict[str, Any]:
    """A method's colour, marker and dashes, the same in every figure. A variant keeps the colour and marker."""
    unlisted = *_SPARE[zlib.crc32(family.encode()) % len(_SPARE)], "-"
    colour, marker, dashes = _OF_A_PAPER.get(base) or _OF_A_FAMILY.get(family, unlisted)
    dashes, face = _OF_A_VARIANT.get(variant, (dashes, colour))
    return {"color": colour, "marker": marker, "linestyle": dashes, "markerfacecolor": face, "label": label or family}


def looks(methods: pd.DataFrame) -> Looks:
    """For the rows of a run's `methods` table. One that would look like an earlier one takes a spare look."""
    found, spare = Looks(), cycle(_SPARE)
    for row in methods.drop_duplicates("method").fillna("").to_dict("records"):
        family = row["family"] + " of one's own" * (row.get("own") is True)  # its class may be named like ours
        own = look(family, row["method"], row["variant"], row.get("base", ""))
        if any(other | {"label": row["method"]} == own for other in found.values()):
            colour, marker = next(spare)
            own |= {"color": colour, "marker": marker, "markerfacecolor": colour}
        found[row["method"]] = own
    return found


def curve(axes: Axes, x: Any, rows: pd.DataFrame, style: dict[str, Any], y: str = "value") -> None:
    """A line over its band from `ci_low` to `ci_high`."""
    axes.fill_between(x, rows["ci_low"], rows["ci_high"], color=style["color"], alpha=0.12, linewidth=0)
    _with_interval(axes.plot(x, rows[y], **style)[0], rows)


def dodged(axes: Axes, x: Any, rows: pd.DataFrame, style: dict[str, Any], shift: Any, y: str = "value") -> None:
    """A line with bars for its intervals, moved by `shift`, where bands would pile up."""
    axes.vlines(np.add(x, shift), rows["ci_low"], rows["ci_high"], color=style["color"], linewidth=0.6, alpha=0.5)
    _with_interval(axes.plot(np.add(x, shift), rows[y], **style)[0], rows)


def _with_interval(line: Any, rows: pd.DataFrame) -> None:
    setattr(line, INTERVAL, rows[["ci_low", "ci_high"]].to_numpy(float).T)


def is_named(line: Any) -> bool:
    return not str(line.get_label()).startswith(("_child", "_nolegend"))


def legend(figure: Figure, columns: int = 5) -> None:
    """One legend below all panels, with each label once."""
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    shown = {label: line for label, line in lines.items() if is_named(line)}
    widest = max((len(str(label)) for label in shown), default=0)
    columns = max(1, min(columns, int(16 * figure.get_figwidth() // (widest + 9))))
    figure.legend(list(shown.values()), list(map(str, shown)), loc="outside lower center", ncols=columns)


def log_axis(axis: Axis, ticks: Iterable[float] | None = None) -> None:
    """Make an axis logarithmic with plain numbers, since the usual labels need math text."""
    from matplotlib.ticker import FuncFormatter, NullFormatter, NullLocator

    getattr(axis.axes, f"set_{axis.axis_name}scale")("log")  # type: ignore[attr-defined]
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1000 else f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    if ticks is not None:
        axis.set_ticks(list(ticks))
        axis.set_minor_locator(NullLocator())
