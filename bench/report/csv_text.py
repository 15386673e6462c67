"""CSV that is safe to open in a spreadsheet: text that would run as a formula gets a leading apostrophe."""

import io
import re
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

# Text that already looks guarded is guarded again, so that taking one apostrophe off is always right.
_FORMULA = re.compile(r"'*(?![-+]?[\d.]+(?:[eE][-+]?\d+)?(?: \[[-+\d., ]*\])?$)[=+\-@\t\r]")


def csv(frame: pd.DataFrame, float_format: str | None = None) -> str:
    return _guarded(frame).to_csv(index=False, lineterminator="\n", float_format=float_format)


def long_csv(frame: pd.DataFrame) -> bytes:
    """Arrow writes millions of rows ten times faster than pandas, but quotes all text."""
    import pyarrow.csv

    buffer = io.BytesIO()
    buffer.write(csv(frame.head(0)).encode())
    table = pyarrow.Table.from_pandas(_guarded(frame), preserve_index=False)
    pyarrow.csv.write_csv(table, buffer, pyarrow.csv.WriteOptions(include_header=False))
    return buffer.getvalue()


def restored(frame: pd.DataFrame) -> pd.DataFrame:
    """A table read from one of these files, with its text as it was before it was written."""
    return _with_formulas(frame, lambda text: text.removeprefix("'"))


def _guarded(frame: pd.DataFrame) -> pd.DataFrame:
    return _with_formulas(frame, lambda text: f"'{text}")


def _with_formulas(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """A copy with `change` applied to each cell and heading that is a formula, guarded or not."""

    def changes(cells: Iterable[Any]) -> dict[str, str]:
        return {cell: change(cell) for cell in cells if isinstance(cell, str) and _FORMULA.match(cell)}

    changed = frame.copy(deep=False)
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        if found := changes(frame[name].unique()):
            changed[name] = frame[name].map(lambda cell, found=found: found.get(cell, cell))
    return changed.rename(columns=changes(frame.columns))
