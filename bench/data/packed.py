"""Find a user's file, which may be packed, and get its bytes within the limits."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.errors import BenchError

MOST_BYTES = 2 * 10**9
MOST_ROWS = 100_000_000
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_HOLDERS = ".zip", ".xlsx", ".mat"


@dataclass(frozen=True)
class Place:
    """A file, and a member, sheet or variable of it, as `filmtrust.zip/ratings.txt` names them."""

    file: Path
    member: str = ""

    @classmethod
    def of(cls, source: str | Path) -> Place:
        path = Path(source).expanduser()
        holder = next((each for each in path.parents if each.suffix.lower() in _HOLDERS and each.is_file()), None)
        return cls(path) if holder is None else cls(holder, path.relative_to(holder).as_posix())

    @property
    def name(self) -> str:
        return f"{self.file.name}/{self.member}" if self.member else self.file.name

    def chosen(self, members: Sequence[str]) -> str:
        """The member that was named, or the only one."""
        if self.member in members or (not self.member and len(members) == 1):
            return self.member or members[0]
        if not members:
            raise BenchError(f"{self.file.name} has no rows of data; check that it is the right one")
        listed = ", ".join(members[:12]) + ", ..." * (len(members) > 12)
        raise BenchError(f"{self.file.name} holds {listed}; name one of them, as in {self.file.name}/{members[0]}")


def unpacked(place: Place) -> tuple[bytes, str]:
    """The content, and the suffix that says what it is."""
    suffix = place.file.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(place.file) as archive:
            files = [name for name in archive.namelist() if not name.endswith(("/", ".DS_Store"))]
            member = place.chosen([name for name in files if not name.startswith("__MACOSX/")])
            check_bytes(archive.getinfo(member).file_size, place.name)
            return archive.read(member), Path(member).suffix.lower()
    check_bytes(place.file.stat().st_size, place.name)
    if suffix not in _OPENERS:
        return place.file.read_bytes(), suffix
    with _OPENERS[suffix](place.file) as file:
        content = file.read(MOST_BYTES + 1)
    check_bytes(len(content), place.name)
    return content, Path(place.file.stem).suffix.lower()


def check_bytes(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise BenchError(f"{name} holds over {MOST_BYTES / 1e9:g} GB, the limit; use Parquet or a sample")


def check_rows(rows: int, name: str) -> None:
    if rows > MOST_ROWS:
        raise BenchError(f"{name} has over {MOST_ROWS:,} rows, the limit; use a sample of it")
