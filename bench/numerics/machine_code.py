"""Keep compiled loops on disk, for as long as all the source that they may call is unchanged.

Numba checks only the file that a function is in, though the machine code includes its callees from other files. So each
state of this package gets a cache folder of its own, and every compiled loop belongs in this package.
"""

import contextlib
import functools
import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from bench.places import compiled_folder

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

KEPT_VERSIONS = 8  # enough for a few branches and installs side by side
_SOURCE = Path(__file__).resolve().parent
_numba_setting = threading.Lock()


def cached_njit(**options: Any) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        # Numba reads the setting as it decorates. Putting it back leaves the caller's own functions alone.
        with _numba_setting:
            folder, usual = _folder(), numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(folder)
            try:
                return numba.njit(cache=folder is not None, **options)(function)
            finally:
                numba.config.CACHE_DIR = usual

    return decorate


@functools.cache
def _folder() -> Path | None:
    """This version's folder. Those that have gone longest unused are removed."""
    if not (versions := compiled_folder()):
        return None
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(_SOURCE.rglob("[!.]*.py")):
        digest.update(bytes(path) + path.read_bytes())
    folder = versions / digest.hexdigest()[:16]
    try:
        folder.mkdir(exist_ok=True)
        os.utime(folder)
    except OSError:  # the disk is full, or another user made it
        return None
    with contextlib.suppress(FileNotFoundError):  # another process is removing them too
        for old in sorted(versions.iterdir(), key=os.path.getmtime)[:-KEPT_VERSIONS]:
            shutil.rmtree(old, ignore_errors=True)
    return folder
