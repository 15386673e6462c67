"""Tables and charts as files. The same item always gives the same bytes, and users' text stays text."""

import io
import os
import re
import textwrap
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pandas as pd

from bench.console import as_printed
from bench.places import matplotlib_folder
from bench.report.csv_text import csv
from bench.report.items import Chart, Item, Table
from bench.report.style import RC

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "*": "{*}", "\n": " ", "–": "--", "§": r"\S{}"},
    **{"α": r"$\alpha$", "β": r"$\beta$", "γ": r"$\gamma$", "λ": r"$\lambda$", "∞": r"$\infty$", "×": r"$\times$"},
    "Σ": r"$\Sigma$",
    **{"ₚ": "$_p$", "ᵤ": "$_u$", "ᵀ": r"$^\top$", "−": "$-$", "≥": r"$\geq$", "≤": r"$\leq$", "√": r"$\surd$"},
}

# Without a writable home, Matplotlib would warn, and list the fonts again in every process.
if not os.environ.get("MPLCONFIGDIR") and (_folder := matplotlib_folder()):
    os.environ["MPLCONFIGDIR"] = str(_folder)


def files(item: Item) -> dict[str, bytes]:
    if isinstance(item, Table):
        texts = {"md": _titled(item), "csv": csv(item.frame), "tex": latex(item)}
        return {f"{item.name}.{suffix}": text.encode() for suffix, text in texts.items()}
    import matplotlib.style

    pictures = {}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn, style = _drawn(item)
        with matplotlib.style.context(["default", style]):
            for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
                drawn.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
                drawn.set_layout_engine("none")  # laying out is half the cost, and once is enough
                pictures[f"{item.name}.{suffix}"] = buffer.getvalue()
    return pictures


def figure(chart: Chart) -> "Figure":
    return _drawn(chart)[0]


def _drawn(chart: Chart, style: dict[Any, Any] = RC) -> tuple["Figure", dict[Any, Any]]:
    """The figure, and the style to save it in: the house style, with more fonts if its text needs them."""
    import matplotlib.style
    from matplotlib.figure import Figure

    from bench.report.fonts import extra_families

    with matplotlib.style.context(["default", style]):
        drawn = Figure(figsize=chart.size, layout="constrained")
        chart.draw(drawn)
        drawn.suptitle(textwrap.fill(chart.title, int(13.5 * chart.size[0])))
        if style is RC and (extra := extra_families(drawn)):
            # Many such fonts have PostScript outlines, which Matplotlib embeds wrongly as type 42.
            return _drawn(chart, RC | {"font.family": [*matplotlib.rcParams["font.family"], *extra], "pdf.fonttype": 3})
    return drawn, style


def terminal(table: Table) -> str:
    grid = _grid(table, as_printed, "simple")
    return "\n".join([table.title, "", grid, "", textwrap.fill(as_printed(table.note), 110)]).rstrip()


def markdown(table: Table) -> str:
    own = f"{_grid(table, _plain, 'github')}\n\n{_plain(table.note)}".rstrip() + "\n"
    return f"{own}\n{_titled(table.detail)}" if table.detail else own


def _titled(table: Table) -> str:
    return f"**{_plain(table.title)}**\n\n{markdown(table)}"


def latex(table: Table) -> str:
    """A booktabs table that shrinks to the line where it must. Needs the packages booktabs and graphicx."""
    escape = str.maketrans(_LATEX)
    rows = _rows(table)
    header, *body = (" & ".join(cell.translate(escape) for cell in row) + r" \\" for row in rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    columns = "".join("p{6cm}" if width > 45 else "l" for width in widths)
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{f'{table.title}. {table.note}'.strip().translate(escape)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            "\\end{table}\n",
        ]
    )


def _plain(text: str) -> str:
    return re.sub(r"([\\`*|<>$~&]|(?<!\w)_|_(?!\w)|\](?=\())", r"\\\1", text).replace("\n", " ")


def _rows(table: Table) -> list[list[str]]:
    rows = [table.frame.columns, *table.frame.itertuples(index=False)]
    return [["" if pd.isna(cell) else str(cell) for cell in row] for row in rows]


def _grid(table: Table, escape: Callable[[str], str], layout: str) -> str:
    from tabulate import tabulate

    header, *body = ([escape(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell)) for cell in row] for row in _rows(table))
    return tabulate(body, header, layout, disable_numparse=True)
