"""Read the numbers and times in a user's table. What could be read two ways is refused, never guessed."""

import warnings
from typing import Literal, NoReturn

import numpy as np
import pandas as pd

from bench.errors import BenchError

Decimal = Literal["point", "comma"] | None


def refuse(cells: pd.Series, bad: pd.Series | np.ndarray, source: str, why: str) -> NoReturn:
    """`source` names the file and its unit, such as "plays.csv, line"."""
    first = int(np.argmax(bad))
    raise BenchError(f"{source} {cells.index[first]}: {cells.name} {str(cells.iloc[first])[:40]!r} {why}")


def numbers(cells: pd.Series, source: str, decimal: Decimal = None, separator: str = "") -> np.ndarray:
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
            "is not a number like the others; mend it, or set its column to none, as in dataset.weight_column=none",
        )
    return parsed


def times(cells: pd.Series, source: str, time_format: str | None = None) -> np.ndarray:
    """Anything that sorts in order of time: numbers as they are, and dates as nanoseconds."""
    if cells.dtype.kind in "iuf" or (not time_format and cells.dtype.kind != "M" and is_number(cells.iloc[0])):
        try:
            return cells.astype("float64[pyarrow]" if cells.dtype.kind == "f" else "int64[pyarrow]").to_numpy(
                dtype=float if cells.dtype.kind == "f" else np.int64
            )
        except (ValueError, TypeError):
            return numbers(cells, source)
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
    return whole[0].as_unit("ns").asi8[codes]


def is_number(cell: object) -> bool:
    return bool(pd.notna(pd.to_numeric(str(cell).replace(",", "."), errors="coerce")))
