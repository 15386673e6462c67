"""Find a data file in the mirror or the data folder, or download it. Only a file with the right checksum is used."""

import hashlib
import os
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from bench.data.cards import Card, card
from bench.errors import BenchError
from bench.places import data_folder, data_sources

RETRIES = 2  # at each address
TIMEOUT_SECONDS = 5, 20  # to connect, and to wait for bytes; the first is short so that an offline run stops soon


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def local_copy(name: str, file: str) -> Path | None:
    """A sound copy of a data set's file, if there is one on this machine."""
    return next((path for path in _copies(name, file) if checksum(path) == card(name).files[file]), None)


def fetch(name: str, file: str) -> Path:
    if found := local_copy(name, file):
        return found
    if not (folder := data_folder()):
        raise BenchError(f"there is no writable folder to download {file} to; set BENCH_DATA to one")
    source, target, failures = card(name), folder / name / file, []
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for address in source.addresses(file):
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                if not (cause := _download(source, address, Path(scratch), target)):
                    return target
            failures.append(f"{address} ({cause})")
    except OSError as error:
        raise BenchError(f"cannot write {target} ({error.strerror}); set BENCH_DATA to another folder") from error
    damaged = "".join(f"{path} is damaged (wrong checksum). " for path in _copies(name, file))
    raise BenchError(
        f"{damaged}Could not get {file} from {' or '.join(failures)}. "
        f"Download{' and unpack' if source.unpack is not None else ''} it yourself and put it at {target}"
    )


def _copies(name: str, file: str) -> list[Path]:
    paths = (folder / name / file for folder in data_sources())
    return [path for path in paths if os.access(path, os.R_OK) and path.is_file()]


def _download(source: Card, address: str, scratch: Path, target: Path) -> str | None:
    """Put the file at `target`, and the rest of its archive beside it, or say why this address failed."""
    import pooch  # a tenth of a second, and most runs download nothing
    import requests

    print(f"Downloading {address}. Terms: {source.terms}", file=sys.stderr)
    pooch.get_logger().setLevel("WARNING")
    # Some cards pin the unpacked files and not the archive, so files are checked below.
    site = pooch.Pooch(scratch, "", {"download": None}, {"download": address}, retry_if_failed=RETRIES)
    try:
        arrived = {target.name: Path(site.fetch("download", downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)))}
        if source.unpack is not None:
            with zipfile.ZipFile(arrived[target.name]) as archive:
                arrived = {name: Path(archive.extract(source.unpack + name, scratch)) for name in source.files}
    except requests.RequestException as error:
        return type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
    except KeyError, zipfile.BadZipFile, zlib.error:
        return "it is not the expected archive"
    if any(checksum(path) != source.files[name] for name, path in arrived.items()):
        return "it has the wrong checksum"
    for name, path in arrived.items():
        path.replace(target.with_name(name))
    return None
