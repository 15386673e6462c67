"""What the two kernel studies share: for each split and matrix, decompose once and measure every kernel at every k."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Protocol, get_args

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from bench.data.graph import Dataset, Graph
from bench.data.splits import Holdout, Split
from bench.errors import BenchError, Infeasible
from bench.evaluation.curve_contrasts import PLAIN, contrasts_table
from bench.evaluation.curves import Curves, Point
from bench.kernels.functions import FUNCTIONS, Function, Kernel, alpha_grid, form_of
from bench.kernels.networks import Network
from bench.kernels.reduced import ReducedKernel
from bench.kernels.spectra import Signs
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.studies.context import Context

HELD_OUT_SHARE = 0.1

Counts = Annotated[list[PositiveInt], Field(min_length=1)]
Variants = list[tuple[dict[str, Any], ReducedKernel]]  # one kernel at one k, under each value of its parameters


class Task(Protocol):
    """One split's links to predict. It chooses among variants on validation links, and measures the choice."""

    network: Network

    def baselines(self) -> Iterator[Point]: ...

    def points(self, label: str, k: int, variants: Variants) -> Iterator[Point]: ...


@schema
class KernelCurves:
    """`alphas` replaces a kernel's grid of α. A held-out size left unset is a tenth of the links."""

    dataset: Dataset
    ks: Counts
    small_k: PositiveInt  # up to which the slides find the best k
    seed: NonNegativeInt = 0
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    split: Holdout = Holdout()
    kernels: Annotated[list[Function], Field(min_length=1)] = Field(default_factory=lambda: list(FUNCTIONS))
    signs: Annotated[list[Signs], Field(min_length=1)] = Field(default_factory=lambda: list(get_args(Signs)))
    alphas: dict[Function, PositiveFloat | list[PositiveFloat]] = Field(default_factory=dict)
    gamma: PositiveFloat = 1.0

    def __post_init__(self) -> None:
        if fixed := next((function for function in self.alphas if not alpha_grid(function)), None):
            raise BenchError(f"the {fixed} kernel has no α; leave alphas.{fixed} out")
        if not self._grids():
            raise BenchError("stochastic diffusion has no unsigned form; add another kernel, or other signs")

    def holdout(self, links: int) -> Holdout:
        if self.split.kind == "leave_one_out":
            return self.split
        usual = max(1, round(HELD_OUT_SHARE * links))
        return dataclasses.replace(self.split, validation=self.split.validation or usual, test=self.split.test or usual)

    def results(
        self, graph: Graph, splits: list[Split], task: Callable[..., Task], settings: dict[str, Any], context: Context
    ) -> Results:
        """Measure `task(split, **settings)` on each split."""
        context.say(f"{graph!r}." + "".join(f" {note}." for note in graph.notes))
        repeats, skipped = self._measure(splits, task, settings, context)
        if all(point.k is None for point in repeats[0]):
            raise BenchError("no kernel can run: " + "; ".join(f"{label} {why}" for label, why in skipped.items()))
        places = splits[0].graph.users.argsort().argsort()  # by id, so that renumbering moves no interval
        users = np.concatenate([places[np.unique(split.links(split.test).users)] for split in splits])
        curves = Curves(repeats, users, self.small_k, generator(self.seed, "bootstrap"))
        tables = {"metrics": curves.metrics_table(), "best_k": curves.best_k_table()}
        tables["differences"] = contrasts_table(curves)
        for table in tables.values():
            table.insert(0, "dataset", graph.label)
        chosen = [
            (repeat, point.method, *pair, point.k)
            for repeat, points in enumerate(repeats)
            for point in points
            for pair in point.parameters.items()
        ]
        tables["parameters"] = pd.DataFrame(chosen, columns=["repeat", "method", "name", "value", "k"], dtype=object)
        tables["split"] = _by_repeat([split.table() for split in splits])
        tables["predictions"] = _by_repeat([_predictions(*pair) for pair in zip(splits, repeats, strict=True)])
        sizes = {"repeats": len(splits), "validation": len(splits[0].validation), "test": len(splits[0].test)}
        return Results("kernels", tables, {"data": graph.describe(), "split": sizes, "skipped": skipped})

    def _grids(self) -> list[list[Kernel]]:
        """Each kernel under each of its values of α."""
        grids = []
        for function in dict.fromkeys(self.kernels):
            form, alphas = form_of(function), np.ravel(self.alphas.get(function) or alpha_grid(function)).tolist()
            for signs in list[Signs](["signed"]) if form == "adjacency" else dict.fromkeys(self.signs):
                if (form, signs) != ("normalised", "unsigned"):
                    kernel = Kernel(function=function, signs=signs, gamma=self.gamma)
                    grids.append([dataclasses.replace(kernel, alpha=alpha) for alpha in alphas] or [kernel])
        return grids

    def _measure(
        self, splits: list[Split], task: Callable[..., Task], settings: dict[str, Any], context: Context
    ) -> tuple[list[list[Point]], dict[str, str]]:
        """Each repeat's points, and why any kernel could not run. A unit of work is one matrix of one split."""
        cache, engine, grids, ks = context.cache, context.engine, self._grids(), sorted(set(self.ks))
        units: dict[Any, list[list[Kernel]]] = {None: []}
        for grid in grids:
            units.setdefault(grid[0].matrix, []).append(grid)
        graph, work = engine.hold(splits[0].graph), []
        for (repeat, split), (matrix, unit) in itertools.product(enumerate(splits), units.items()):
            data = (split.graph.fingerprint, split.validation, split.test) if cache.folder else ()
            key = cache.key(task.__name__, data, settings, unit, ks)
            found = cache.get(key)
            job = found or engine.submit(_points, task, settings, graph, split.validation, split.test, unit, ks)
            work.append((repeat, matrix, key, job))
        if reused := sum(isinstance(job, list) for *_, job in work):
            context.say(f"{reused} of {len(work)} results come from the cache.")

        repeats, skipped = [list[Point]() for _ in splits], dict[str, str]()
        for done, (repeat, matrix, key, job) in enumerate(work):
            if matrix and units[matrix][0][0].label in skipped:
                continue
            doing = matrix.label if matrix else "baselines"
            context.progress(f"repeat {repeat + 1}/{len(splits)}: {doing}", done, len(work))
            points = job if isinstance(job, list) else job.result()
            if isinstance(points, Infeasible):
                context.say(f"The {doing} is left out: it {points}.")
                skipped |= {grid[0].label: str(points) for grid in units[matrix]}
                continue
            repeats[repeat] += points
            if points is not job:
                cache.put(key, points)
        places = {grid[0].label: place for place, grid in enumerate(grids)}

        def place(point: Point) -> tuple[int, str]:
            """Baselines, then each kernel's curve in the order asked for. Reduction-neighbours follows Reduction."""
            return (places.get(point.method, places.get(PLAIN, 0)), point.method) if point.k else (-1, "")

        kept = ([point for point in points if point.method not in skipped] for points in repeats)
        return [sorted(points, key=place) for points in kept], skipped


def _points(
    task: Callable[..., Task],
    settings: dict[str, Any],
    graph: Graph,
    validation: np.ndarray,
    test: np.ndarray,
    grids: list[list[Kernel]],
    ks: list[int],
) -> list[Point] | Infeasible:
    """The points of kernels that share a matrix; with no kernel, those of the baselines."""
    links = task(Split(graph, validation, test), **settings)
    if not grids:
        return list(links.baselines())
    try:
        spectrum = grids[0][0].matrix.decompose(links.network, ks[-1])
    except Infeasible as why:
        return Infeasible(str(why))  # without the traceback, which holds the matrices
    points = list[Point]()
    for grid, k in itertools.product(grids, ks):
        tuned = bool(alpha_grid(grid[0].function))
        variants = [({"alpha": kernel.alpha} if tuned else {}, kernel.reduced(spectrum, k)) for kernel in grid]
        points += links.points(grid[0].label, k, variants)
    return points


def _predictions(split: Split, points: list[Point]) -> pd.DataFrame:
    links, graph = split.links(split.test), split.graph
    which, entries = np.divmod(np.arange(len(points) * len(links)), len(links))
    return pd.DataFrame(
        {
            "method": pd.Categorical([point.method for point in points])[which],
            "k": pd.array([point.k for point in points], dtype="Int32")[which],
            "user": graph.users[links.users[entries]],
            "item": graph.items[links.items[entries]],
            "actual": graph.interactions.data[split.test][entries],
            "predicted": np.concatenate([point.predictions for point in points]),
        }
    )


def _by_repeat(tables: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, ignore_index=True)
    joined.insert(0, "repeat", np.repeat(np.arange(len(tables), dtype=np.int16), [len(table) for table in tables]))
    return joined
