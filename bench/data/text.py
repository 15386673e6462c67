"""Find the table in a text file as people save one. Arrow parses it; this finds its separator and first row."""

import re
from collections import Counter
from itertools import dropwhile
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bench.data.cells import Cells
from bench.data.columns import Columns
from bench.data.lines import Dialect, Lines, numeric
from bench.data.reading import Reading
from bench.errors import BenchError

_SEPARATORS = "\t", ";", ",", "|", "::", " "  # in order of preference: a file with semicolons may have decimal commas
_HEAD_LINES, _HEAD_BYTES, _MOST_TITLES = 300, 2**20, 20
_COMMENT_MARKS = "#", "%"

Rows = dict[int, list[str]]  # the cells of the first lines, by the lines' numbers


def read_text(content: bytes, name: str, reading: Reading, columns: Columns) -> Cells:
    head = [line for line in content[:_HEAD_BYTES].split(b"\n") if line.strip() and line[:1] not in b"#%"][:_HEAD_LINES]
    if not content or content.isspace():
        return Cells(name, pd.DataFrame())
    if reading.format == "adjacency":
        present = (each for each in _SEPARATORS if any(each.encode() in line for line in head))
        dialect = Dialect(reading.separator or next(present, " "), quotes=False)
        from_header = dropwhile(lambda row: not columns.is_header(row), _rows(head, dialect))
        if len(set(map(len, from_header))) != 1:  # with a header and even rows it is a table
            return _adjacency(Lines(content, name, dialect), columns)
    separator = reading.separator or _separator(head, name, reading, columns)
    lines = Lines(content, name, Dialect(separator, reading.quotes))
    header, width = _skip_to_rows(lines, reading, columns)
    frame = _parsed(lines, width, columns)
    if not content.isascii() or any(gap.encode() in content for gap in {" ", "\t"} - {separator}):
        frame = frame.apply(lambda cells: cells.str.strip())
    while header is None and frame.shape[1] > 2 and (frame.iloc[:, -1] == "").all():  # lines that end in a separator
        lines.notes.append(f"{name}: column {frame.shape[1]} is empty")
        frame = frame.iloc[:, :-1]
    return Cells(name, frame, header, "line", separator, lines.notes)


def _rows(head: list[bytes], dialect: Dialect) -> list[list[str]]:
    """The lines that `dialect` splits."""
    rows = (dialect.cells(dialect.tidied(line).decode(errors="ignore")) for line in head)
    return [row for row in rows if _is_split(row)]


def _is_split(row: list[str]) -> bool:
    return sum(map(bool, row)) >= 2


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """And how many rows have it. Titles come first, so later rows win a tie."""
    return Counter(map(len, reversed(rows))).most_common(1)[0]


def _separator(head: list[bytes], name: str, reading: Reading, columns: Columns) -> str:
    """The one that gives a known header, or else the most lines of one width."""
    split = {each: rows for each in _SEPARATORS if (rows := _rows(head, Dialect(each, reading.quotes)))}
    if not split:
        raise BenchError(f"{name} has no rows with two columns; say what parts them, as in dataset.separator=';'")

    def fit(separator: str) -> tuple[bool, float]:
        width, count = _usual_width(rows := split[separator])
        headers = (row for row in rows[:_MOST_TITLES] if separator != " " or len(row) == width)  # a title has spaces
        return any(map(columns.is_header, headers)), round(count / len(head), 1)

    # Spaces are common inside titles and cells, so they yield to a mark that parts half of the lines.
    marked = any(2 * len(split[each]) >= len(head) for each in split if not each.isspace())
    best = max(split, key=lambda each: (fit(each)[0], not (marked and each == " "), fit(each)[1]))
    for rival, rows in split.items():
        wider = _usual_width(rows)[0] > _usual_width(split[best])[0]
        if wider and fit(rival) >= fit(best) and all(rival in row[0] for row in split[best]):
            raise BenchError(f"{name} may have its columns parted by {best!r} or by {rival!r}; set dataset.separator")
    return best


def _skip_to_rows(lines: Lines, reading: Reading, columns: Columns) -> tuple[list[str] | None, int]:
    """Leave only rows of data in `lines`. Returns their header, if they have one, and their width."""
    comments = lines.text[lines.text.str.startswith(_COMMENT_MARKS)]
    top = lines.text.iloc[: len(comments) + _HEAD_LINES]
    head = {number: lines.dialect.cells(line.lstrip("#%")) for number, line in top.items()}
    rows = {number: row for number, row in head.items() if number not in comments.index and _is_split(row)}
    if not rows:
        raise BenchError(f"{lines.name} has no rows with two columns; check the file, and dataset.separator if set")
    width, _ = _usual_width(list(rows.values()))
    first = next(number for number, row in rows.items() if len(row) == width)
    for number in comments.index[comments.index < first][-_MOST_TITLES:]:  # as SNAP and NumPy write a header
        row = lines.dialect.cells(comments[number].lstrip("#% "))
        if len(row) == width and columns.is_header(row) and not columns.is_header(rows[first]):
            rows = {number: row} | rows

    at = _header_line(rows, first, reading.header, columns)
    header = None if at is None else rows[at]
    if header and not columns.is_header(header):
        lines.notes.append(f"{lines.name}: line {at} is taken for the header: {', '.join(header)[:60]}")
    width, start = len(header or rows[first]), at or first
    _skip_comments(lines, comments[comments.index > (at or 0)], comments.index[comments.index < (at or 0)], width)
    titles = [number for number in head if number < start and number not in comments.index]
    _check_titles(lines, rows, start, at is not None, reading.header, columns)
    lines.skip(titles, "title line(s)")
    if at is not None:
        copies = lines.text.index[lines.text.str.lower() == top.str.lower()[at]]  # joined files repeat the header
        lines.skip(copies[1:], "repeated header(s)")
        lines.text = lines.text.iloc[1:]
    return header, width


def _header_line(rows: Rows, first: int, said: bool | None, columns: Columns) -> int | None:
    """A line with known names, or else words above a column of numbers."""
    known = [number for number in list(rows)[:_MOST_TITLES] if columns.is_header(rows[number])]
    if said is False:  # the setting is for every file, and another may have a plain header
        known = [number for number in known if number <= first]
    if known:
        return min(known, key=lambda number: len(rows[number]) != len(rows[first]))
    if said is not None:
        return first if said else None
    names = rows[first]
    below = [row for number, row in rows.items() if number > first and len(row) == len(names)]
    over_numbers = any(all(numeric(column)) for column in zip(*below, strict=True))
    recurs = any(row[0] == names[0] or row[1] == names[1] for row in below)
    return first if not any(numeric(names)) and (over_numbers or columns.is_header(names, 1)) and not recurs else None


def _skip_comments(lines: Lines, below: pd.Series, above: pd.Index, width: int) -> None:
    """Below the header, a line as wide as a row may be one. Escaped ids start with %, so those are rows."""
    comments = list(above)
    for number, line in below.items():
        if line[1:2] in " #%" or len(lines.dialect.cells(line)) != width:
            comments.append(number)
        elif line[0] == "#":
            lines.refuse(number, "a comment, or an id that starts with #", "put a space after the #, or quote the id")
    lines.skip(comments, "comment(s)")


def _check_titles(lines: Lines, rows: Rows, start: int, header: bool, said: bool | None, columns: Columns) -> None:
    """Stop at a line above the table that may be a row. Titles are few, start with a word, and differ from the rows."""
    above = {number: numeric(row) for number, row in rows.items() if number < start}
    below = [numeric(row) for number, row in rows.items() if number >= start + header]
    for number, shape in above.items():
        starts_alike = any(shape[:2] == other[:2] for other in below)
        if not header and (shape[0] or starts_alike or len(above) >= len(below)):
            _refuse_ragged(lines, number, len(shape), len(rows[start]), columns)
        fits = starts_alike and (any(shape) or [False] * len(shape) in below)
        if not said and (shape[0] or fits or not below):
            lines.refuse(
                number,
                "a title, or a row above the header",
                f"set dataset.header=true if line {start} is the header, or dataset.header=false if both are rows",
            )


def _refuse_ragged(lines: Lines, number: int, found: int, width: int, columns: Columns) -> NoReturn:
    lines.refuse(
        number,
        f"{found} columns where the others have {width}",
        "mend the line, start it with '# ' to skip it, "
        f"or set dataset.{columns.prefix}format=adjacency if a line is a user and all their links",
    )


def _parsed(lines: Lines, width: int, columns: Columns) -> pd.DataFrame:
    if lines.text.empty:
        return pd.DataFrame()
    names, ragged = [str(place) for place in range(width)], list[pyarrow.csv.InvalidRow]()

    def stop(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            lines.joined(),
            # Threads would lose the row numbers that errors need.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=lines.dialect.mark,
                quote_char=lines.dialect.quotes is not False and '"',
                newlines_in_values=True,
                invalid_row_handler=stop,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        _refuse_ragged(lines, lines.text.index[ragged[0].number - 1], ragged[0].actual_columns, width, columns)
    return table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines.text.index)


def _adjacency(lines: Lines, columns: Columns) -> Cells:
    """Each line is a user, and then all their items or friends."""
    lines.skip(lines.text.index[lines.text.str.contains(r"^[#%][ #%]")], "comment(s)")
    for number in lines.text.index[lines.text.str.contains('^#|"')][:1]:
        lines.refuse(number, "a quote or a # in a list of ids", "remove it, or start a comment with '# '")
    worded = lines.text.str.contains(r"[^\d\t ,;:]")
    for number, line in lines.text.iloc[:1].items():
        above_numbers = not re.search(r"\d", line) and len(worded) > 1 and not worded.iloc[1:].any()
        if above_numbers or columns.is_header(lines.dialect.cells(line)):
            lines.skip([number], "header line(s)")
            worded = worded.iloc[1:]
    # Numbers may be parted in several ways at once, as in "7: 1, 2".
    gap = r"\D+" if not worded.any() else rf"(?:\s*{re.escape(lines.dialect.mark)}\s*)+"
    lines.text = lines.text.str.strip().str.rstrip(" \t:" + lines.dialect.mark)
    lines.skip(lines.text.index[~lines.text.str.contains(gap)], "line(s) with an id alone")
    lists = pc.split_pattern_regex(pa.array(lines.text), gap)
    users, lengths = pc.list_element(lists, 0), pc.list_value_length(lists).to_numpy() - 1
    if len(set(lengths)) == 1 and lengths[0] > 1 and len(users.unique()) < len(users):
        raise BenchError(
            f"{lines.name} looks like a table, as its lines are equally long and its users recur; "
            f"set dataset.{columns.prefix}format=table"
        )
    owners = np.repeat(np.arange(len(users)), lengths)
    pairs = pa.table({"0": users.take(owners), "1": pc.list_flatten(pc.list_slice(lists, 1))})
    frame = pairs.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines.text.index[owners])
    return Cells(lines.name, frame, None, "line", notes=lines.notes, pairs=True)
