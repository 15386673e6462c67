"""A chart of curves as data for Plotly, read off its Matplotlib figure so that each chart is drawn in one place."""

import html
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.report.items import Chart
from bench.report.render import figure
from bench.report.style import INTERVAL, is_named

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.lines import Line2D

_DASHES = {"--": "dash", ":": "dot", "-.": "dashdot"}
_SYMBOLS = {
    **{"s": "square", "D": "diamond", "d": "diamond-tall", "p": "pentagon", "h": "hexagon", "*": "star"},
    **{"^": "triangle-up", "v": "triangle-down", "<": "triangle-left", ">": "triangle-right"},
    **{"P": "cross", "X": "x", "x": "x-thin"},
}


def panels(chart: Chart) -> dict[str, Any] | None:
    """None for a chart with more in it than curves and their intervals, which stays a picture."""
    every = figure(chart).axes
    lines = [line for axes in every for line in axes.get_lines()]
    others = sum(len(axes.images) + len(axes.patches) + len(axes.texts) + len(axes.collections) for axes in every)
    named = {str(line.get_label()): _colour(line.get_color()) for line in lines if is_named(line)}
    if not named or others > sum(hasattr(line, INTERVAL) for line in lines):
        return None
    names = {
        side: next((text for axes in every if (text := getattr(axes, side).get_label_text())), "")
        for side in ("xaxis", "yaxis")
    }
    return {"curves": list(named.items()), "panels": [_panel(axes, names) for axes in every]}


def _panel(axes: Axes, names: dict[str, str]) -> dict[str, Any]:
    """Places are shares of the panel's sides, so that any scale carries over. The hover text has the values."""
    layout = {side: _axis(getattr(axes, side), name) for side, name in names.items()}
    return {"title": axes.get_title(), "data": [_trace(axes, line) for line in axes.get_lines()], "layout": layout}


def _axis(axis: Axis, usual_name: str) -> dict[str, Any]:
    ticks, ends = np.asarray(axis.get_majorticklocs(), float), axis.get_view_interval()
    low, high, *places = axis.get_transform().transform(np.array([*ends, *ticks]))
    return {
        "title": {"text": html.escape(axis.get_label_text() or usual_name, quote=False), "standoff": 6},
        "tickvals": _numbers((np.array(places) - low) / (high - low)),
        "ticktext": [html.escape(text, quote=False) for text in axis.get_major_formatter().format_ticks(list(ticks))],
        **{"range": [0, 1], "fixedrange": True, "automargin": True, "zeroline": False, "showline": True},
    }


def _trace(axes: Axes, line: Line2D) -> dict[str, Any]:
    (x, y), label = np.asarray(line.get_xydata()).T, str(line.get_label())
    to_shares, colour = (line.get_transform() - axes.transAxes).transform, _colour(line.get_color())
    across, up = to_shares(np.column_stack([x, y])).T
    marker = {"symbol": _SYMBOLS.get(str(line.get_marker()), "circle"), "line": {"color": colour, "width": 1}}
    drawn = ["lines"] * (line.get_linestyle() != "None") + ["markers"] * (line.get_marker() != "None")
    trace = {
        **{"x": _numbers(across), "y": _numbers(up), "meta": label, "mode": "+".join(drawn), "cliponaxis": False},
        "line": {"color": colour, "dash": _DASHES.get(str(line.get_linestyle()), "solid"), "width": 1.5},
        "marker": marker | {"color": _colour(line.get_markerfacecolor()), "size": 6 if len(x) < 40 else 3},
        "hoverinfo": "text" if is_named(line) else "skip",
    }
    texts = [
        f"{html.escape(label, quote=False)}<br>{_named(axes, at)}: {value:.4g}" for at, value in zip(x, y, strict=True)
    ]
    if hasattr(line, INTERVAL):
        low, high = getattr(line, INTERVAL)
        below, above = (np.abs(to_shares(np.column_stack([x, end]))[:, 1] - up) for end in (low, high))
        trace["error_y"] = {"array": _numbers(above), "arrayminus": _numbers(below), "width": 0, "thickness": 0.7}
        texts = [
            text + f" [{a:.4g}, {b:.4g}]" * bool(np.isfinite(a)) for text, a, b in zip(texts, low, high, strict=True)
        ]
    return trace | {"hovertext": texts}


def _named(axes: Axes, x: float) -> str:
    """Ticks one apart number groups, and a point may stand a little beside its own."""
    ticks = list(axes.get_xticks())
    if (
        len(ticks)
        and np.array_equal(ticks, ticks[0] + np.arange(len(ticks)))
        and (round(x) in ticks)
        and abs(x - round(x)) < 0.3
    ):
        return html.escape(axes.xaxis.get_major_formatter().format_ticks(ticks)[ticks.index(round(x))], quote=False)
    return f"{x:.4g}"


def _colour(colour: Any) -> str:
    from matplotlib.colors import to_hex

    return to_hex(colour)


def _numbers(values: np.ndarray) -> list[float | None]:
    return [round(float(value), 4) if np.isfinite(value) else None for value in values]
