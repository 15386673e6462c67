"""The one reader of users' tables. Every line and column is used or named in a note, or else reading stops."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from bench.data.cells import Cells, cells_of
from bench.data.columns import INTERACTIONS, LISTS, SOCIAL, Columns, listed
from bench.data.fetch import checksum
from bench.data.formats import read_file
from bench.data.packed import Place
from bench.data.reading import Reading
from bench.data.values import ids, is_date, numbers, refuse, times
from bench.errors import BenchError

type Source = str | Path | pd.DataFrame
Part = Literal["interactions", "social", "validation", "test", "lists"]


@dataclass(frozen=True)
class Table:
    name: str
    frame: pd.DataFrame  # checked columns, under the names of their roles
    notes: list[str]
    checksums: dict[str, str]
    headed: bool


def read_table(source: Source, reading: Reading, part: Part) -> Table:
    usual, prefix = (SOCIAL, "social_") if part == "social" else (LISTS if part == "lists" else INTERACTIONS, "")
    columns = Columns(usual, {role: getattr(reading, f"{prefix}{role}_column", None) for role in usual}, prefix)
    if part == "social":
        reading = replace(reading, format=reading.social_format or reading.format)
    if isinstance(source, pd.DataFrame):
        cells, checksums = cells_of(source, f"the {part} table"), {}
    else:
        place = Place.of(source)
        cells, checksums = read_file(place, reading, columns), {f"{part} ({place.name})": checksum(place.file)}
    if cells.frame.empty:
        raise BenchError(f"{cells.name} has no rows of data; check that it is the right one")

    places = columns.places_in_split(cells) if part in ("validation", "test") else columns.places(cells)
    guessed = cells.header is None and "weight" in places and "time" not in places and not columns.named["weight"]
    if guessed and is_date(cells.frame.iloc[0, places["weight"]]):
        date = places.pop("weight")
        places |= {"time": date} if "time" in usual and not columns.named["time"] else {}
    notes = [*_column_notes(cells, places, columns), *cells.notes]
    frame = pd.DataFrame({role: cells.frame.iloc[:, place] for role, place in places.items()}, copy=False)
    for _, column in frame.items():
        if infer_dtype(column).startswith("mixed") and (nested := column.map(is_list_like)).any():
            refuse(column, nested, cells.where, "holds several values; give each link a row of its own")
    for role in columns.ids:
        frame[role] = ids(frame[role], cells.where, bool(checksums), notes)
    if part in ("interactions", "lists") and cells.separator and cells.header is None and reading.format is None:
        _check_not_lists(cells, frame)
    for role in {"weight", "rank"} & set(frame):
        frame[role] = numbers(frame[role], cells.where, columns.setting("weight"), reading.decimal, cells.separator)
    if "time" in frame:
        frame["time"] = times(frame["time"], cells.where, reading.time_format, reading.decimal)
    return Table(cells.name, frame, notes, checksums, cells.header is not None)


def titles_of(items: pd.Index, frames: list[pd.DataFrame]) -> pd.Index | None:
    """The last title that the frames give each item."""
    titled = [frame[["item", "title"]].drop_duplicates("item", keep="last") for frame in frames if "title" in frame]
    if not titled:
        return None
    titles = pd.concat([frame.astype({"item": str, "title": object}) for frame in titled])
    titles = titles.drop_duplicates("item", keep="last").set_index("item")["title"]
    return pd.Index(titles.reindex(items.astype(str)).fillna("").astype(str))


def _column_notes(cells: Cells, places: dict[str, int], columns: Columns) -> list[str]:
    notes, unused = [], list[str]()
    if cells.header is None and not cells.pairs:
        roles = ", ".join(f"{place + 1} {role}" for role, place in sorted(places.items(), key=lambda each: each[1]))
        notes.append(f"{cells.name} has no header; its columns are read as {roles}")
    for place in sorted(set(range(cells.frame.shape[1])) - set(places.values())):
        name = (cells.header[place] if cells.header else "") or str(place + 1)
        unused.append(name)
        if "weight" not in places and not columns.named["weight"]:
            _check_unsigned(cells.frame.iloc[:, place].rename(name), cells.where, columns.setting("weight"))
    return notes + [f"{cells.name}: columns not used: {listed(unused)}"] * bool(unused)


def _check_unsigned(cells: pd.Series, where: str, setting: str) -> None:
    """To pass over a column of signs would make friends of foes, and likes of dislikes."""
    if cells.dtype.kind in "if":
        negative = (cells < 0).fillna(False)
    elif infer_dtype(cells) in ("string", "categorical", "integer", "floating", "mixed-integer-float"):
        negative = cells.astype(str).str.fullmatch(r"[-−][\d.,]*", na=False)
        negative &= negative.any() and cells.astype(str).str.fullmatch(r"[-+−]?[\d.,]*", na=True).all()
    else:
        return
    if negative.any():
        mend = f"set {setting}={cells.name} if it is a rating or a sign, or else {setting}=none"
        refuse(cells, negative, where, f"is negative, in a column that has no role; {mend}")


def _check_not_lists(cells: Cells, frame: pd.DataFrame) -> None:
    """Lists of equal length, or lists with a separator of their own, parse as a table with one link for each user."""
    if len(frame) < 3 or not frame["user"].is_unique:
        return
    items = frame["item"].astype(str)
    spaced = cells.separator == " " and cells.frame.shape[1] > 2
    spaced = spaced and all(column.str.isdigit().all() for _, column in cells.frame.items())
    if spaced or (items.str.fullmatch(r"[\d ,]+").all() and not items.str.isdigit().all()):
        raise BenchError(
            f"{cells.name} has one line for each user; set dataset.format=adjacency if a line is a user and all their "
            "items, or else dataset.format=table"
        )
