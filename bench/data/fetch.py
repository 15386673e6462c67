"""Find a data file in the mirror or the data folder, or download it. Only a file with the right checksum is used."""

import hashlib
import sys
import tempfile
import zipfile
from pathlib import Path

from bench.data.cards import Card, card
from bench.errors import BenchError
from bench.places import data_folder, mirror_folder

TIMEOUT_SECONDS = 5


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def local_copy(name: str, file: str) -> Path | None:
    """A sound copy of a data set's file, if there is one on this machine."""
    return next((path for path in _copies(name, file) if checksum(path) == card(name).files[file]), None)


def fetch(name: str, file: str) -> Path:
    if found := local_copy(name, file):
        return found
    source, target = card(name), data_folder() / name / file
    try:
        _download(source, file, target)
    except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
        damaged = "".join(f"{path} is damaged (wrong checksum). " for path in _copies(name, file))
        cause = "it has the wrong checksum" if type(error) is ValueError else type(error).__name__
        raise BenchError(
            f"{damaged}Could not get {file} from {source.url} ({cause}). "
            f"Download{' and unpack' if source.unpack is not None else ''} it yourself and put it at {target}"
        ) from error
    return target


def _copies(name: str, file: str) -> list[Path]:
    return [path for folder in (mirror_folder(), data_folder()) if (path := folder / name / file).is_file()]


def _download(source: Card, file: str, target: Path) -> None:
    import pooch  # a tenth of a second, and most runs download nothing

    print(f"Downloading {source.url}. Terms: {source.terms}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        # Some cards pin the unpacked files and not the archive, so files are checked below.
        arrived = {file: Path(pooch.retrieve(source.url, None, "download", scratch, downloader=downloader))}
        if source.unpack is not None:
            with zipfile.ZipFile(arrived[file]) as archive:
                arrived = {name: Path(archive.extract(source.unpack + name, scratch)) for name in source.files}
        for name, path in arrived.items():
            if checksum(path) != source.files[name]:
                raise ValueError(name)
            path.replace(target.with_name(name))
