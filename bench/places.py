"""Where the suite keeps and finds things."""

import contextlib
import os
import stat
import sys
import tempfile
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def shipped(name: str) -> Path:
    """`conf` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / f"_{name}"
    return inside if inside.is_dir() else PACKAGE.parent / name


def data_folder() -> Path | None:
    """Where downloads go. Like the other folders to write in, None if there is no place for it."""
    return _named("BENCH_DATA") or _kept("data")


def data_sources() -> list[Path]:
    """Where to look for data. A cluster's nodes can often read a home that only its login node can write."""
    mirror = _named("BENCH_MIRROR") or Path("../shared/data")
    folders = mirror, _named("BENCH_DATA") or _in_home("data"), data_folder()
    return list(dict.fromkeys(filter(None, folders)))


def cache_folder() -> Path | None:
    return _named("BENCH_CACHE") or _kept("results")


def compiled_folder() -> Path | None:
    named = _named("NUMBA_CACHE_DIR")
    return _writable(named and named / "walkbench-compiled") or _kept("compiled")


def matplotlib_folder() -> Path | None:
    """None where Matplotlib's own choice, in the home folder, will do."""
    return None if _writable(_in_home("")) else _away_from_home("matplotlib")


def _named(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None


def _kept(name: str) -> Path | None:
    return _writable(_in_home(name)) or _away_from_home(name)


def _in_home(name: str) -> Path | None:
    try:
        return platformdirs.user_cache_path("walkbench").expanduser() / name
    except RuntimeError:  # a container's user may have no home at all
        return None


def _away_from_home(name: str) -> Path | None:
    """Under the temporary folder or else the working one. Caches hold code, so nobody else may write there."""
    if sys.platform == "win32":
        return None  # its permissions are not in `stat`, so a folder cannot be shown to be private
    for parent in (tempfile.gettempdir, os.getcwd):
        with contextlib.suppress(OSError):
            own = Path(parent()).resolve() / f"walkbench-{os.getuid()}"
            if any(map(_lets_others_rename, own.parents)):
                continue
            own.mkdir(mode=0o700, exist_ok=True)
            found = own.lstat()
            private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077
            if private and _writable(own / name):
                return own / name
    return None


def _lets_others_rename(folder: Path) -> bool:
    mode = folder.stat().st_mode
    return bool(mode & (stat.S_IWGRP | stat.S_IWOTH)) and not mode & stat.S_ISVTX


def _writable(folder: Path | None) -> Path | None:
    """The folder, made if need be, or None if no file can be made in it."""
    if folder:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None
