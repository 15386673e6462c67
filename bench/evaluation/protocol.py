"""A protocol is one value: the filters, the split, what is measured, and how methods are tuned."""

from dataclasses import replace
from typing import Any, Literal

from bench.data.filters import Filter
from bench.data.graph import Graph
from bench.data.splits import Holdout, Split
from bench.errors import BenchError
from bench.evaluation.metrics import ACCURACY, OF_LISTS, R_SCORES, Evaluation, parsed
from bench.evaluation.search import Search
from bench.schema import schema

Name = Literal["singh", "standard"]

PARTS = "filter", "split", "evaluation", "search"

_USUAL: dict[Name, dict[str, dict[str, Any]]] = {
    "singh": {
        "split": {"kind": "random"},
        "evaluation": {"objective": "r_population", "metrics": R_SCORES + ACCURACY + OF_LISTS, "refit": False},
        "search": {"kind": "paper", "users": "all"},
    },
    "standard": {
        "split": {"kind": "per_user", "validation": 0.1, "test": 0.1},
        "evaluation": {"objective": "ndcg_at_20", "metrics": ACCURACY + OF_LISTS, "refit": True},
        "search": {"kind": "climb", "users": 5000},
    },
}
_CUTOFFS = 10, 20


@schema
class Protocol:
    """`name` decides whatever the other parts leave unset."""

    name: Name = "singh"
    filter: Filter = Filter()
    split: Holdout = Holdout()
    evaluation: Evaluation = Evaluation()
    search: Search = Search()

    def settled(self, graph: Graph) -> Protocol:
        """This protocol with nothing left unset, for a graph that may come with a split of its own."""
        usual, split = _USUAL[self.name], self.split
        if self.name == "standard" and not split.kind and graph.parts is not None:
            split = replace(split, kind="published")
        if split.kind == "published" and split.test:
            raise BenchError(f"the test links of {graph.name} are fixed; to draw others, set split.kind=per_user")
        if split.kind != "leave_one_out":  # where a size limits the users
            fixed = {"test": None} if split.kind in ("published", "given") else {}
            split = _filled(split, usual["split"] | fixed)
        evaluation = _filled(self.evaluation, usual["evaluation"] | {"cutoffs": _CUTOFFS})
        kind, k = parsed(evaluation.objective)
        cutoffs, metrics = sorted({*evaluation.cutoffs, k} - {0}), dict.fromkeys([*evaluation.metrics, kind])
        evaluation = replace(evaluation, cutoffs=tuple(cutoffs), metrics=tuple(metrics))  # type: ignore[arg-type]
        return replace(self, split=split, evaluation=evaluation, search=_filled(self.search, usual["search"]))

    def splits(self, graph: Graph, seed: int, repeats: int) -> list[Split]:
        """Given links join the data first, so that the filters treat them like any other."""
        graph = self.filter.apply(self.split.marked(graph).liked(), seed)
        if not graph.interactions.nnz:
            raise BenchError(f"{graph.name} has no items to rank; choose data that has, or experiment=kernels_signed")
        return self.split.splits(graph, seed, repeats)

    def facts(self) -> dict[str, Any]:
        evaluation = self.evaluation
        named = {"name": self.name, "split": self.split.kind, "search": self.search.kind, "utility": evaluation.utility}
        return named | {
            "objective": evaluation.objective,
            "cutoffs": list(evaluation.cutoffs),
            "refit": evaluation.refit,
            "validation": self.split.validation,
            "test": self.split.test,
            "half_life": evaluation.half_life,
            "ties": evaluation.ties,
            "search_users": self.search.users,
        }


def _filled[T: (Holdout, Evaluation, Search)](part: T, usual: dict[str, Any]) -> T:
    return replace(part, **{name: value for name, value in usual.items() if getattr(part, name) in (None, "", ())})
