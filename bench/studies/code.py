"""Which code a unit of work runs, so that neither the cache nor a worker can answer for another version of it."""

import dataclasses
import functools
import hashlib
import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import psutil

from bench.places import PACKAGE
from bench.scoring import is_built_in

_DRAWS_ONLY = ("report", "cli")


def outside_classes(value: Any) -> list[type]:
    """The dataclasses from outside the suite that a value holds, outermost first."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        inner = outside_classes([getattr(value, spec.name) for spec in dataclasses.fields(value)])
        return inner if is_built_in(type(value)) else [type(value), *inner]
    if isinstance(value, list | tuple | dict):
        return [cls for part in (value.values() if isinstance(value, dict) else value) for cls in outside_classes(part)]
    return []


@functools.cache
def suite_digest() -> str:
    return _digest(path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _DRAWS_ONLY)


def source_digest(classes: Iterable[type]) -> str:
    """Of the files that define some classes and their bases. A script's classes travel whole, and have no such file."""
    modules = {
        sys.modules.get(base.__module__) for cls in classes for base in cls.__mro__ if base.__module__ != "__main__"
    }
    return _digest(file for module in modules if (file := _file_of(module)))


def forget_edited_modules() -> bool:
    """In a long-lived process, have users' modules imported anew if any was edited. False if installed code was."""
    started, installed = psutil.Process().create_time(), (PACKAGE, Path(sys.prefix), Path(sys.base_prefix))
    files = {name: file for name, module in sys.modules.copy().items() if (file := _file_of(module))}
    own = {name for name, file in files.items() if not any(map(file.is_relative_to, installed))}
    edited = {name for name, file in files.items() if file.stat().st_ctime > started}
    if edited - own:
        return False
    for name in own - {"__main__", "__mp_main__"} if edited else ():  # the others may hold names from the edited ones
        del sys.modules[name]
    importlib.invalidate_caches()
    return True


def _file_of(module: Any) -> Path | None:
    name = getattr(module, "__dict__", {}).get("__file__")
    return Path(name) if isinstance(name, str) and Path(name).is_file() else None


def _digest(files: Iterable[Path]) -> str:
    each = sorted(path.name.encode() + hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(each)).hexdigest()
