"""One look for every figure: colours from Okabe and Ito or Tol, with markers and dashes for grey print."""

import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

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

_LOOKS = {  # by label, or by its part before a hyphen
    "Popularity": (GREY, "x", ":"),
    "Amazon": (GREEN, "s", "-"),
    "Cosine-1": (SKY, "v", ":"),
    "Cosine-10": (SKY, "^", "-"),
    "Cosine-100": (BLUE, "D", "-"),
    "Cosine-1000": (BLUE, "<", "--"),
    "Cosine-All": (INDIGO, ">", ":"),
    "Cosine": (INDIGO, "d", "-"),
    "Absorbing-1": (VERMILION, "h", ":"),
    "Absorbing": (VERMILION, "o", "-"),
    "Unbiased": (BROWN, "P", "--"),
    "MonteCarlo": (WINE, "*", ":"),
    "Spectral-A": (ORANGE, "p", "-."),
    "Spectral-B": (PURPLE, "X", "-."),
    "Learned": (BLACK, "*", "-"),
    "EASE": (WINE, "s", "-"),
    "RP3β": (OLIVE, "^", "-"),
    "PureSVD": (ORANGE, "v", "-"),
    "ItemKNN": (TEAL, "D", "-"),
    "PageRank": (BROWN, "p", "-"),
    "iALS": (PURPLE, "P", "-"),
    "Reduction": (BLACK, "o", "-"),
    "Exponential": (FOREST, "h", "-"),
    "Resistance": (BLUE, "^", "-"),
    "Stochastic": (ROSE, "D", "-"),
    "Heat": (ORANGE, "v", "-"),
    "Regularised": (INDIGO, "s", "-"),
}
_TWINS = {
    "wrapped": ("--", "white"),
    "unsigned": ("--", "white"),
    "blind": (":", "#bbbbbb"),
    "neighbours": ("-.", "white"),
}
_SPARE_COLOURS = FOREST, WINE, OLIVE, TEAL, INDIGO, BROWN, BLACK
_SPARE_MARKERS = "osD^vPXph"


def look(label: str) -> dict[str, Any]:
    """A method's colour, marker and dashes, the same in every figure. A twin keeps the colour and marker."""
    name, wrapped, _ = label.partition(" + ")
    name = name.removeprefix("Kernel-").capitalize() if name.startswith("Kernel-") else name
    spare = zlib.crc32(name.encode())
    unlisted = _SPARE_COLOURS[spare % len(_SPARE_COLOURS)], _SPARE_MARKERS[spare % len(_SPARE_MARKERS)], "-"
    colour, marker, dashes = _LOOKS.get(name) or _LOOKS.get(name.partition("-")[0], unlisted)
    dashes, face = _TWINS.get("wrapped" if wrapped else name.partition("-")[2], (dashes, colour))
    return {"color": colour, "marker": marker, "linestyle": dashes, "markerfacecolor": face, "label": label}


def curve(axes: "Axes", x: Any, rows: pd.DataFrame, style: dict[str, Any], y: str = "value") -> None:
    """A line over its band from `ci_low` to `ci_high`."""
    axes.fill_between(x, rows["ci_low"], rows["ci_high"], color=style["color"], alpha=0.12, linewidth=0)
    axes.plot(x, rows[y], **style)


def legend(figure: "Figure", columns: int = 5) -> None:
    """One legend below all panels, with each label once."""
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    shown = {label: line for label, line in lines.items() if not str(label).startswith(("_child", "_nolegend"))}
    widest = max((len(str(label)) for label in shown), default=0)
    columns = max(1, min(columns, int(16 * figure.get_figwidth() // (widest + 9))))
    figure.legend(list(shown.values()), list(map(str, shown)), loc="outside lower center", ncols=columns)


def log_axis(axis: "Axis", ticks: Iterable[float] | None = None) -> None:
    """Make an axis logarithmic with plain numbers, since the usual labels need math text."""
    from matplotlib.ticker import FuncFormatter, NullFormatter, NullLocator

    getattr(axis.axes, f"set_{axis.axis_name}scale")("log")  # type: ignore[attr-defined]
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1000 else f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    if ticks is not None:
        axis.set_ticks(list(ticks))
        axis.set_minor_locator(NullLocator())
