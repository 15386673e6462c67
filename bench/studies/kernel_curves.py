"""What the two kernel studies share: for each split and matrix, decompose once and measure every kernel at every k."""

import dataclasses
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Protocol, get_args

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from bench.data.filters import Filter
from bench.data.graph import Dataset, Graph, id_ranks
from bench.data.splits import Holdout, Split
from bench.errors import BenchError
from bench.evaluation.curve_contrasts import PLAIN, PLAIN_NEIGHBOURS, Kinds, contrasts_table, spans
from bench.evaluation.curves import Curves, Point
from bench.kernels.full import SparseMatrix
from bench.kernels.functions import FUNCTIONS, Function, Kernel, Rank, alpha_grid, form_of
from bench.kernels.networks import Network
from bench.kernels.predictors import KernelMatrix
from bench.kernels.spectra import Signs
from bench.numerics import eigenpairs
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.runner import by_repeat, run_units

HELD_OUT_SHARE = 0.1

Counts = Annotated[list[PositiveInt], Field(min_length=1)]
Variants = list[tuple[dict[str, Any], KernelMatrix]]  # one kernel at one k, under each value of its parameters


def cpu_timed[T](job: Callable[[], T]) -> tuple[T, float]:
    """The process's CPU seconds, which other programs on the machine hardly change."""
    start = time.process_time()
    return job(), time.process_time() - start


class Task(Protocol):
    """One split's links to predict. It chooses among variants on validation links, and measures the choice."""

    network: Network

    def baselines(self) -> Iterator[Point]: ...

    def points(self, label: str, k: int, variants: Variants) -> Iterator[Point]: ...


@schema
class KernelCurves:
    """`alphas` replaces a kernel's grid of α. A held-out size left unset is a tenth of the links."""

    dataset: Dataset
    small_k: PositiveInt  # up to which the slides find the best k
    large_k: PositiveInt  # up to which a k counts as finite, and a large graph is decomposed
    ks: Annotated[list[Rank], Field(min_length=1)] | None = None
    seed: NonNegativeInt = 0
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1
    filter: Filter = Filter()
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

    def holdout(self) -> Holdout:
        if self.split.kind == "leave_one_out":
            return self.split
        split = self.split
        return dataclasses.replace(
            split, validation=split.validation or HELD_OUT_SHARE, test=split.test or HELD_OUT_SHARE
        )

    def _ranks(self, usual: Sequence[int], nodes: int) -> list[int]:
        """`ks`, with the number of nodes for full rank. Unset, they reach it if the graph can be decomposed densely."""
        is_small = nodes <= eigenpairs.MOST_DENSE_NODES
        ks: Sequence[int | str] = self.ks or ([*usual, "full"] if is_small else [k for k in usual if k <= self.large_k])
        return sorted({min(k, nodes) if isinstance(k, int) else nodes for k in ks})

    def results(
        self,
        graph: Graph,
        splits: list[Split],
        usual_ks: Sequence[int],
        nodes: int,
        task: Callable[..., Task],
        settings: dict[str, Any],
        context: Context,
    ) -> Results:
        """Measure `task(split, **settings)` on each split. A unit of work is one matrix of one split."""
        context.say(f"{graph!r}." + "".join(f" {note}." for note in graph.notes))
        grids, on_matrix = self._grids(), dict[str, list[list[Kernel]]]({"baselines": []})
        for grid in grids:
            on_matrix.setdefault(grid[0].matrix.label, []).append(grid)
        units = {name: _Points(task, settings, own, self._ranks(usual_ks, nodes)) for name, own in on_matrix.items()}
        outcomes = run_units(splits, [units] * len(splits), context)
        if "baselines" not in outcomes.done or len(outcomes.done) == 1:
            raise BenchError(f"no kernel gave a result: {outcomes.reasons()}")
        facts = {"data": graph.describe(), "full_rank": nodes, "large_k": self.large_k, **outcomes.facts(splits)}
        for stop in ("skipped", "failed"):
            facts[stop] = {grid[0].label: why for name, why in facts[stop].items() for grid in on_matrix[name]}
        kinds = _kinds([grid[0] for grid in grids])
        order = {label: place for place, label in enumerate(kinds)}
        repeats = [
            sorted(itertools.chain(*each), key=lambda point: order.get(point.method, -1))
            for each in zip(*outcomes.done.values(), strict=True)
        ]
        places = id_ranks(splits[0].graph.users)  # by id, so that renumbering moves no interval
        users = np.concatenate([places[np.unique(split.links(split.test).users)] for split in splits])
        curves = Curves(repeats, users, spans(self.small_k, self.large_k, nodes), generator(self.seed, "bootstrap"))
        tables = {"metrics": curves.metrics_table(), "best_k": curves.best_k_table()}
        tables["differences"] = contrasts_table(curves, kinds)
        for table in tables.values():
            table.insert(0, "dataset", graph.label)
        chosen = [
            (repeat, point.method, *pair, point.k)
            for repeat, points in enumerate(repeats)
            for point in points
            for pair in point.parameters.items()
        ]
        tables["parameters"] = pd.DataFrame(chosen, columns=["repeat", "method", "name", "value", "k"], dtype=object)
        timings = [
            (p.method, p.k, p.setup_seconds, p.seconds) for points in repeats for p in points if p.k and p.seconds
        ]
        if timings:
            table = pd.DataFrame(timings, columns=["method", "k", "setup_seconds", "test_seconds"])
            tables["timings"] = table.groupby(["method", "k"], sort=False, as_index=False).median()
        tables["split"] = by_repeat([split.table() for split in splits])
        tables["predictions"] = by_repeat([_predictions(*pair) for pair in zip(splits, repeats, strict=True)])
        described = [(label, *kinds.get(label, (label, ""))) for label in curves.methods]
        tables["methods"] = pd.DataFrame(described, columns=["method", "family", "variant"])
        return Results("kernels", tables, facts)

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


@dataclasses.dataclass(frozen=True)
class _Points:
    """The points of kernels that share a matrix; with no kernel, those of the baselines."""

    task: Callable[..., Task]
    settings: dict[str, Any]
    grids: list[list[Kernel]]
    ks: list[int]

    def __call__(self, split: Split) -> list[Point]:
        links = self.task(split, **self.settings)
        if not self.grids:
            return list(links.baselines())
        network, matrix, points = links.network, self.grids[0][0].matrix, list[Point]()
        is_large = network.nodes > eigenpairs.MOST_DENSE_NODES
        decomposed = [k for k in self.ks if not is_large or k < network.nodes]

        def measure(k: int, build: Callable[[Kernel], KernelMatrix], seconds: float) -> None:
            for grid in self.grids:
                variants, more = cpu_timed(partial(_variants, grid, build))
                found = links.points(grid[0].label, k, variants)
                points.extend(dataclasses.replace(point, setup_seconds=seconds + more) for point in found)

        if decomposed:
            spectrum, seconds = cpu_timed(lambda: matrix.decompose(network, decomposed[-1]))
            for k in decomposed:
                measure(k, partial(Kernel.reduced, spectrum=spectrum, k=k), seconds)
        if decomposed != self.ks:
            sparse, seconds = cpu_timed(lambda: SparseMatrix(matrix, network))
            measure(network.nodes, partial(Kernel.full, matrix=sparse), seconds)
        return points


def _variants(grid: list[Kernel], build: Callable[[Kernel], KernelMatrix]) -> Variants:
    return [({"alpha": kernel.alpha} if alpha_grid(kernel.function) else {}, build(kernel)) for kernel in grid]


def _kinds(kernels: list[Kernel]) -> Kinds:
    """Each curve's family and variant, by its label and in the order to show them."""
    kinds = Kinds()
    for kernel in kernels:
        kinds[kernel.label] = kernel.function.capitalize(), "" if kernel.matrix.form == "adjacency" else kernel.signs
        if kernel.label == PLAIN:
            kinds[PLAIN_NEIGHBOURS] = PLAIN, "neighbours"
    return kinds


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
