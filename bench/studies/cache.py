"""Finished units of work, kept by data, settings, seed and code. Failures are never kept."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import pickle
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from bench.studies.code import outside_classes, source_digest, suite_digest


@dataclasses.dataclass(frozen=True)
class Cache:
    folder: Path | None = None  # none keeps nothing

    def key(self, *parts: Any) -> str | None:
        """Name a unit of work by all that it depends on. Someone's own method can read anything, so it must opt in."""
        if self.folder is None or not all(hasattr(cls, "cache_key") for cls in outside_classes(parts)):
            return None
        code = suite_digest(), source_digest(outside_classes(parts)), _installed()
        return hashlib.sha256(repr((code, _contents(parts))).encode()).hexdigest()

    def get(self, key: str | None) -> Any:
        """The stored value, or None if it is absent or damaged."""
        if self.folder is None or key is None:
            return None
        try:
            stored = (self.folder / key).read_bytes()
        except OSError:
            return None
        return pickle.loads(stored[32:]) if hashlib.sha256(stored[32:]).digest() == stored[:32] else None

    def put(self, key: str | None, value: Any) -> None:
        """Store a value whole or not at all. A full or read-only cache only costs time later."""
        if self.folder is None or key is None:
            return
        stored = pickle.dumps(value)
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                Path(scratch, key).write_bytes(hashlib.sha256(stored).digest() + stored)
                Path(scratch, key).replace(self.folder / key)


def _contents(value: Any) -> Any:
    """A value with nothing left to `repr`'s abbreviations."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {spec.name: getattr(value, spec.name) for spec in dataclasses.fields(value)}
        return type(value), _contents(fields), _contents(getattr(value, "cache_key", None))
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, list | tuple | dict):
        return [_contents(part) for part in (value.items() if isinstance(value, dict) else value)]
    return value


@functools.cache
def _installed() -> list[str]:
    """Names and versions of installed packages, read from folder names because metadata takes 0.3 s."""
    home = Path(str(importlib.metadata.distribution("numpy").locate_file("")))
    return sorted(path.name for path in home.glob("*.dist-info"))
