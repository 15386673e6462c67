"""A method's parameters, and the values to try for those that are tuned."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.schema import Range
from bench.scoring import Method, label_of

MOST_GRID_POINTS = 5000
_LARGE_SIDE = 50_000


@dataclass(frozen=True)
class Axis:
    """One tuned parameter. A search picks a position from 0 to `last`, which is a whole number unless `between`."""

    values: tuple[Any, ...]  # a grid, or the two ends of a range
    between: bool = False  # whether the values between them may be tried too
    is_range: bool = False
    log: bool = False
    whole: bool = False
    costly: bool = False

    @property
    def last(self) -> int:
        return len(self.values) - 1

    @property
    def is_numeric(self) -> bool:
        return all(isinstance(value, Real) and not isinstance(value, bool) for value in self.values)

    def described(self) -> str:
        values = [f"{value:g}" if isinstance(value, float) else str(value) for value in self.values]
        return " to ".join(values) + ", logarithmic" * self.log if self.is_range else ", ".join(values)

    def at(self, position: float) -> Any:
        if position % 1 == 0:
            return self.values[int(position)]
        value = np.interp(position, range(len(self.values)), np.log(self.values) if self.log else self.values)
        value = float(np.exp(value) if self.log else value)
        return round(value) if self.whole else min(max(float(f"{value:.4g}"), min(self.values)), max(self.values))


@dataclass(frozen=True)
class Tuned:
    """A method as it enters a comparison: with values or a `Range` to try for some parameters, and perhaps a label.

    `grid` adds to, or replaces, the method's own grids. A wrapped method's parameter is named as `method.beta`.
    """

    method: Any
    grid: Mapping[str, Sequence[Any] | Range] = field(default_factory=dict)
    label: str = ""
    on_large_data: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        if not _is_method(self.method):
            raise BenchError(f"{self.method!r} is not a method; give an instance of a dataclass that has fit(graph)")
        known = parameters(self.method)
        for name, values in self.grid.items():
            if name not in known or not (isinstance(values, Range) or len(values)):
                raise BenchError(f"cannot tune {name} of {label_of(self.method)}; list values for any of {list(known)}")
        object.__setattr__(self, "label", self.label or label_of(self.method))

    @cached_property
    def axes(self) -> dict[str, Axis]:
        """In the order of the method's fields."""
        found = {}
        for name, spec, value in _fields(self.method):
            listed = value if spec.metadata.get("parameters") and isinstance(value, list) else None
            tried = self.grid.get(name, spec.metadata.get("grid") if value is None else listed)
            if tried is None:
                continue
            axis = Axis((tried.low, tried.high) if isinstance(tried, Range) else tuple(tried))
            whole = "float" not in str(spec.type).lower() and all(isinstance(each, int) for each in axis.values)
            if isinstance(tried, Range):
                found[name] = Axis(axis.values, between=True, is_range=True, log=tried.log, whole=whole)
            else:
                own = name not in self.grid and not listed  # values that a user lists are all tried, and no others
                when = spec.metadata.get("costly", False)
                costly = own and (self.on_large_data if when == "if large" else when)
                found[name] = Axis(axis.values, between=own and axis.is_numeric, whole=whole, costly=costly)
        return found

    def at(self, point: Sequence[float]) -> dict[str, Any]:
        return {name: axis.at(position) for (name, axis), position in zip(self.axes.items(), point, strict=True)}

    def every_point(self) -> list[tuple[float, ...]]:
        shape = [len(axis.values) for axis in self.axes.values()]
        if math.prod(shape) > MOST_GRID_POINTS:
            raise BenchError(
                f"the grid of {self.label} has over {MOST_GRID_POINTS:,} points; thin it, or set search.kind=optuna"
            )
        return list(np.ndindex(*shape))

    def suited_to(self, graph: Graph) -> Tuned:
        """A method may settle for less on some data, as EASE does where memory is short. Its label then says so."""
        *wrappers, base = layers(self.method)
        large = min(graph.n_users, graph.n_items) > _LARGE_SIDE
        if not hasattr(base, "suited_to"):
            return dataclasses.replace(self, on_large_data=large)
        method, caveat = base.suited_to(graph)
        for wrapper, inner in zip(wrappers[::-1], layers(self.method)[::-1], strict=False):
            field_name = next(name for name, value in vars(wrapper).items() if value is inner)
            method = dataclasses.replace(wrapper, **{field_name: method})
        return Tuned(method, self.grid, self.label + f" ({caveat})" * bool(caveat), large)

    def aimed(self, evaluation: Evaluation) -> Tuned:
        """A method that learns for an objective takes from the protocol the settings that it names in `aims`."""
        aims = getattr(layers(self.method)[-1], "aims", ())
        return self._filled({name: getattr(evaluation, aim) for aim in aims for name in named(self.method, aim)})

    def _filled(self, values: dict[str, Any]) -> Tuned:
        unset = {name: value for name, value in values.items() if parameters(self.method)[name] is None}
        return dataclasses.replace(self, method=with_parameters(self.method, unset))

    def seeded(self, seed: int) -> Tuned:
        return self._filled(dict.fromkeys(named(self.method, "seed"), seed))


def parameters(method: Any) -> dict[str, Any]:
    """Every parameter by name, with those of a wrapped method."""
    return {name: value for name, _, value in _fields(method)}


def named(method: Any, name: str) -> list[str]:
    """The parameters of this name, in a method and in those that it wraps."""
    return [each for each in parameters(method) if each.rpartition(".")[2] == name]


def with_parameters(method: Any, values: Mapping[str, Any]) -> Any:
    own = {name: value for name, value in values.items() if "." not in name}
    for outer in {name.partition(".")[0] for name in values.keys() - own.keys()}:
        inner = {name.partition(".")[2]: value for name, value in values.items() if name.startswith(f"{outer}.")}
        part = getattr(method, outer)
        own[outer] = part | inner if isinstance(part, dict) else with_parameters(part, inner)
    return dataclasses.replace(method, **own) if own else method


def layers(method: Any) -> list[Any]:
    """A method, and then those that it wraps."""
    return [method, *(layer for value in vars(method).values() if _is_method(value) for layer in layers(value))]


def _is_method(value: Any) -> bool:
    return isinstance(value, Method) and dataclasses.is_dataclass(value) and not isinstance(value, type)


def _fields(method: Any, prefix: str = "") -> list[tuple[str, dataclasses.Field, Any]]:
    found = []
    for spec in dataclasses.fields(method):
        if _is_method(value := getattr(method, spec.name)):
            found += _fields(value, f"{prefix}{spec.name}.")
        elif isinstance(value, dict) and spec.metadata.get("parameters"):
            found += [(f"{prefix}{spec.name}.{key}", spec, each) for key, each in value.items()]
        elif spec.init:
            found.append((prefix + spec.name, spec, value))
    return found
