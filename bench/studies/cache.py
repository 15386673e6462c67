"""Finished units of work, kept by data, settings, seed and code. Failures are never kept."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import os
import pickle
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from bench.places import PACKAGE
from bench.scoring import is_built_in

_DRAWS_ONLY = ("report", "cli")


@dataclasses.dataclass(frozen=True)
class Cache:
    folder: Path | None = None  # none keeps nothing

    def key(self, *parts: Any) -> str:
        """Name a unit of work by everything that it depends on besides this suite's code, which is added."""
        if self.folder is None:
            return ""
        return hashlib.sha256(repr((_suite_code(), _contents(parts))).encode()).hexdigest()

    def get(self, key: str) -> Any:
        """The stored value, or None if it is absent or damaged."""
        if self.folder is None:
            return None
        try:
            stored = (self.folder / key).read_bytes()
        except OSError:
            return None
        return pickle.loads(stored[32:]) if hashlib.sha256(stored[32:]).digest() == stored[:32] else None

    def put(self, key: str, value: Any) -> None:
        """Store a value whole or not at all. A full or read-only cache only costs time later."""
        if self.folder is None:
            return
        stored = pickle.dumps(value)
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                Path(scratch, key).write_bytes(hashlib.sha256(stored).digest() + stored)
                Path(scratch, key).replace(self.folder / key)


def _contents(value: Any) -> Any:
    """A value with nothing left to `repr`'s abbreviations, and with the code of any class from outside the suite."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        cls = type(value)
        fields = [(spec.name, _contents(getattr(value, spec.name))) for spec in dataclasses.fields(value)]
        return cls.__module__, cls.__qualname__, fields, None if is_built_in(cls) else _outside_code(cls)
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, list | tuple | dict):
        return [_contents(part) for part in (value.items() if isinstance(value, dict) else value)]
    if isinstance(value, str | Path) and os.path.isfile(value):  # noqa: PTH113 (Path.is_file raises on long text)
        return value, _digest([Path(value)])  # a parameter may name a file that the method reads
    return value


@functools.cache
def _suite_code() -> str:
    files = (path for path in PACKAGE.rglob("*.py") if path.relative_to(PACKAGE).parts[0] not in _DRAWS_ONLY)
    return _digest(files) + repr(_installed())


@functools.cache
def _outside_code(cls: type) -> str:
    """The class's file, the Python files beside it, and every loaded module that is not part of an installation."""
    named = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    loaded = {Path(file) for file in named if isinstance(file, str)}
    known = (PACKAGE, Path(sys.prefix), Path(sys.base_prefix))
    files = {file for file in loaded if not any(map(file.is_relative_to, known))}
    if own := getattr(sys.modules[cls.__module__], "__file__", None):
        files |= set(Path(own).parent.glob("*.py"))
    return _digest(file for file in files if file.is_file())


def _installed() -> list[str]:
    """Names and versions of installed packages, read from folder names because metadata takes 0.3 s."""
    home = Path(str(importlib.metadata.distribution("numpy").locate_file("")))
    return sorted(path.name for path in home.glob("*.dist-info"))


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
