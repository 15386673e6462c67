"""Find the table in a text file as people save one. Arrow parses it; this finds its separator and first line."""

import codecs
import csv
import gzip
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from bench.data.columns import Columns
from bench.errors import BenchError

MOST_BYTES = 2 * 10**9
_SEPARATORS = "\t", ";", ",", "|", " "  # in order of preference: a file with semicolons may have decimal commas
_HEAD_LINES, _HEAD_BYTES = 300, 2**20
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame  # text, with a column for each role, indexed by line
    separator: str = ""
    by_position: bool = False
    notes: list[str] = field(default_factory=list)


def read_text(path: Path, columns: Columns) -> Cells:
    content = _content(path)
    lines = content[:_HEAD_BYTES].decode(errors="ignore").split("\n")[:_HEAD_LINES]
    separator, width = _separator(lines, path, columns)
    rows = [_cells(line.lstrip("#% "), separator) for line in lines]
    data = [n for n, row in enumerate(rows) if len(row) == width and _filled(row) >= 2 and not _is_comment(lines[n])]
    header = _header(rows, data, width, columns)
    first = data[0] if header is None else header + 1
    places = columns.by_position(width, path.name) if header is None else columns.in_header(rows[header], path.name)
    titles = [line for line in lines[: first - (header is not None)] if line.strip(" \t;,") and not _is_comment(line)]
    notes = [f"{path.name}: skipped {len(titles)} title line(s), from {titles[0][:40]!r}"] if titles else []

    frame = _parsed(_body(content, first, separator, path), first, separator, width, path)
    for unwanted in ([""] * width, *([] if header is None else [rows[header]])):  # joined files repeat the header
        suspects = frame[frame["0"] == unwanted[0]]
        if len(dropped := suspects.index[(suspects == unwanted).all(axis=1)]):
            frame = frame[~frame.index.isin(dropped)]
    chosen = pd.DataFrame({role: frame.iloc[:, places[role]] for role in sorted(places, key=places.__getitem__)})
    return Cells(chosen, separator, header is None, notes)


def _content(path: Path) -> bytes:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        content = file.read(MOST_BYTES + 1 if path.suffix.lower() == ".gz" else -1)
    if len(content) > MOST_BYTES:
        raise BenchError(f"{path.name} unpacks to over {MOST_BYTES / 1e9:g} GB, the limit; use a sample of it")
    try:
        content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BenchError(f"{path.name}, line {line}: not UTF-8 text; save the file as CSV UTF-8 or Parquet") from None
    content = content.removeprefix(codecs.BOM_UTF8)
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _is_comment(line: str) -> bool:
    return line.startswith(("#", "%"))


def _cells(line: str, separator: str) -> list[str]:
    line = line.replace("\t", " ").strip() if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _separator(lines: list[str], path: Path, columns: Columns) -> tuple[str, int]:
    """The separator that gives a known header, or else the most lines of one width, and that width."""
    options = list[tuple[bool, float, int, str, int]]()
    for separator in _SEPARATORS:
        rows = [row for line in lines if not _is_comment(line) and _filled(row := _cells(line, separator)) >= 2]
        widths = Counter(len(row) for row in reversed(rows))
        headers = [row for row in rows[:20] if columns.is_header(row) and (separator != " " or widths[len(row)] > 1)]
        if rows:
            width = len(headers[-1]) if headers else widths.most_common(1)[0][0]
            options.append((bool(headers), round(widths[width] / len(lines), 1), -len(options), separator, width))
    if not options:
        raise BenchError(
            f"{path.name} has no rows with two columns; separate them by commas, semicolons, tabs or spaces"
        )
    return max(options)[-2:]


def _header(rows: list[list[str]], data: list[int], width: int, columns: Columns) -> int | None:
    """The line of a header with known names, which may be a comment, or of words above columns of numbers."""
    for line, row in enumerate(rows[: data[0] + 20]):
        if len(row) == width and columns.is_header(row):
            return line
    first, rest = rows[data[0]], [rows[line] for line in data[1:]]
    numeric = [place for place in range(width) if rest and all(_NUMBER.fullmatch(row[place]) for row in rest)]
    words = not any(_NUMBER.fullmatch(cell) for cell in first)
    seen_below = any(cell == other for row in rest for cell, other in zip(first[:2], row, strict=False))
    return data[0] if words and (numeric or columns.is_header(first, 1)) and not seen_below else None


def _body(content: bytes, first: int, separator: str, path: Path) -> bytes:
    """A newline, then the lines from `first` on, with comments and blanks emptied so that lines keep their numbers."""
    skipped = sum(len(line) + 1 for line in content[:_HEAD_BYTES].split(b"\n")[:first])
    body = b"".join([b"\n", memoryview(content)[skipped:], b"\n" * (skipped >= len(content))])
    mark = re.escape(separator.encode())
    if b"#" in body or b"%" in body:  # here and below, looking for one byte is many times quicker than for two
        body = re.sub(rb"\n[#%](?:[ #%][^\n]*|[^\n" + mark + rb"]*(?=\n|$))", b"\n", body)
        if (start := body.find(b"\n#")) >= 0:
            line = first + body.count(b"\n", 0, start + 1)
            raise BenchError(
                f"{path.name}, line {line}: a comment, or an id that starts with #? "
                "Put a space after the #, or quote the id"
            )
    if separator == " " and any(gap in body for gap in (b"\t", b"  ", b"\n ", b" \n")):
        body = re.sub(rb"  +", b" ", body.replace(b"\t", b" ")).replace(b"\n ", b"\n").replace(b" \n", b"\n")
    elif separator != " " and b'"' in body:
        body = body.replace(separator.encode() + b' "', separator.encode() + b'"')
    return body.replace(b"\x1a", b"")  # DOS's mark for the end of a file


def _parsed(body: bytes, first: int, separator: str, width: int, path: Path) -> pd.DataFrame:
    names, ragged, blank = [str(place) for place in range(width)], list[Any](), list[Any]()

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        (ragged if row.text.strip(" \t" + separator) else blank).append(row)
        return "error" if ragged else "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body)[1:],
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),  # threads lose the line numbers
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise BenchError(
                f"{path.name} cannot be parsed ({error}); look for a quote that is never closed"
            ) from error
        raise BenchError(
            f"{path.name}, line {first + ragged[0].number}: {ragged[0].actual_columns} columns where the others have "
            f"{width}, in {ragged[0].text[:60]!r}; mend or remove the line"
        ) from None
    lines = first + np.delete(np.arange(1, len(table) + len(blank) + 1), [row.number - 1 for row in blank])
    frame = table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(lines)
    padded = not body.isascii() or any(gap in body for gap in {b" ", b"\t"} - {separator.encode()})
    return frame.apply(lambda cells: cells.str.strip()) if padded else frame
