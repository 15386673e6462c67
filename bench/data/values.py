"""Read the ids, numbers and times in a user's table. What could be read two ways is refused, never guessed."""

import warnings
from contextlib import suppress
from typing import NoReturn

import numpy as np
import pandas as pd

from bench.data.links import exact_ids
from bench.data.reading import Decimal
from bench.errors import BenchError

# As pandas, printf, NumPy and R write a whole float. Three zeros are left out, since 1.000 may be a thousand.
_WHOLE_FLOAT = r"-?\d+[.,](?:00?|0{4,})|\d\.\d{15,}e\+\d\d|\d[eE]\+0\d"
_ROUNDED = r"\d(?:[.,]\d+)?[eE]\+\d+"  # as spreadsheets write a long number


def refuse(cells: pd.Series, bad: pd.Series | np.ndarray, source: str, why: str) -> NoReturn:
    """`source` names the file and its unit, such as "plays.csv, line"."""
    first = int(np.argmax(bad))
    raise BenchError(f"{source} {cells.index[first]}: {cells.name} {str(cells.iloc[first])[:40]!r} {why}")


def ids(cells: pd.Series, source: str, from_file: bool, notes: list[str]) -> pd.Categorical:
    """Ids from files are text, so that formats can be mixed. A column of 27.0 and the like is whole numbers."""
    codes, distinct = pd.factorize(cells)
    if (codes < 0).any():
        refuse(cells, codes < 0, source, "is empty; give an id, or remove the row")
    names = exact_ids(distinct, f"{source.rpartition(',')[0]}: {cells.name}")
    if names.dtype.kind not in "iu":

        def check(bad: np.ndarray, why: str) -> None:
            if bad.any():
                refuse(cells, bad[codes], source, why)

        check(names == "", "is empty; give an id, or remove the row")
        check(from_file & names.str.contains("\n", regex=False), "runs over several lines; close its quote")
        floats = names.str.fullmatch(f"(?:{_WHOLE_FLOAT})")
        if (floats | names.str.fullmatch(rf"(?:-?\d+|{_ROUNDED})")).all():
            lost = "went through a float, which loses digits; export the ids again as text or whole numbers"
            check(names.str.fullmatch(_ROUNDED) & ~floats, lost)
            if floats.any():
                values = names.where(floats, "0").str.replace(",", ".").to_numpy(dtype=float)
                check((abs(values) >= 2**53) | (values % 1 != 0), lost)
                notes.append(
                    f"{source.rpartition(',')[0]}: {cells.name} ids such as {names[floats][0]} are whole numbers"
                )
                names = names.where(~floats, values.astype(np.int64).astype(str))
    places, names = (names.astype(str) if from_file else names).factorize()
    return pd.Categorical.from_codes(places[codes], names, validate=False)


def numbers(cells: pd.Series, source: str, setting: str, decimal: Decimal = None, separator: str = "") -> np.ndarray:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = pd.Series(distinct)
    if values.dtype.kind not in "iufb":
        text = values.astype(str).str.replace("−", "-")
        if decimal is None:
            decimal = "comma" if text.str.contains(",").any() else "point"
            mark = "," if decimal == "comma" else "."
            grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+")
            if (
                (mark == "," or separator == ";")
                and grouped.any()
                and grouped[text.str.contains(mark, regex=False)].all()
            ):
                refuse(
                    cells,
                    grouped.to_numpy()[codes],
                    source,
                    "may be thousands or a fraction; set dataset.decimal=point or dataset.decimal=comma",
                )
        else:
            text = text.str.replace(r"[,](?=\d{3}\b)" if decimal == "point" else r"[.](?=\d{3}\b)", "", regex=True)
        if decimal == "comma":
            text = text.where(~text.str.contains(".", regex=False), "").str.replace(",", ".")
        values = pd.to_numeric(text, errors="coerce")
    parsed = values.to_numpy(dtype=np.float64, na_value=np.nan)[codes]
    if not np.isfinite(parsed).all():
        refuse(
            cells,
            ~np.isfinite(parsed),
            source,
            f"is not a number like the others; mend it, or set {setting}=none",
        )
    return parsed


def times(cells: pd.Series, source: str, time_format: str | None, decimal: Decimal) -> np.ndarray:
    """Anything that sorts in order of time: numbers as they are, and dates as nanoseconds."""
    if cells.dtype.kind in "iuf" or (not time_format and cells.dtype.kind != "M" and is_number(cells.iloc[0])):
        if cells.dtype.kind != "f" and not cells.hasnans:
            with suppress(ValueError, TypeError, OverflowError):  # floats would round nanoseconds
                return cells.astype("int64[pyarrow]").to_numpy(dtype=np.int64)
        return numbers(cells, source, "dataset.time_column", decimal)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    readings = [pd.to_datetime(distinct, format=time_format or "ISO8601", errors="coerce", utc=True)]
    if not time_format and readings[0].isna()[0]:
        with warnings.catch_warnings(action="ignore"):
            readings = [pd.to_datetime(distinct, dayfirst=first, errors="coerce", utc=True) for first in (False, True)]
    whole = [reading for reading in readings if not reading.hasnans]
    mend = "set dataset.time_format, as in %d/%m/%Y, or dataset.time_column=none"
    if not whole:
        nearest = min(readings, key=lambda reading: reading.isna().sum())
        refuse(cells, nearest.isna()[codes], source, f"is not a time like the others; mend it, or {mend}")
    if not whole[0].equals(whole[-1]):
        refuse(cells, (whole[0] != whole[-1])[codes], source, f"may have the day or the month first; {mend}")
    if (far := (whole[0].year < 1678) | (whole[0].year > 2261)).any():
        refuse(cells, far[codes], source, "is not from 1678 to 2261; mend it, or set dataset.time_column=none")
    return whole[0].as_unit("ns").asi8[codes]


def is_number(cell: object) -> bool:
    return bool(pd.notna(pd.to_numeric(str(cell).replace(",", "."), errors="coerce")))


def is_date(cell: object) -> bool:
    return not is_number(cell) and sum(map(str(cell).count, "-/.")) >= 2
