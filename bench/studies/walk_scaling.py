"""Past the paper's million users (§7): the cost of the exact walk as data grow, and the error of simulating it."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from bench.data.gaming import Gaming
from bench.data.graph import Dataset, Graph
from bench.errors import Infeasible
from bench.evaluation.ranks import top_items
from bench.methods.absorbing import Absorbing
from bench.methods.monte_carlo import MonteCarlo
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.cost import measured, timed

Counts = Annotated[list[PositiveInt], Field(min_length=1)]
_WALK: dict[str, Any] = {"alpha": 0.6, "beta": 14, "hops": 3}  # the values learnt for Singh's Table 2


@schema
class WalkScaling:
    """Each job starts from the bare graph, so its cost includes fitting."""

    sizes: Counts = Field(default_factory=lambda: [10**4, 10**5, 10**6, 10**7])
    queries: PositiveInt = 2500
    seed: NonNegativeInt = 0

    def run(self, context: Context) -> Results:
        for job in self._jobs(Gaming(users=5000).load()).values():  # so that no timing includes compiling
            job()
        rows, skipped = [], {}
        for done, size in enumerate(self.sizes):
            context.progress(f"{size:,} users", done, len(self.sizes))
            graph, *cost = measured(Gaming(users=size, seed=self.seed).load)
            rows.append(("Generate the data", size, *cost))
            for name, job in self._jobs(graph).items():
                try:
                    rows.append((name, size, *measured(job)[1:]))
                except Infeasible as why:
                    skipped[f"{name} at {size:,} users"] = str(why)
        costs = pd.DataFrame(rows, columns=["job", "users", "seconds", "peak_mb"])
        return Results("walk_scaling", {"costs": costs}, {"data": graph.describe(), "skipped": skipped})

    def _jobs(self, graph: Graph) -> dict[str, Callable[[], object]]:
        some, everyone = _some_users(graph, self.queries, self.seed), np.arange(graph.n_users)
        return {
            name: lambda method=method, users=users: top_items(method.fit(graph.afresh()), graph, users, 10)  # type: ignore[misc]
            for name, method, users in (
                (f"Exact, {self.queries:,} users", Absorbing(**_WALK), some),
                (f"1,000 walks, {self.queries:,} users", MonteCarlo(**_WALK, walks=1000), some),
                ("Exact, every user", Absorbing(**_WALK), everyone),
            )
        }


@schema
class MonteCarloError:
    """Scoring is timed after fitting, which the exact and the simulated walk share."""

    dataset: Dataset
    walks: Counts = Field(default_factory=lambda: [10, 100, 1000, 10_000, 100_000])
    queries: PositiveInt = 1000
    seed: NonNegativeInt = 0

    def run(self, context: Context) -> Results:
        graph = self.dataset.load()
        users, walk = _some_users(graph, self.queries, self.seed), Absorbing(**_WALK).fit(graph)
        walk.score(users)  # so that no timing includes compiling
        exact, exact_seconds = timed(partial(walk.score, users))
        rows = []
        for done, walks in enumerate(self.walks):
            context.progress(f"{walks:,} walks a user", done, len(self.walks))
            simulated = MonteCarlo(**_WALK, walks=walks, seed=self.seed).fit(graph)
            simulated.score(users[:1])
            scores, seconds = timed(partial(simulated.score, users))
            rows.append((walks, np.linalg.norm(scores - exact, axis=1).mean(), seconds, exact_seconds))
        errors = pd.DataFrame(rows, columns=["walks", "error", "seconds", "exact_seconds"])
        return Results("monte_carlo", {"errors": errors}, {"data": graph.describe(), "queries": len(users)})


def _some_users(graph: Graph, count: int, seed: int) -> np.ndarray:
    return np.sort(generator(seed, "queries").permutation(graph.n_users)[:count])
