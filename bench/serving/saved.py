"""A saved model: a zip of `model.json` and NumPy arrays. docs/models.md describes the format.

The names of the shapes below and of their fields, and the parameters of the built-in methods, are part of it.
"""

import dataclasses
import importlib
import json
import pickle
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.kernels.reduced import ReducedKernel
from bench.methods.id_order import Renumbered
from bench.methods.imported import Listed
from bench.methods.kernel import ReducedEntries
from bench.methods.linear import Capped
from bench.methods.models import Factors, ItemWeights, Projection, Through, UserWeights
from bench.methods.spectral import Embedding
from bench.methods.utility import Lifted, Utility
from bench.scoring import Model, is_built_in, kept_by

FORMAT = 1
_INDEX = "model.json"
_SHAPES = {
    cls.__name__: cls
    for cls in (
        Factors,
        Projection,
        ItemWeights,
        UserWeights,
        Through,
        Capped,
        Embedding,
        ReducedEntries,
        ReducedKernel,
        Renumbered,
        Listed,
    )
}
_OF_A_GRAPH = "users", "items", "interactions", "social", "name", "caveat", "titles", "checksums"


class _NoShape(Exception):
    """A value that only a pickle can hold."""


def write(path: Path, label: str, method: Any, model: Model, graph: Graph, seen: Graph) -> None:
    require_writable(path)
    packer = _Packer()
    index = {
        "format": FORMAT,
        "label": label,
        "graph": packer.packed({name: getattr(graph, name) for name in _OF_A_GRAPH}),
        "seen": packer.packed(seen.interactions),
        "method": _described(method),
        "model": _model(packer, method, model),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
            with zipfile.ZipFile(draft := Path(scratch, "model"), "w") as archive:
                archive.writestr(_INDEX, json.dumps(index))
                for number, array in enumerate(packer.arrays):
                    with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                        np.lib.format.write_array(file, array, allow_pickle=False)
            draft.replace(path)
    except OSError as error:
        raise BenchError(f"cannot write {path} ({error.strerror}); make room, or choose another place") from error


def require_writable(path: Path) -> None:
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, _INDEX).exists()):
        raise BenchError(f"{path} is not a saved model, and would be overwritten; choose another name")


def read(path: Path, trust: bool) -> tuple[str, Any, Model, Graph, Graph]:
    try:
        with zipfile.ZipFile(path) as archive:
            index = json.loads(archive.read(_INDEX))
            if index["format"] > FORMAT:
                raise BenchError(f"{path} was written by a newer walkbench; upgrade to read it")
            unpacker, method = _Unpacker(archive), _method(index["method"])
            graph = Graph(**unpacker.unpacked(index["graph"]))
            seen = dataclasses.replace(graph, interactions=unpacker.unpacked(index["seen"]))
            return index["label"], method, _restored(unpacker, index["model"], method, graph, trust), graph, seen
    except OSError as error:
        raise BenchError(f"cannot read {path} ({error.strerror}); name a file that `save` wrote") from error
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise BenchError(f"{path} is not a saved model, or is damaged; name a file that `save` wrote") from error


def _model(packer: _Packer, method: Any, model: Any) -> dict[str, Any]:
    if type(model) is Lifted:
        return {"lifts": packer.packed(model.lifts), "of": _model(packer, getattr(method, "method", None), model.model)}
    if (kept := kept_by(method, model)) is not None:
        return {"kept": packer.packed(kept)}
    before = len(packer.arrays)
    try:
        return {"shape": packer.packed(model)}
    except _NoShape:
        del packer.arrays[before:]
    try:
        return {"pickle": packer.packed(np.frombuffer(pickle.dumps(model), np.uint8))}
    except Exception as error:
        raise BenchError(
            f"the model cannot be pickled ({error}); return one of bench.methods.models from fit"
        ) from error


def _restored(unpacker: _Unpacker, node: dict[str, Any], method: Any, graph: Graph, trust: bool) -> Any:
    if "lifts" in node:
        wrapped = _restored(unpacker, node["of"], getattr(method, "method", None), graph, trust)
        return Lifted(wrapped, unpacker.unpacked(node["lifts"]))
    if "kept" in node:
        return method.restored(graph.afresh(), unpacker.unpacked(node["kept"]))
    if "shape" in node:
        return unpacker.unpacked(node["shape"])
    if not trust:
        raise BenchError("this model is a pickle, which can run any code; if you trust its source, set trust=true")
    try:
        return pickle.loads(unpacker.unpacked(node["pickle"]).tobytes())
    except (ImportError, AttributeError) as error:
        raise BenchError(f"the model's class cannot be found ({error}); put its file on PYTHONPATH") from error


def _described(method: Any) -> dict[str, Any] | None:
    """A built-in method's class and parameters. Those of any other are not needed to score."""
    cls = type(method)
    if not is_built_in(cls) or cls.__name__ in ("Cornac", "Imported"):
        return None
    values = {spec.name: getattr(method, spec.name) for spec in dataclasses.fields(method)}
    if cls is Utility and not (inner := _described(values.pop("method"))):
        return None
    return {"class": f"{cls.__module__}.{cls.__name__}", "parameters": values} | (
        {"wraps": inner} if cls is Utility else {}
    )


def _method(node: dict[str, Any] | None) -> Any:
    if node is None:
        return None
    module, _, name = node["class"].rpartition(".")
    cls = getattr(importlib.import_module(module), name) if module.startswith("bench.methods.") else None
    if not (isinstance(cls, type) and is_built_in(cls) and hasattr(cls, "fit")):
        raise ValueError(node["class"])
    return cls(**node["parameters"], **({"method": _method(node["wraps"])} if "wraps" in node else {}))


class _Packer:
    """Turns values into JSON, in which an array is its number in `arrays`."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []

    def packed(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.kind != "O":
            place = next((place for place, array in enumerate(self.arrays) if _is_same(array, value)), len(self.arrays))
            self.arrays[place : place + 1] = [value]
            return {"array": place}
        if isinstance(value, sp.csr_array):
            return {
                "sparse": [self.packed(part) for part in (value.data, value.indices, value.indptr)],
                "size": list(map(int, value.shape)),
            }
        if isinstance(value, pd.Index):
            return {"ids": self.packed(value.to_numpy()) if value.dtype.kind in "iu" else list(map(str, value))}
        if isinstance(value, dict):
            return {"named": {name: self.packed(part) for name, part in value.items()}}
        if _SHAPES.get(type(value).__name__) is type(value):
            fields = {spec.name: self.packed(getattr(value, spec.name)) for spec in dataclasses.fields(value)}
            return {"shape": type(value).__name__, "fields": fields}
        if isinstance(value, str | int | float | np.generic | None):
            return value.item() if isinstance(value, np.generic) else value
        raise _NoShape


def _is_same(one: np.ndarray, other: np.ndarray) -> bool:
    """A model's copy of the links is stored once."""
    return one.ndim == 1 and one.dtype == other.dtype and one.shape == other.shape and np.array_equal(one, other)


class _Unpacker:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def unpacked(self, node: Any) -> Any:
        match node:
            case {"array": number}:
                with self._archive.open(f"{number}.npy") as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            case {"sparse": parts, "size": size}:
                matrix = sp.csr_array(tuple(map(self.unpacked, parts)), shape=tuple(size))
                matrix.check_format(full_check=True)  # compiled loops check no bounds
                return matrix
            case {"ids": ids}:
                return pd.Index(self.unpacked(ids))
            case {"named": parts}:
                return {name: self.unpacked(part) for name, part in parts.items()}
            case {"shape": name, "fields": fields}:
                return _SHAPES[name](**{field: self.unpacked(part) for field, part in fields.items()})
        return node
