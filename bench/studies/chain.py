"""Singh et al.'s Figure 1: a small graph, and the chain that the walk builds from it."""

from typing import Annotated

import pandas as pd
from pydantic import Field

from bench.data.links import graph_from_links
from bench.methods.absorbing import Absorbing
from bench.results import Results
from bench.schema import schema
from bench.studies.context import Context


@schema
class ChainExample:
    owns: list[tuple[str, str]]
    friends: list[tuple[str, str]]
    alpha: Annotated[float, Field(ge=0, lt=1)] = 0.6
    beta: Annotated[float, Field(ge=0)] = 0

    def run(self, context: Context) -> Results:
        tables = (
            pd.DataFrame(self.owns, columns=["user", "item"]),
            pd.DataFrame(self.friends, columns=["user", "friend"]),
        )
        graph = graph_from_links(*tables, name="example", caveat="made up")
        chain, arcs = Absorbing(alpha=self.alpha, beta=self.beta).chain(graph), []
        for kind, matrix, ids in (
            ("friend", self.alpha * chain.steps, graph.users),
            ("item", (1 - self.alpha) * chain.absorption, graph.items),
        ):
            links = matrix.tocoo()
            arcs.append(
                pd.DataFrame(
                    {"kind": kind, "source": graph.users[links.row], "target": ids[links.col], "chance": links.data}
                )
            )
        return Results(
            "chain", {"arcs": pd.concat(arcs)}, {"data": graph.describe(), "alpha": self.alpha, "beta": self.beta}
        )
