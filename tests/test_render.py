"""Users' text in tables, CSV files, consoles and pictures."""

import io
import sys

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import example, given
from hypothesis import strategies as st

from bench.console import spell_out_streams
from bench.report import render
from bench.report.csv_text import csv, long_csv, restored
from bench.report.items import Chart, Table


def table(*labels):
    return Table("t", "Title", pd.DataFrame({"Method": labels, "Rₚ": "0.10"}, index=range(len(labels))))


def read(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def test_cells_stay_text_and_wide_ones_align():
    assert render.terminal(table("007", "1e3")).splitlines()[4:] == ["007       0.10", "1e3       0.10"]
    assert render.terminal(table("方法", "a\n\x1b\x9bb")).splitlines()[4:] == ["方法      0.10", "a   b     0.10"]


def test_markdown_is_escaped():
    assert render.markdown(table("方法", "a|*\r<")).splitlines()[2:] == [
        r"| 方法     | 0.10 |",
        r"| a\|\* \< | 0.10 |",
    ]


def test_a_table_may_have_no_rows():
    assert render.markdown(table()).splitlines()[0].split() == ["|", "Method", "|", "Rₚ", "|"]


def test_a_narrow_console_gets_words_and_straight_columns(monkeypatch):
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    spell_out_streams()
    print(render.terminal(table("RP3β", "方法", "Zoë")))
    print("E[Rᵤ] ≥ α × Σλ ─ Aᵀ", file=sys.stderr)
    header, _, *rows = sys.stdout.buffer.getvalue().decode("cp1252").splitlines()[2:]
    assert [row.split()[0] for row in rows] == ["RP3beta", r"\u65b9\u6cd5", "Zoë"]
    assert {row.index("0.10") for row in rows} == {header.index("R_p")}
    assert sys.stderr.buffer.getvalue().decode("cp1252").strip() == "E[R_u] >= alpha × Sigmalambda - A^T"


def test_the_command_line_spells_out_its_errors(cli):
    assert "beta" in cli("experiment='β'", status=1, env={"PYTHONIOENCODING": "ascii"}).stderr


def test_formulas_are_guarded_and_numbers_are_not():
    frame = pd.DataFrame({"=h": pd.Categorical(["=a", "'=a", "'a", "-1.5", "+0.1 [-0.2, +0.3]", "-a"])})
    for text in (csv(frame), long_csv(frame).decode()):
        assert read(text)["'=h"].tolist() == ["'=a", "''=a", "'a", "-1.5", "+0.1 [-0.2, +0.3]", "'-a"]


@given(st.lists(st.text("'=+-@\t\r\n\",a1. ", min_size=1), min_size=1))
@example(["=a", "'=a", "''=a", "'", "'-1", "a\r=b"])
def test_the_guard_is_exactly_reversible(labels):
    frame = pd.DataFrame({labels[0]: labels, "other": "x"})
    pd.testing.assert_frame_equal(restored(read(csv(frame))), frame)


def test_restoring_keeps_numbers_and_gaps():
    frame = pd.DataFrame({"method": ["=a", float("nan")], "value": [-1.0, None]})
    pd.testing.assert_frame_equal(restored(pd.read_csv(io.StringIO(csv(frame)))), frame)


@pytest.fixture
def _installed_fonts(tmp_path, monkeypatch):
    """Two fonts of one character each, and a damaged one."""
    for family, character in (("Han", "方"), ("Hangul", "한")):
        pen, font = TTGlyphPen(None), FontBuilder(1000)
        pen.moveTo((0, 0))
        pen.lineTo((500, 800))
        pen.lineTo((1000, 0))
        pen.closePath()
        glyphs = dict.fromkeys((".notdef", "only"), pen.glyph())
        font.setupGlyphOrder(list(glyphs))
        font.setupCharacterMap({ord(character): "only"})
        font.setupGlyf(glyphs)
        font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
        font.setupHorizontalHeader(ascent=800, descent=-200)
        font.setupNameTable({"familyName": family, "styleName": "Regular", "psName": family})
        font.setupOS2()
        font.setupPost()
        font.save(tmp_path / f"{family}.ttf")
    (tmp_path / "damaged.ttf").write_text("not a font")
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", lambda: list(map(str, tmp_path.glob("*.ttf"))))


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.usefixtures("_installed_fonts")
def test_installed_fonts_are_used_only_where_a_chart_needs_them():
    def chart(title, tick):
        return Chart("c", title, lambda figure: figure.subplots().bar([tick], [1]), size=(2, 1))

    before = render.files(chart("Rₚ", "β"))
    render.figure(chart("方", "한")).savefig(io.BytesIO())
    assert all(name in render.files(chart("方", "한"))["c.pdf"] for name in (b"+Han ", b"+Hangul"))
    assert render.files(chart("Rₚ", "β")) == before
    assert render.files(chart("法", "a")).keys() == before.keys()  # no font has it
