"""Tables and charts as files. The same item always gives the same bytes, and users' text stays text."""

import io
import re
import textwrap
import warnings
from typing import TYPE_CHECKING

import pandas as pd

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
_FORMULA = r"^(?![-+]?[\d.]+(?:[eE][-+]?\d+)?(?: \[[-+\d., ]*\])?$)(?=[=+\-@\t\r])"


def files(item: Item) -> dict[str, bytes]:
    if isinstance(item, Table):
        texts = {"md": f"**{_plain(item.title)}**\n\n{markdown(item)}", "csv": csv(item.frame), "tex": latex(item)}
        return {f"{item.name}.{suffix}": text.encode() for suffix, text in texts.items()}
    import matplotlib.style

    pictures = {}
    with matplotlib.style.context(["default", RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn = figure(item)
        for suffix, metadata in (("png", {"Software": None}), ("pdf", {"CreationDate": None})):
            drawn.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
            drawn.set_layout_engine("none")  # laying out is half the cost, and once is enough
            pictures[f"{item.name}.{suffix}"] = buffer.getvalue()
    return pictures


def figure(chart: Chart) -> "Figure":
    import matplotlib.style
    from matplotlib.figure import Figure

    with matplotlib.style.context(["default", RC]):
        drawn = Figure(figsize=chart.size, layout="constrained")
        chart.draw(drawn)
        drawn.suptitle(textwrap.fill(chart.title, int(13.5 * chart.size[0])))
    return drawn


def csv(frame: pd.DataFrame, float_format: str | None = None) -> str:
    return _inert(frame).to_csv(index=False, lineterminator="\n", float_format=float_format)


def long_csv(frame: pd.DataFrame) -> bytes:
    """Arrow writes millions of rows ten times faster than pandas, but quotes all text."""
    import pyarrow.csv

    buffer = io.BytesIO()
    buffer.write(",".join(frame.columns).encode() + b"\n")
    table = pyarrow.Table.from_pandas(_inert(frame), preserve_index=False)
    pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(include_header=False))
    return buffer.getvalue()


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        distinct = (cell for cell in frame[name].unique() if isinstance(cell, str) and cell[:1] in "=+-@\t\r")
        if risky := [cell for cell in distinct if re.match(_FORMULA, cell)]:
            safe[name] = frame[name].where(~frame[name].isin(risky), "'" + frame[name].astype(str))
    return safe


def terminal(table: Table) -> str:
    header, *body = _aligned([[re.sub(r"[\x00-\x1f\x7f]", " ", cell) for cell in row] for row in _rows(table)])
    lines = ["  ".join(row).rstrip() for row in (header, ["─" * len(cell) for cell in header], *body)]
    return "\n".join([table.title, "", *lines, "", textwrap.fill(table.note, 110)]).rstrip()


def markdown(table: Table) -> str:
    header, *body = _aligned([[_plain(cell) for cell in row] for row in _rows(table)])
    lines = [f"| {' | '.join(row)} |" for row in (header, ["-" * len(cell) for cell in header], *body)]
    return "\n".join([*lines, "", _plain(table.note)]).rstrip() + "\n"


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


def _aligned(rows: list[list[str]]) -> list[list[str]]:
    widths = [min(60, max(map(len, column))) for column in zip(*rows, strict=True)]
    return [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
