"""The best items for some users or for everyone, with the walk's reasons."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from bench.data.graph import Graph
from bench.errors import BenchError, Infeasible
from bench.evaluation.ranks import top_items
from bench.memory import require_memory
from bench.methods.absorbing import Walk
from bench.methods.explanation import explained
from bench.numerics.products import inverse
from bench.schema import schema
from bench.scoring import Model

_BYTES_A_ROW = 130  # in arrays, the table and its files together


@schema
class Lists:
    users: Annotated[list[Any], Field(min_length=1)] | None = None  # unset: everyone
    n: Annotated[int, Field(ge=1, le=10_000)] = 10
    explain: bool | None = None  # unset: only when users are named

    def rows(self, graph: Graph) -> np.ndarray:
        users = np.arange(graph.n_users) if self.users is None else pd.unique(graph.user_positions(self.users))
        try:
            require_memory(_BYTES_A_ROW * len(users) * min(self.n, graph.n_items), "the lists")
        except Infeasible as why:
            raise BenchError(f"recommend {why}; lower n, or name some users") from None
        return users

    def tables(self, model: Model, graph: Graph, users: np.ndarray) -> dict[str, pd.DataFrame]:
        best, walk = top_items(model, graph, users, self.n), model if type(model) is Walk else None
        rows, places = np.nonzero(best.items >= 0)
        owners, listed, scores = users[rows], best.items[rows, places], best.scores[rows, places]
        if walk:
            scores *= inverse(walk.chain.absorbed(walk.coefficients))[owners]
        lists = pd.DataFrame(
            {"user": graph.users[owners], "rank": places + 1, "item": graph.items[listed], "score": scores}
        )
        if graph.titles is not None:
            lists["title"] = graph.titles[listed]
        if not walk or not (self.users is not None if self.explain is None else self.explain):
            return {"recommendations": lists}
        lists["reason"], reasons = explained(walk, graph, owners, listed)
        return {"recommendations": lists, "reasons": reasons}
