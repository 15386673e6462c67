"""The best items for some users or for everyone, with the walk's reasons."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from bench.data.graph import Dataset, Graph
from bench.data.profile import profile
from bench.data.splits import Holdout
from bench.errors import BenchError, Infeasible
from bench.evaluation.metrics import Evaluation
from bench.evaluation.ranks import top_items
from bench.evaluation.tuning import Tuned, parameters, tune, with_parameters
from bench.memory import require_memory
from bench.methods.absorbing import Absorbing
from bench.methods.explanation import explained
from bench.numerics.products import inverse
from bench.results import Results
from bench.schema import schema
from bench.seeds import derive_seed
from bench.studies.context import Context
from bench.studies.trials import blamed_on

_BYTES_A_ROW = 200  # in arrays, the table and its files together


@schema
class Recommend:
    """Unset parameters are tuned on validation links; the method is then fitted to all links."""

    dataset: Dataset
    methods: Annotated[list[Tuned], Field(min_length=1)]
    users: Annotated[list[Any], Field(min_length=1)] | None = None  # unset: everyone
    n: Annotated[int, Field(ge=1, le=10_000)] = 10
    explain: bool | None = None  # unset: only when users are named
    seed: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if len(self.methods) > 1:
            raise BenchError("recommend takes one method; choose it with methods=[NAME], or methods=[] beside your own")

    def run(self, context: Context) -> Results:
        graph = self.dataset.load()
        users = np.arange(graph.n_users) if self.users is None else pd.unique(graph.user_positions(self.users))
        about, entry = profile(graph), self.methods[0].seeded(derive_seed(self.seed, "method", 0))
        context.say(about.text())
        try:
            with blamed_on(entry.method, entry.label, graph):
                require_memory(_BYTES_A_ROW * len(users) * min(self.n, graph.n_items), "the lists")
                context.progress(f"tuning {entry.label}", 0, 2)
                method = self._chosen(entry, graph)
                context.progress(f"ranking for {len(users):,} users", 1, 2)
                tables = self._lists(method, graph, users)
        except Infeasible as why:
            raise BenchError(f"{entry.label} {why}; choose another, as in methods=[cosine]") from None
        chosen = [(0, entry.label, *pair) for pair in parameters(method).items() if pair[1] is not None]
        tables["parameters"] = pd.DataFrame(chosen, columns=["repeat", "method", "name", "value"], dtype=object)
        return Results("recommend", tables, {"data": graph.describe(), "profile": about.facts(), "method": entry.label})

    def _chosen(self, entry: Tuned, graph: Graph) -> Any:
        if len(points := entry.points()) == 1:
            return with_parameters(entry.method, points[0])
        return tune(entry, Holdout(test=1).splits(graph, self.seed, 1)[0], Evaluation()).method

    def _lists(self, method: Any, graph: Graph, users: np.ndarray) -> dict[str, pd.DataFrame]:
        items, scores = top_items(method, graph, users, self.n)
        walk = method.fit(graph) if isinstance(method, Absorbing) else None
        if walk:
            scores[items < 0] = 0
            scores *= inverse(walk.absorbed()[users])[:, None]
        rows, places = np.nonzero(items >= 0)
        owners, listed = users[rows], items[rows, places]
        columns = {"user": graph.users[owners], "rank": places + 1, "item": graph.items[listed]}
        lists = pd.DataFrame(columns | {"score": scores[rows, places]})
        if graph.titles is not None:
            lists["title"] = graph.titles[listed]
        if not walk or not (self.users is not None if self.explain is None else self.explain):
            return {"recommendations": lists}
        lists["reason"], reasons = explained(walk, owners, listed)
        return {"recommendations": lists, "reasons": reasons}
