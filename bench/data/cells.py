"""What every format is read into, before its columns have roles."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Cells:
    name: str  # of the file
    frame: pd.DataFrame  # every column, indexed by `unit`
    header: Sequence[str] | None = None
    unit: str = "row"
    separator: str = ""
    notes: list[str] = field(default_factory=list)  # on the lines that are not in `frame`
    pairs: bool = False  # unfolded from lists or a matrix, so that the order of the columns is no guess

    @property
    def where(self) -> str:
        return f"{self.name}, {self.unit}"


def cells_of(frame: pd.DataFrame, name: str) -> Cells:
    header = [str(column) for column in frame.columns]
    unnamed = all(column.isdigit() for column in header)
    return Cells(name, frame.set_axis(np.arange(1, len(frame) + 1)), None if unnamed else header)
