"""Users' own data: CSV, TSV, spaced text, their gzip, Parquet, or a DataFrame."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.columns import INTERACTIONS, SOCIAL, Columns
from bench.data.fetch import checksum
from bench.data.graph import Graph
from bench.data.links import Direction, graph_from_links
from bench.data.text import MOST_BYTES, Cells, read_text
from bench.data.values import Decimal, is_number, numbers, refuse, times
from bench.errors import BenchError
from bench.schema import schema

MOST_ROWS = 100_000_000
Source: TypeAlias = str | Path | pd.DataFrame
Column = int | str | None


@schema
class Files:
    """Interactions, social links or both. Ids from files are text. A column is a name, a number from 1, or `none`."""

    interactions: Source | None = None
    social: Source | None = None
    name: str = "files"
    direction: Direction | None = None  # unset: mutual, unless some link is negative
    user_column: Column = None
    item_column: Column = None
    weight_column: Column = None
    time_column: Column = None
    title_column: Column = None
    social_user_column: Column = None
    social_friend_column: Column = None
    social_weight_column: Column = None
    decimal: Decimal = None
    time_format: str | None = None

    def __post_init__(self) -> None:
        if self.interactions is None and self.social is None:
            raise ValueError("no file is named; add dataset.interactions=PATH, and dataset.social=PATH if you have one")
        for role in (*INTERACTIONS, *(f"social_{role}" for role in SOCIAL)):
            if isinstance(name := getattr(self, f"{role}_column"), str) and name.isascii() and name.isdigit():
                object.__setattr__(self, f"{role}_column", int(name))

    def load(self) -> Graph:
        notes: list[str] = []
        owning = None if self.interactions is None else self.table(self.interactions, notes)
        linking = None if self.social is None else self.table(self.social, notes, social=True)
        signed = linking is not None and "weight" in linking and (linking["weight"] < 0).any()
        paths = {"interactions": self.interactions, "social": self.social}
        checksums = {
            f"{part} ({Path(path).name})": checksum(Path(path).expanduser())
            for part, path in paths.items()
            if isinstance(path, str | Path)
        }
        direction = self.direction or ("directed" if signed else "mutual")
        graph = graph_from_links(owning, linking, direction, name=self.name, checksums=checksums, notes=notes)
        graph = replace(graph, notes=(*graph.notes, *_lookalikes(graph.users), *_lookalikes(graph.items)))
        if owning is None or "title" not in owning:
            return graph
        titles = owning.drop_duplicates("item", keep="last").set_index("item")["title"].fillna("")
        return replace(graph, titles=pd.Index(titles.rename(index=str).reindex(graph.items.astype(str), fill_value="")))

    def table(self, source: Source, notes: list[str], social: bool = False) -> pd.DataFrame:
        """Checked columns under the names of their roles."""
        usual, prefix = (SOCIAL, "social_") if social else (INTERACTIONS, "")
        named = {role: getattr(self, f"{prefix}{role}_column") for role in usual}
        cells, where = _cells(source, Columns(usual, named, f"dataset.{prefix}{{}}_column"))
        frame = cells.frame
        if frame.empty:
            raise BenchError(f"{where.rpartition(',')[0]} has no rows of data; check that it is the right one")
        for role in list(usual)[:2]:
            if (missing := frame[role].isna() | (frame[role] == "")).any():
                refuse(frame[role], missing, where, "is empty; give an id, or remove the row")
            if cells.separator and (broken := frame[role].str.contains("\n", regex=False)).any():
                refuse(frame[role], broken, where, "runs over several lines; close its quote")
        if (
            cells.by_position
            and "time" in usual
            and "weight" in frame
            and "time" not in frame
            and _is_date(frame["weight"].iloc[0])
        ):
            frame = frame.rename(columns={"weight": "time"})
        if cells.by_position:
            notes.append(
                f"{where.rpartition(',')[0]} has no header; its columns are read as {', '.join(frame.columns)}"
            )
        notes += cells.notes
        if "weight" in frame:
            frame["weight"] = numbers(frame["weight"], where, self.decimal, cells.separator)
        if "time" in frame:
            frame["time"] = times(frame["time"], where, self.time_format)
        return frame


def _lookalikes(ids: pd.Index) -> list[str]:
    """Ids are exact, since many real ones differ only by case. A slip of typing looks the same, so say when they do."""
    if ids.dtype.kind != "O":
        return []
    folded = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(pa.array(ids), "NFKC")), ".")
    if len(folded.unique()) == len(ids):
        return []
    plain = pd.Index(folded.to_pandas())
    pair = " and ".join(map(repr, ids[plain == plain[plain.duplicated()][0]][:2]))
    return [
        f"Ids that differ only in case, form or a full stop, such as {pair}, kept apart: {plain.duplicated().sum():,}"
    ]


def _is_date(cell: object) -> bool:
    return not is_number(cell) and sum(map(str(cell).count, "-/.")) >= 2


def _cells(source: Source, columns: Columns) -> tuple[Cells, str]:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, columns, "the table"), "the table, row"
    path = Path(source).expanduser()
    try:
        if path.suffix.lower() in (".parquet", ".pq"):
            return _from_parquet(path, columns), f"{path.name}, row"
        if path.stat().st_size > MOST_BYTES:
            raise BenchError(
                f"{path.name} is over {MOST_BYTES / 1e9:g} GB, the limit for text; use Parquet or a sample"
            )
        return read_text(path, columns), f"{path.name}, line"
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
        raise BenchError(f"cannot read {path} ({cause}); check the path and that the file is whole") from error


def _from_parquet(path: Path, columns: Columns) -> Cells:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path)
    if file.metadata.num_rows > MOST_ROWS:
        raise BenchError(f"{path.name} has over {MOST_ROWS:,} rows, the limit; use a sample of it")
    cells = _from_frame(file.read().to_pandas(ignore_metadata=True), columns, path.name)
    for role in list(columns.usual)[:2]:  # as in a text file, so that the two kinds can be mixed
        ids = cells.frame[role].convert_dtypes()
        cells.frame[role] = ids.astype(str).where(ids.notna())
    return cells


def _from_frame(frame: pd.DataFrame, columns: Columns, name: str) -> Cells:
    header = [str(column) for column in frame.columns]
    unnamed = all(column.isdigit() for column in header)
    places = columns.by_position(len(header), name) if unnamed else columns.in_header(header, name)
    chosen = pd.DataFrame({role: frame.iloc[:, place].array for role, place in places.items()})
    return Cells(chosen.set_axis(np.arange(1, len(frame) + 1)), by_position=unnamed)
