"""Tables and charts as files. The same item always gives the same bytes, and users' text stays text."""

import io
import os
import re
import textwrap
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bench.console import as_printed
from bench.places import matplotlib_folder
from bench.report import latex
from bench.report.csv_text import csv
from bench.report.items import BEST, EMPHASIS_NOTE, SECOND, Chart, Item, Table, Text
from bench.report.style import RC

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EMPHASIS = {"github": {BEST: "**{}**", SECOND: "<ins>{}</ins>"}, "simple": {BEST: "{} (1)", SECOND: "{} (2)"}}

# Without a writable home, Matplotlib would warn, and list the fonts again in every process.
if not os.environ.get("MPLCONFIGDIR") and (_folder := matplotlib_folder()):
    os.environ["MPLCONFIGDIR"] = str(_folder)


def files(item: Item) -> dict[str, bytes]:
    if isinstance(item, Text):
        return {item.name: item.text.encode()}
    if isinstance(item, Table):
        texts = {
            "md": _titled(item),
            "csv": csv(item.frame.set_axis(item.headings(), axis=1)),
            "tex": latex.table(item),
        }
        return {f"{item.name}.{suffix}": text.encode() for suffix, text in texts.items()}
    import matplotlib.style

    pictures = {f"{item.name}.tex": latex.figure(item).encode()} if item.paper else {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn, style = _drawn(item)
        with matplotlib.style.context(["default", style]):
            for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
                drawn.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
                drawn.set_layout_engine("none")  # laying out is half the cost, and once is enough
                pictures[f"{item.name}.{suffix}"] = buffer.getvalue()
    return pictures


def figure(chart: Chart) -> Figure:
    return _drawn(chart)[0]


def _drawn(chart: Chart, style: dict[Any, Any] = RC) -> tuple[Figure, dict[Any, Any]]:
    """The figure, and the style to save it in: the house style, with more fonts if its text needs them."""
    import matplotlib.style
    from matplotlib.figure import Figure

    from bench.report.fonts import extra_families

    with matplotlib.style.context(["default", style]):
        drawn = Figure(figsize=chart.size, layout="constrained")
        chart.draw(drawn)
        if not chart.paper:
            drawn.suptitle(textwrap.fill(chart.title, int(13.5 * chart.size[0])))
        if style is RC and (extra := extra_families(drawn)):
            # Many such fonts have PostScript outlines, which Matplotlib embeds wrongly as type 42.
            return _drawn(chart, RC | {"font.family": [*matplotlib.rcParams["font.family"], *extra], "pdf.fonttype": 3})
    return drawn, style


def terminal(table: Table) -> str:
    grid = _grid(table, as_printed, "simple")
    note = table.note.replace(EMPHASIS_NOTE, "(1) marks the best and (2) the second.")
    return "\n".join([table.title, "", grid, "", textwrap.fill(as_printed(note), 110)]).rstrip()


def markdown(table: Table) -> str:
    own = f"{_grid(table, _plain, 'github')}\n\n{_plain(table.note)}".rstrip() + "\n"
    return f"{own}\n{_titled(table.detail)}" if table.detail else own


def _titled(table: Table) -> str:
    return f"**{_plain(table.title)}**\n\n{markdown(table)}"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*|<>$~&]|(?<!\w)_|_(?!\w)|\](?=\())", r"\\\1", text).replace("\n", " ")


def _grid(table: Table, escape: Callable[[str], str], layout: str) -> str:
    from tabulate import tabulate

    rows = [table.headings(), *table.cells()]
    header, *body = ([escape(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell)) for cell in row] for row in rows)
    for (row, column), kind in table.emphasis.items():
        body[row][column] = _EMPHASIS[layout][kind].format(body[row][column])
    if layout == "simple" and table.frame.columns.nlevels > 1:  # two short lines fit a terminal better than a long one
        header = ["\n".join(escape(" ".join(str(part).split())) for part in name) for name in table.frame]
    return tabulate(body, header, layout, disable_numparse=True)
