"""Choose the parameters that were left unset, for the best R_p on validation links."""

import dataclasses
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bench.data.splits import Split
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.evaluation.ranks import rank_links
from bench.scoring import Method, label_of

MOST_GRID_POINTS = 5000


@dataclass(frozen=True)
class Tuned:
    """A method as it enters a comparison: with values to try for some parameters, and perhaps another label.

    `grid` adds to, or replaces, the method's own grids. A wrapped method's parameter is named as `method.beta`.
    """

    method: Any
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    label: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.method, type) or not (
            isinstance(self.method, Method) and dataclasses.is_dataclass(self.method)
        ):
            raise BenchError(f"{self.method!r} is not a method; give an instance of a dataclass that has fit(graph)")
        known = parameters(self.method)
        for name, values in self.grid.items():
            if name not in known or not len(values):
                raise BenchError(f"cannot tune {name} of {label_of(self.method)}; list values for any of {list(known)}")
        grid = _unset(self.method) | {name: tuple(values) for name, values in self.grid.items()}
        if math.prod(map(len, grid.values())) > MOST_GRID_POINTS:
            raise BenchError(f"the grid of {label_of(self.method)} has over {MOST_GRID_POINTS:,} points; thin it")
        object.__setattr__(self, "grid", grid)
        object.__setattr__(self, "label", self.label or label_of(self.method))

    def points(self) -> list[dict[str, Any]]:
        return [dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())]

    def seeded(self, seed: int) -> "Tuned":
        unset = {name: seed for name, value in parameters(self.method).items() if _is_seed(name) and value is None}
        return dataclasses.replace(self, method=with_parameters(self.method, unset))


@dataclass(frozen=True)
class Choice:
    method: Any
    surface: list[tuple[dict[str, Any], float]]  # validation R_p at each point of the grid


def tune(entry: Tuned, split: Split, evaluation: Evaluation) -> Choice:
    """The best point of the grid; test links play no part.

    A method may ask for §6.5's alternating search instead. That can stall short of the best, so no baseline does.
    """
    points = entry.points()
    variants = [with_parameters(entry.method, point) for point in points]
    if len(points) == 1:
        return Choice(variants[0], [])
    train, links = split.train, split.links(split.validation)
    owners = train.owners + np.bincount(links.items, minlength=train.n_items)
    ranks = rank_links(variants, train, links, evaluation.ties == "index", evaluation.horizon)
    scores = evaluation.r_population(ranks.above, ranks.tied, evaluation.utilities(owners, train.n_users)[links.items])
    surface = scores.reshape([len(values) for values in entry.grid.values()])
    best = int(_near_best(scores).argmax())
    if getattr(entry.method, "tuned_by_alternating", False):
        best = int(np.ravel_multi_index(alternating_search(surface), surface.shape))
    return Choice(variants[best], list(zip(points, scores.tolist(), strict=True)))


def alternating_search(surface: np.ndarray) -> tuple[int, ...]:
    """From the middle of the grid, maximise along each axis in turn until none moves."""
    point, moved = [size // 2 for size in surface.shape], True
    while moved:
        moved = False
        for axis in range(surface.ndim):
            near_best = _near_best(surface[(*point[:axis], slice(None), *point[axis + 1 :])])
            if not near_best[point[axis]]:
                point[axis], moved = int(near_best.argmax()), True
    return tuple(point)


def _near_best(scores: np.ndarray) -> np.ndarray:
    return scores >= scores.max() * (1 - 1e-9)  # so that rounding cannot decide


def parameters(method: Any) -> dict[str, Any]:
    """Every parameter by name, with those of a wrapped method."""
    return {name: value for name, _, value in _fields(method)}


def with_parameters(method: Any, values: Mapping[str, Any]) -> Any:
    own = {name: value for name, value in values.items() if "." not in name}
    for outer in {name.partition(".")[0] for name in values.keys() - own.keys()}:
        inner = {name.partition(".")[2]: value for name, value in values.items() if name.startswith(f"{outer}.")}
        own[outer] = with_parameters(getattr(method, outer), inner)
    return dataclasses.replace(method, **own) if own else method


def _unset(method: Any) -> dict[str, tuple[Any, ...]]:
    fields = _fields(method)
    return {name: spec.metadata["grid"] for name, spec, value in fields if value is None and "grid" in spec.metadata}


def _is_seed(name: str) -> bool:
    return name.rpartition(".")[2] == "seed"


def _fields(method: Any, prefix: str = "") -> list[tuple[str, dataclasses.Field, Any]]:
    found = []
    for spec in dataclasses.fields(method):
        value = getattr(method, spec.name)
        if isinstance(value, Method) and dataclasses.is_dataclass(value):
            found += _fields(value, f"{prefix}{spec.name}.")
        elif spec.init:
            found.append((prefix + spec.name, spec, value))
    return found
