"""Turn a composed config into the dataclasses that it names, or into a one-line error."""

import dataclasses
import difflib
import importlib
import sys
from pathlib import Path
from typing import Any

import pydantic

from bench.errors import BenchError
from bench.schema import Range

Grid = dict[str, list[Any] | Range]


def build(
    cls: Any, node: dict[str, Any], path: str = "", grid: Grid | None = None, others: tuple[str, ...] = ()
) -> Any:
    """An instance of `cls`. If `grid` is given, a parameter set to a list or a range goes there to be tuned."""
    fields = {spec.name: spec for spec in dataclasses.fields(cls) if spec.init}
    values = {}
    for name, value in node.items():
        if name not in fields:
            known = [*fields, *others]
            close = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {path}{close[0]}?" if close else f"choose from {', '.join(known) or 'none'}"
            raise BenchError(f"{path}{name} is not a setting here; {hint}")
        default = fields[name].default
        if name == "methods" and isinstance(value, dict):
            value = [entry(each, f"methods.{key}.") for key, each in value.items()]
        elif name == "inputs" and isinstance(value, dict):
            value = {key: dataset(each, f"inputs.{key}.") for key, each in value.items()}
        elif isinstance(value, dict) and ("_target_" in value or dataclasses.is_dataclass(default)):
            inner: Grid | None = None if grid is None else {}
            rest = {key: part for key, part in value.items() if key != "_target_"}
            value = build(
                located(value.get("_target_") or type(default), f"{path}{name}"), rest, f"{path}{name}.", inner
            )
            if grid is not None and inner:
                grid |= {f"{name}.{key}": tried for key, tried in inner.items()}
        elif grid is not None and not isinstance(default, tuple) and (isinstance(value, list) or _is_range(value)):
            grid[name] = value if isinstance(value, list) else build(Range, value, f"{path}{name}.")
            if default is not dataclasses.MISSING or not value:
                continue
            value = _listed(grid[name])[0]
        values[name] = value
    try:
        instance = cls(**values)
        for name, tried in (grid or {}).items():
            for value in _listed(tried) if name in fields else ():
                dataclasses.replace(instance, **{name: value})
    except pydantic.ValidationError as error:
        raise BenchError(_explained(error, path)) from error
    except (TypeError, ValueError) as error:
        raise BenchError(f"{path.rstrip('.')}: {error}") from error
    return instance


def _is_range(value: Any) -> bool:
    return isinstance(value, dict) and bool({"low", "high"} & value.keys())


def _listed(tried: list[Any] | Range) -> list[Any]:
    return [tried.low, tried.high] if isinstance(tried, Range) else tried


def located(target: Any, path: str) -> type:
    """The dataclass named `package.module.Class` or `path/to/file.py:Class`."""
    if isinstance(target, type):
        return target
    where, _, name = str(target).rpartition(":" if ":" in str(target) else ".")
    try:
        cls = getattr(_from_file(Path(where)) if where.endswith(".py") else importlib.import_module(where), name)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise BenchError(f"{path} cannot load {target} ({cause}); name it as file.py:Class or module.Class") from error
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        raise BenchError(f"{path} names {target}, which is not a dataclass; decorate it with @dataclass(frozen=True)")
    return cls


def _from_file(file: Path) -> Any:
    """Imported by name, with its folder on the path, so that its own imports and its pickles work."""
    file = file.expanduser().resolve(strict=True)
    sys.path.append(str(file.parent))
    module = importlib.import_module(file.stem)
    if Path(module.__file__ or "").resolve() != file:
        raise ImportError(f"another module is called {file.stem}, so rename the file")
    return module


def dataset(node: dict[str, Any], path: str) -> Any:
    return build(located(node.get("_target_"), path), {key: node[key] for key in node.keys() - {"_target_"}}, path)


def entry(node: dict[str, Any], path: str) -> Any:
    from bench.evaluation.parameters import Tuned

    settings, grid = {key: value for key, value in node.items() if key not in ("_target_", "label")}, Grid()
    method = build(located(node["_target_"], f"{path}_target_"), settings, path, grid, others=("label",))
    return Tuned(method, grid, str(node.get("label") or ""))


def _explained(error: pydantic.ValidationError, path: str) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return f"{path.rstrip('.') or 'settings'}: {first['msg'].removeprefix('Value error, ')}"
    name = f"{path}{first['loc'][0]}"
    if first["type"] == "missing":
        return f"{name} is needed; add {name}=..."
    if first["type"] == "too_short":
        return f"{name} is empty; list at least one"
    rivals = (each["msg"] for each in error.errors() if each["loc"][:1] == first["loc"][:1])
    return f"{name}={first['input']} is not allowed: {', or '.join(dict.fromkeys(rivals)).lower()}"
