"""Three searches. Each asks for the scores of batches of points, and returns the point that it settles on."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from bench.evaluation.parameters import Axis, Tuned
from bench.schema import schema

Point = tuple[float, ...]  # a position on each axis
Score = Callable[[Sequence[Point]], np.ndarray]  # remembers, so asking twice costs nothing

ROUNDING = 1e-9  # scores this close are equal, and the first point wins


@schema
class Search:
    """`paper` scores the whole grid and takes its best point, except that the walk alternates over it as in §6.5."""

    kind: Literal["grid", "alternating", "optuna", "paper"] | None = None  # unset, the protocol's
    trials: Annotated[int, Field(ge=1, le=10_000)] = 30  # Optuna's budget for each method on each split

    def run(self, entry: Tuned, score: Score, seed: int) -> Point:
        axes = entry.axes
        if axes and (self.kind == "optuna" or any(axis.is_range for axis in axes.values())):
            return by_optuna(axes, score, self.trials, seed)
        if self.kind != "alternating":
            points = entry.every_point()
            best = points[_near_best(score(points)).argmax()]
            if not (self.kind == "paper" and getattr(entry.method, "tuned_by_alternating", False)):
                return best
        return by_alternating([len(axis.values) for axis in axes.values()], score)


def by_alternating(shape: Sequence[int], score: Score) -> Point:
    """From the middle of the grid, maximise along each axis in turn until none moves. It may miss the best."""
    point, moved = [size // 2 for size in shape], True
    while moved:
        moved = False
        for axis, size in enumerate(shape):
            near_best = _near_best(score([(*point[:axis], place, *point[axis + 1 :]) for place in range(size)]))
            if not near_best[point[axis]]:
                point[axis], moved = int(near_best.argmax()), True
    return tuple(point)


def by_optuna(axes: dict[str, Axis], score: Score, trials: int, seed: int) -> Point:
    import optuna

    def position(trial: optuna.Trial, name: str, axis: Axis) -> float:
        if axis.between:
            return trial.suggest_float(name, 0, axis.last)
        if axis.is_numeric:
            return trial.suggest_int(name, 0, axis.last)
        return trial.suggest_categorical(name, range(axis.last + 1))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study, points = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed)), []
    for _ in range(trials):
        trial = study.ask()
        points.append(tuple(position(trial, name, axis) for name, axis in axes.items()))
        study.tell(trial, float(score(points[-1:])[0]))
    points.sort()
    return points[_near_best(score(points)).argmax()]


def _near_best(scores: np.ndarray) -> np.ndarray:
    return scores >= scores.max() * (1 - ROUNDING)
