"""A seeded subset of the Netflix Prize ratings, from the user's own copy.

A first pass finds where each film starts, and a second parses only the chosen films, one at a time. Films and users are
chosen by a hash of their ids, so both layouts give the same subset, in any order of files.
"""

import codecs
import io
import mmap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from bench.data.graph import Graph
from bench.data.links import graph_from_links
from bench.errors import BenchError
from bench.schema import schema
from bench.seeds import derive_seed

_LAYOUTS = ("mv_*.txt", "training_set/mv_*.txt", "combined_data_*.txt")
_FILMS_BETWEEN_PRUNINGS = 100


@schema
class Netflix:
    """`items` films drawn uniformly, and `users` users drawn uniformly from those who rated any of them."""

    path: str | None = None
    users: PositiveInt = 3000
    items: PositiveInt = 1500
    seed: NonNegativeInt = 0

    def load(self) -> Graph:
        films = [film for file in self._files() for film in _films_in(file)]
        chosen = set(self._drawn(np.array([film.number for film in films]), "films", self.items))
        parts: list[pd.DataFrame] = []
        for film in films:
            if film.number in chosen:
                parts.append(film.ratings())
            if len(parts) > _FILMS_BETWEEN_PRUNINGS:
                parts = [self._of_drawn_users(parts)]
        ratings = self._of_drawn_users(parts)
        if ratings.empty:
            raise BenchError(f"{self.path} has no rating for the chosen films; point dataset.path= at the training set")
        return graph_from_links(ratings, name="netflix", caveat="subset")

    def _files(self) -> list[Path]:
        if self.path is None:
            raise BenchError("the Netflix data cannot be downloaded; name your own copy with dataset.path=FOLDER")
        place = Path(self.path).expanduser()
        if files := [place] if place.is_file() else next(filter(None, (sorted(place.glob(p)) for p in _LAYOUTS)), []):
            return files
        raise BenchError(f"{place} has no mv_*.txt or combined_data_*.txt; point dataset.path= at the unpacked data")

    def _drawn(self, ids: np.ndarray, what: str, count: int) -> np.ndarray:
        distinct = np.unique(ids)
        hashes = pd.util.hash_array(pd.util.hash_array(distinct) ^ np.uint64(derive_seed(self.seed, "netflix", what)))
        return distinct[np.argsort(hashes)[:count]]

    def _of_drawn_users(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """A user who is not among the first by hash now never will be, so their ratings can go."""
        ratings = pd.concat(parts, ignore_index=True)
        return ratings[ratings["user"].isin(self._drawn(ratings["user"].to_numpy(), "users", self.users))]


@dataclass(frozen=True)
class _Film:
    number: int
    file: Path
    start: int  # the bytes of its ratings
    stop: int

    def ratings(self) -> pd.DataFrame:
        with self.file.open("rb") as stream:
            stream.seek(self.start)
            text = stream.read(self.stop - self.start)
        try:
            return _parsed(text).assign(item=self.number)
        except ValueError, OverflowError:
            lines = text.splitlines(keepends=True)
        good, bad = 0, len(lines)  # bisect for the first line that fails
        while bad - good > 1:
            middle = (good + bad) // 2
            try:
                _parsed(b"".join(lines[good:middle]))
                good = middle
            except ValueError, OverflowError:
                bad = middle
        raise _bad_line(self.file, self.start + sum(map(len, lines[:good])), "`user,rating,YYYY-MM-DD`, rated 1 to 5")


def _parsed(text: bytes) -> pd.DataFrame:
    columns = {"user": np.int64, "weight": np.float64, "time": str}
    table = pd.read_csv(io.BytesIO(text), names=list(columns), dtype=columns, skipinitialspace=True)
    times = pd.to_datetime(table["time"].str.strip(), format="%Y-%m-%d")
    if not (isinstance(table.index, pd.RangeIndex) and table["weight"].between(1, 5).all() and times.notna().all()):
        raise ValueError("not a rating")
    return table.assign(time=times.astype("datetime64[s]"))


def _films_in(file: Path) -> Iterator[_Film]:
    expected = "a film's number, such as `1:`, in unpacked plain text"
    if not file.stat().st_size:
        raise BenchError(f"{file} is empty; unpack the Netflix data again")
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        colon, start = text.find(b":"), 0
        if colon < 0:
            raise _bad_line(file, 0, expected)
        while colon >= 0:
            number = text[start : min(colon, start + 80)].removeprefix(codecs.BOM_UTF8).strip()
            if not number.isdigit():
                raise _bad_line(file, start, expected)
            following = text.find(b":", colon + 1)
            start = max(colon, text.rfind(b"\n", colon, following)) + 1 if following >= 0 else len(text)
            yield _Film(int(number), file, colon + 1, start)
            colon = following


def _bad_line(file: Path, offset: int, expected: str) -> BenchError:
    with file.open("rb") as stream:
        number = 1 + sum(stream.read(min(1 << 20, offset - done)).count(b"\n") for done in range(0, offset, 1 << 20))
        found = stream.readline(60).decode(errors="replace").strip()
    return BenchError(f"{file}, line {number}: found {found!r}; it should be {expected}")
