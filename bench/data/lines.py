"""The numbered lines of a text file. A line leaves them only with a note."""

import codecs
import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.errors import BenchError

_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_STAND_IN = "\x1f"  # for a separator of several bytes, since parsers take one


def as_utf8(content: bytes, name: str, encoding: str) -> bytes:
    """With plain line ends, and without the marks that editors put at a file's start and end."""
    mend = "set dataset.encoding, as in cp1252 or utf-16, or save the file as UTF-8"
    try:
        content = content.decode(encoding).encode()
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BenchError(f"{name}, line {line}: not {encoding} text; {mend}") from None
    if b"\0" in content:
        raise BenchError(f"{name} is not {encoding} text, as it holds zero bytes; {mend}")
    for mark, plain in ((b"\r\n", b"\n"), (b"\r", b"\n"), (codecs.BOM_UTF8, b""), (b"\x1a", b"")):
        if mark[:1] in content:  # looking for one byte is many times quicker than for two
            content = content.replace(mark, plain)
    return content


def numeric(cells: Sequence[str]) -> list[bool]:
    """Which cells are numbers. It tells a row of data from a title or a header."""
    return [bool(_NUMBER.fullmatch(cell)) for cell in cells]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool | None = None  # unset: honoured, unless they seem to swallow rows

    @property
    def mark(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def tidied(self, content: bytes) -> bytes:
        """With one `mark` between cells, and no space before an opening quote."""
        mark = self.mark.encode()
        if self.mark == _STAND_IN:
            content = content.replace(self.separator.encode(), mark)
        if self.mark == " " and any(gap in content for gap in (b"\t", b"  ", b"\n ", b" \n")):
            content = re.sub(rb"  +", b" ", content.replace(b"\t", b" ")).replace(b"\n ", b"\n").replace(b" \n", b"\n")
        elif b'"' in content and b" " in content:
            content = content.replace(mark + b' "', mark + b'"')
        return content.strip(b" ") if self.mark == " " else content

    def cells(self, line: str) -> list[str]:
        quoting = csv.QUOTE_NONE if self.quotes is False else csv.QUOTE_MINIMAL
        rows = csv.reader([line[:100_000]], delimiter=self.mark, quoting=quoting)  # type: ignore[arg-type]
        return [cell.strip() for cell in next(rows, [])]


def _as_string(content: bytes) -> pa.Array:
    """Without a copy."""
    return pa.LargeStringArray.from_buffers(1, pa.py_buffer(np.array([0, len(content)])), pa.py_buffer(content))


class Lines:
    """`text` holds the lines that are left, by their numbers. A quoted value's lines are joined to its first."""

    def __init__(self, content: bytes, name: str, dialect: Dialect) -> None:
        self.name, self.dialect, self.notes = name, dialect, list[str]()
        split = pc.split_pattern(_as_string(dialect.tidied(content)), "\n").flatten()
        split = split[:-1] if content.endswith(b"\n") else split
        self.text = pd.Series(pd.arrays.ArrowExtensionArray(split), pd.RangeIndex(1, len(split) + 1))
        if dialect.quotes is not False and b'"' in content:
            self._join_quoted()
        self.skip(self.text.index[self.text.str.lstrip(' \t\xa0,;"' + dialect.mark) == ""], "empty line(s)")

    def skip(self, numbers: Sequence[int] | pd.Index, what: str) -> None:
        if len(numbers):
            self._drop(numbers, f"skipped {len(numbers):,} {what}, from line {numbers[0]}{self._shown(numbers[0])}")

    def refuse(self, number: int, cause: str, mend: str) -> NoReturn:
        raise BenchError(f"{self.name}, line {number}: {cause}{self._shown(number)}; {mend}")

    def joined(self) -> pa.Buffer:
        chunks = pa.chunked_array(pa.array(self.text)).chunks
        lines = chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)  # concat_arrays copies even one chunk
        whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), pa.scalar("\n", lines.type))
        return whole.buffers()[2][: pc.binary_length(whole)[0].as_py()]

    def _drop(self, numbers: Sequence[int] | pd.Index, note: str) -> None:
        keep = np.ones(len(self.text), bool)
        keep[self.text.index.searchsorted(numbers)] = False
        self.text = self.text[keep]
        self.notes.append(f"{self.name}: {note}")

    def _shown(self, number: int) -> str:
        text = self.text.iloc[self.text.index.searchsorted(number)].replace(self.dialect.mark, self.dialect.separator)
        return f" ({text[:40]!r})" if text.strip() else ""

    def _join_quoted(self) -> None:
        mark = f"\\x{ord(self.dialect.mark):02x}"
        opened = '"(?:[^"]|"")*'
        left_open = f'^(?:(?:{opened}")?(?:[^"{mark}][^{mark}]*)?{mark})*{opened}$'
        starts = self.text.index[self.text.str.contains(left_open)]
        if starts.empty:
            return
        ends = self.text.index[~self.text.str.slice_replace(0, 0, '"').str.contains(left_open)]
        lines, records, continued = pa.array(self.text), dict[int, str](), list[int]()
        for start, after in zip(starts, ends.searchsorted(starts, side="right"), strict=True):
            if (continued and start <= continued[-1]) or lines[start - 1].as_py().startswith(("# ", "% ")):
                continue
            if after == len(ends):
                self._refuse_quote(start)
            parts = lines[start - 1 : ends[after]].to_pylist()
            self._check_quoted(start, parts)
            records[start] = "\n".join(parts)
            continued += range(start + 1, ends[after] + 1)
        if records:
            self.text.loc[list(records)] = list(records.values())
            self._drop(continued, f"joined {len(continued):,} line(s) to quoted values, from line {continued[0]}")

    def _check_quoted(self, start: int, parts: list[str]) -> None:
        try:
            cells = next(csv.reader(["\n".join(parts)], delimiter=self.dialect.mark, strict=True))
        except csv.Error:
            self._refuse_quote(start)
        if self.dialect.quotes:
            return
        numbers = [place for place, is_number in enumerate(numeric(cells)) if is_number][:1]  # most likely an id
        for part in parts[1:]:
            row = self.dialect.cells(part)
            if len(row) == len(cells) and all(numeric([row[place].strip(' "') for place in numbers])):
                self.refuse(
                    start,
                    "a quoted value takes in lines that look like rows",
                    "set dataset.quotes=false if they are rows, or dataset.quotes=true if they are its text",
                )

    def _refuse_quote(self, start: int) -> NoReturn:
        self.refuse(start, "a quote is not closed", "close it, or set dataset.quotes=false if quotes are plain text")
