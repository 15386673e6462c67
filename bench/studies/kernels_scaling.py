"""The title of Kunegis et al.'s slides: the time and memory that a decomposition takes, against k and graph size."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt
from scipy.sparse.csgraph import breadth_first_order

from bench.data.graph import Dataset
from bench.errors import BenchError, Infeasible
from bench.kernels.networks import Network, augmented_network
from bench.kernels.spectra import Matrix
from bench.numerics.eigenpairs import all_eigenpairs
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context
from bench.studies.cost import measured
from bench.studies.kernel_curves import Counts

_MATRICES = {
    "Adjacency": Matrix("adjacency"),
    "Laplacian": Matrix("laplacian"),
    "Normalised Laplacian": Matrix("normalised"),
}
_FEWEST_NODES = 10


@schema
class KernelsScaling:
    """Every k on the giant component, and `size_k` on nested parts of it: a half, a quarter, and so on.

    A part is the nodes that a breadth-first search from the best-connected one meets first. Nothing is cached.
    """

    dataset: Dataset
    ks: Counts = Field(default_factory=lambda: [1, 2, 4, 8, 16, 32])
    size_k: PositiveInt = 16
    halvings: NonNegativeInt = 6
    dense_nodes: NonNegativeInt = 3000  # up to here the full, dense decomposition is timed too
    repeats: Annotated[int, Field(ge=1, le=1000)] = 1  # the median time is given
    seed: NonNegativeInt = 0  # every study takes one; nothing here is drawn

    def run(self, context: Context) -> Results:
        graph = self.dataset.load()
        adjacency = augmented_network(graph, 1.0).adjacency
        order = breadth_first_order(abs(adjacency), np.diff(adjacency.indptr).argmax(), return_predecessors=False)
        sizes = [size for halving in range(self.halvings, -1, -1) if (size := len(order) >> halving) >= _FEWEST_NODES]
        if not sizes:
            raise BenchError(f"{graph.name} connects only {len(order)} nodes; choose data with {_FEWEST_NODES} or more")
        parts = {size: Network(adjacency[order[:size]][:, order[:size]], size) for size in sizes}
        cases = dict.fromkeys([*((size, self.size_k) for size in sizes), *((sizes[-1], k) for k in sorted(self.ks))])
        jobs: list[tuple[str, int, int | None, Callable[[], object]]] = [
            (name, size, k, partial(matrix.decompose, parts[size], k))
            for name, matrix in _MATRICES.items()
            for size, k in cases
        ]
        laplacians = {size: _MATRICES["Laplacian"].of(parts[size]) for size in sizes if size <= self.dense_nodes}
        jobs += [("Dense", size, None, partial(all_eigenpairs, matrix)) for size, matrix in laplacians.items()]
        for matrix in _MATRICES.values():  # loads the compiled loops, so that no timing includes that
            matrix.decompose(parts[next((size for size in sizes if size > 500), sizes[-1])], 1)
        rows, skipped = [], {}
        for done, (name, size, k, job) in enumerate(jobs):
            case = f"{name}, {size:,} nodes, k = {k or 'all'}"
            context.progress(case, done, len(jobs))
            try:
                cost = np.median([measured(job)[1:] for _ in range(self.repeats)], axis=0)
                rows.append((graph.label, name, k, size, parts[size].adjacency.nnz // 2, *cost))
            except Infeasible as why:
                skipped[case] = str(why)
        columns = ["dataset", "method", "k", "nodes", "edges", "seconds", "peak_mb"]
        scaling = pd.DataFrame(rows, columns=columns).astype({"k": "Int64"})
        whole = scaling[scaling["nodes"] == sizes[-1]].sort_values(["method", "k"])
        metrics = whole.melt(columns[:3], columns[5:], "metric").assign(ci_low=np.nan, ci_high=np.nan)
        facts = {"data": graph.describe(), "size_k": self.size_k, "skipped": skipped}
        return Results("kernels_scaling", {"scaling": scaling, "metrics": metrics}, facts)
