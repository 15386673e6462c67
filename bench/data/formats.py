"""Read a file of any format into cells, each by its library's call. Nothing is ever unpickled."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from bench.data.cells import Cells, cells_of
from bench.data.columns import Columns, listed
from bench.data.lines import as_utf8
from bench.data.packed import Place, check_bytes, check_rows, unpacked
from bench.data.reading import Reading
from bench.data.text import read_text
from bench.errors import BenchError

_PARQUET = ".parquet", ".pq"
_PICKLES = ".pkl", ".pickle", ".npy", ".pt", ".joblib"
_UNREAD = ".xls", ".ods", ".tar", ".tgz", ".7z", ".rar", ".zst", ".zip", ".gz", ".bz2", ".xz"


def read_file(place: Place, reading: Reading, columns: Columns) -> Cells:
    try:
        return _read(place, reading, columns)
    except BenchError, MemoryError:
        raise
    except Exception as error:  # the libraries raise a dozen kinds for a damaged file
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0][:120] or type(error).__name__
        raise BenchError(f"cannot read {place.file} ({cause}); check the path and that the file is whole") from error


def _read(place: Place, reading: Reading, columns: Columns) -> Cells:
    name = place.name
    if place.file.suffix.lower() in _PARQUET:  # its size is checked in rows, not bytes
        return _parquet(place.file, name)
    content, suffix = unpacked(place)
    inner = Place(Path(name)) if place.file.suffix.lower() == ".zip" else place  # a zip's member names no sheet
    if suffix in _PICKLES:
        raise BenchError(f"{name} may be a pickle, which can run code when opened; save it as CSV, Parquet or .npz")
    if suffix in _UNREAD:
        raise BenchError(f"{name} is a {suffix} file, which is not read; unpack it, or save it as CSV or .xlsx")
    if suffix in _PARQUET:
        return _parquet(io.BytesIO(content), name)
    if suffix == ".npz":
        return _entries(sp.load_npz(_checked_zip(content, name)), name, first=0)
    if suffix == ".mat":
        return _matlab(io.BytesIO(content), inner, reading)
    if suffix == ".xlsx":
        return _workbook(_checked_zip(content, name), inner, reading, columns)
    content = as_utf8(content, name, reading.encoding)
    if content[:14].lower() == b"%%matrixmarket":
        return _matrix_market(content, name)
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(rb'\s*\{\s*"', content):
        return _json_lines(content, name)
    return read_text(content, name, reading, columns)


def _checked_zip(content: bytes, name: str) -> io.BytesIO:
    """Workbooks and .npz files are zips, which say how large they are."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), name)
    return io.BytesIO(content)


def _parquet(file: Path | io.BytesIO, name: str) -> Cells:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(file) as stored:
        check_rows(stored.metadata.num_rows, name)
        return cells_of(stored.read().to_pandas(ignore_metadata=True), name)


def _json_lines(content: bytes, name: str) -> Cells:
    import pyarrow.json

    whole = pyarrow.json.ReadOptions(block_size=len(content) + 1)  # so that errors count rows from the top
    try:
        return cells_of(pyarrow.json.read_json(pa.BufferReader(content), whole).to_pandas(), name)
    except pa.ArrowInvalid as error:
        cause = re.sub(r"(?<=in row )\d+", lambda row: str(int(row[0]) + 1), str(error))
        raise BenchError(f"{name}: {cause}; write one object a line, and one type for each key") from error


def _workbook(file: io.BytesIO, place: Place, reading: Reading, columns: Columns) -> Cells:
    import openpyxl

    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs store wrong ones, which would cut rows off
    tables = {sheet.title: sheet for sheet in sheets if any(len(row) - row.count(None) > 1 for row in sheet.values)}
    chosen = place.chosen(list(tables))
    # A sheet has titles and empty rows as text does, so the reader of text finds its table.
    frame = pd.DataFrame((dict(enumerate(row)) for row in tables[chosen].values), dtype=object)
    frame = frame.map(lambda cell: re.sub(r"[\r\n]+", " ", str(cell)), na_action="ignore")
    text = frame.to_csv(header=False, index=False, quoting=csv.QUOTE_ALL, lineterminator="\n").encode()
    cells = read_text(text, place.name, replace(reading, format="table", separator=",", quotes=True), columns)
    others = [sheet.title for sheet in sheets if sheet.title != chosen and not place.member]
    return replace(cells, notes=cells.notes + [f"{place.name}: sheets not used: {listed(others)}"] * bool(others))


def _matrix_market(content: bytes, name: str) -> Cells:
    import scipy.io

    check_rows(scipy.io.mminfo(io.BytesIO(content))[2], name)
    return _entries(scipy.io.mmread(io.BytesIO(content), spmatrix=False), name, first=1)


def _matlab(file: io.BytesIO, place: Place, reading: Reading) -> Cells:
    """A dense variable is a table unless the user says otherwise, as Ciao and Epinions are published so."""
    import scipy.io

    if scipy.io.matlab.matfile_version(file)[0] == 2:
        raise BenchError(f"{place.name} is in MATLAB's format 7.3, which is not read; save it with -v7")
    variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(file)}
    shape, kind = variables[chosen := place.chosen(list(variables))]
    if len(shape) != 2 or kind in ("cell", "struct", "char", "object"):
        raise BenchError(f"{place.name}: {chosen} is not a matrix of numbers; name a variable that is")
    if kind not in ("sparse", "logical"):
        check_bytes(8 * shape[0] * shape[1], place.name)
    matrix = scipy.io.loadmat(file, variable_names=[chosen], spmatrix=False)[chosen]
    if sp.issparse(matrix) or reading.format == "matrix":
        return _entries(matrix, place.name, first=1)
    return cells_of(pd.DataFrame(matrix), place.name)


def _entries(matrix: Any, name: str, first: int) -> Cells:
    """Ids are the numbers of rows and columns, counted from `first` as the format's own tools count them."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # SciPy trusts a file's indices
    stored = sp.coo_array(matrix)
    rows, columns = (numbers.astype("int64") + first for numbers in stored.coords)
    cells = cells_of(pd.DataFrame({0: rows, 1: columns, 2: stored.data}), name)
    note = f"{name}: ids are the numbers of its rows and columns, from {first}; those with no entry are left out"
    return replace(cells, unit="entry", notes=[note], pairs=True)
