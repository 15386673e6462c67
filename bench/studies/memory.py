"""Hold the estimates behind `require_memory` to what the jobs then take, each in a new process."""

import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from pydantic import PositiveFloat

from bench.data.gaming import Gaming
from bench.data.graph import Graph
from bench.data.matrices import graph_from_matrices
from bench.data.synthetic_ratings import SyntheticRatings
from bench.errors import BenchError, Infeasible
from bench.evaluation.ranks import top_items
from bench.kernels.networks import augmented_network
from bench.kernels.spectra import Matrix
from bench.methods.absorbing import Absorbing
from bench.methods.ease import Ease
from bench.methods.filters.cheby_cf import ChebyCf
from bench.methods.ials import Ials
from bench.methods.item_knn import ItemKnn
from bench.methods.kernel import Stochastic
from bench.methods.learned import Learned
from bench.methods.pagerank import PageRank
from bench.methods.popularity import Popularity
from bench.methods.pure_svd import PureSvd
from bench.methods.random_neighbours import RandomNeighbours
from bench.methods.rp3beta import Rp3Beta
from bench.methods.spectral import Spectral
from bench.report.folder import stored
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.serving.lists import Lists
from bench.studies.context import Context
from bench.studies.cost import peak_memory

Shape = tuple[int, ...]  # users, items, links, and the items of one more user with a long history
_WARM_UP = 0.02  # each job first runs at this share of its size


def _ranked(method: Any, users: int | None = 64) -> Callable[[Graph], object]:
    return lambda graph: top_items(method.fit(graph), graph, np.arange(graph.n_users)[:users], 10)


def _decomposed(matrix: Matrix, k: int) -> Callable[[Graph], object]:
    return lambda graph: matrix.decompose(augmented_network(graph, 1.0), k)


def _lists(graph: Graph) -> object:
    lists = Lists()
    return stored(Results("recommend", lists.tables(Popularity().fit(graph), graph, lists.rows(graph))))


_JOBS: dict[str, tuple[Shape, Callable[[Graph], object]]] = {
    "The gaming generator": ((500_000, 1, 1), lambda graph: Gaming(users=max(graph.n_users, 500)).load()),
    "Synthetic ratings": ((3000, 1, 1), lambda graph: SyntheticRatings(users=graph.n_users, items=3000).load()),
    "Lists for everyone": ((200_000, 200, 10**6), _lists),
    "The walk, sweeping": ((400_000, 200, 10**6), _ranked(Absorbing(alpha=0.5, beta=1, hops=6), None)),
    "PageRank, spreading": ((200_000, 50_000, 10**6), _ranked(PageRank(damping=0.5, steps=8))),
    "ItemKNN": ((20_000, 30_000, 600_000), _ranked(ItemKnn(shrink=0, neighbours=500))),
    "ItemKNN, one user with 10,000 items": (
        (20_000, 30_000, 600_000, 10_000),
        _ranked(ItemKnn(shrink=0, neighbours=500)),
    ),
    "RP3β, one user with 10,000 items": (
        (20_000, 30_000, 600_000, 10_000),
        _ranked(Rp3Beta(alpha=1, beta=0.3, neighbours=500)),
    ),
    "Random neighbours": ((5000, 2000, 50_000), _ranked(RandomNeighbours(neighbours=1000))),
    "iALS, few links a user": ((300_000, 50_000, 600_000), _ranked(Ials(confidence=4, ridge=10, iterations=1))),
    "iALS, many links a user": ((20_000, 10_000, 5 * 10**6), _ranked(Ials(confidence=4, ridge=10, iterations=1))),
    "EASE, few users": ((3000, 20_000, 200_000), _ranked(Ease(ridge=10))),
    "EASE, few items": ((20_000, 3000, 200_000), _ranked(Ease(ridge=10))),
    "EASE, in single precision": ((8000, 20_000, 300_000), _ranked(Ease(ridge=10))),
    "ChebyCF": ((20_000, 30_000, 600_000), _ranked(ChebyCf(power=0.3, flatness=2, rank=256, ideal=0.2))),
    "PureSVD": ((2500, 20_000, 200_000), _ranked(PureSvd(rank=600))),
    "Learned": ((2500, 5000, 100_000), _ranked(Learned(updates=0))),
    "Spectral, dense": ((2000, 20_000, 200_000), _ranked(Spectral(rank=500))),
    "Spectral, iterated": ((50_000, 50_000, 300_000), _ranked(Spectral(rank=32))),
    "A kernel at full rank": ((200_000, 50_000, 10**6), _ranked(Stochastic(alpha=0.3))),
    "Eigenpairs, dense": ((1500, 1000, 20_000), _decomposed(Matrix("laplacian", "unsigned"), 8)),
    "Eigenpairs of a Laplacian": ((30_000, 10_000, 200_000), _decomposed(Matrix("normalised"), 24)),
    "Eigenpairs of an adjacency matrix": ((100_000, 20_000, 300_000), _decomposed(Matrix("adjacency"), 32)),
}


@schema
class Memory:
    jobs: list[str] | None = None  # unset, all
    scale: PositiveFloat = 1  # of each job's size

    def run(self, context: Context) -> Results:
        if unknown := set(self.jobs or ()) - _JOBS.keys():
            raise BenchError(f"the job {unknown.pop()} is unknown; choose from {'; '.join(_JOBS)}")
        names, rows = self.jobs or list(_JOBS), []
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for done, name in enumerate(names):
                context.progress(name, done, len(names))
                try:
                    rows.append((name, *pool.submit(_measure, name, self.scale).result()))
                except Infeasible as why:
                    context.say(f"{name} is left out: it {why}.")
        return Results("memory", {"memory": pd.DataFrame(rows, columns=["job", "purpose", "estimate_mb", "used_mb"])})


def _measure(name: str, scale: float) -> tuple[str, float, float]:
    """A job's largest estimate, and how far the process grew after making it."""
    shape, job = _JOBS[name]
    job(_skewed(*(max(1, int(_WARM_UP * size)) for size in shape)))  # so that loading code is not counted
    graph, estimates = _skewed(*(max(1, int(scale * size)) for size in shape)), list[Any]()
    with contextlib.ExitStack() as watches:

        def watch(record: Any) -> bool:
            estimates.append((*record.args, watches.enter_context(peak_memory())))
            return False

        log = logging.getLogger("bench.memory")
        log.setLevel(logging.DEBUG)
        log.addFilter(watch)
        job(graph)
    size, purpose, peak = max(estimates, key=lambda each: each[0], default=(0, "nothing", lambda: 0))
    return purpose, size / 1e6, peak() / 1e6


def _skewed(users: int, items: int, links: int, history: int = 0) -> Graph:
    """Items' popularity follows a power law, and each user has three friends."""
    rng = generator("memory")
    rows = np.append(rng.integers(users, size=links), np.zeros(history, int))
    columns = np.append((items * rng.random(links) ** 2).astype(int), items + np.arange(history))
    owned = sp.coo_array((np.ones(len(rows)), (rows, columns)), shape=(users, items + history))
    friends = sp.coo_array(
        (np.ones(3 * users), (np.arange(3 * users) // 3, rng.integers(users, size=3 * users))), shape=(users, users)
    )
    return graph_from_matrices(owned, friends, "mutual", "skewed")
