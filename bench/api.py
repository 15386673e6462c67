"""The Python API. It starts neither Hydra nor MLflow, and writes no files."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.files import Files, Source
from bench.data.graph import Graph
from bench.data.links import Direction
from bench.data.matrices import graph_from_matrices
from bench.data.splits import Holdout
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.evaluation.tuning import Tuned
from bench.report.items import Chart, items_of
from bench.results import Results
from bench.scoring import Method
from bench.studies.context import Context
from bench.studies.ranking import Ranking
from bench.studies.recommend import Recommend

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Matrix: TypeAlias = sp.sparray | sp.spmatrix | np.ndarray


def make_graph(
    interactions: Source | Matrix,
    social: Source | Matrix | None = None,
    *,
    name: str = "data",
    direction: Direction | None = None,
    **options: Any,
) -> Graph:
    """A graph from tables or from matrices.

    Tables are DataFrames or paths, and `options` are those of `dataset=files`, such as `user_column`. Matrices are
    users × items and users × users, and `options` may give their ids as `users` and `items`.
    """
    tables = [isinstance(part, Source) for part in (interactions, social) if part is not None]
    if all(tables):
        return Files(interactions=interactions, social=social, name=name, direction=direction, **options).load()
    if any(tables):
        raise BenchError("give interactions and social links both as tables, or both as matrices")
    return graph_from_matrices(interactions, social, direction or "directed", name, **options)


def load(name: str, **settings: Any) -> Graph:
    """A data set by its name on the command line, such as "lastfm"."""
    import yaml

    from bench.cli.build import dataset
    from bench.cli.help import choices
    from bench.places import shipped

    if name not in choices("dataset"):
        raise BenchError(f"the data set {name!r} is unknown; choose from {', '.join(choices('dataset'))}")
    node = yaml.safe_load((shipped("conf") / "dataset" / f"{name}.yaml").read_text(encoding="utf-8")) | settings
    return dataset(node, "").load()


def compare(
    graph: Graph,
    methods: Iterable[Method | Tuned],
    *,
    repeats: int = 5,
    seed: int = 0,
    split: Holdout = Holdout(),  # noqa: B008 (frozen)
    evaluation: Evaluation = Evaluation(),  # noqa: B008
) -> Results:
    """Tune and test methods under the paper's protocol. `results["metrics"]` and the other tables are DataFrames."""
    entries = [_entry(method) for method in methods]
    study = Ranking(dataset=graph, methods=entries, repeats=repeats, seed=seed, split=split, evaluation=evaluation)
    results = study.run(Context())
    for label, why in results.facts["skipped"].items():
        warnings.warn(f"{label} is left out: it {why}", stacklevel=2)
    return results


def recommend(
    graph: Graph,
    method: Method | Tuned,
    users: Sequence[object] | None = None,
    *,
    n: int = 10,
    explain: bool | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """`user, rank, item, score` for some users or for everyone, with any titles and the walk's reasons."""
    named = None if users is None else [users] if isinstance(users, str) else list(users)
    study = Recommend(dataset=graph, methods=[_entry(method)], users=named, n=n, explain=explain, seed=seed)
    return study.run(Context())["recommendations"]


def plot(results: Results, name: str | None = None) -> "Figure":
    """One of the results' charts; without a name the first, which for a comparison is recall against popularity."""
    from bench.report.render import figure

    charts = {item.name: item for item in items_of(results) if isinstance(item, Chart)}
    if (chosen := name or next(iter(charts), None)) not in charts:
        raise BenchError(f"there is no chart {name!r}; these results have {', '.join(charts) or 'none'}")
    return figure(charts[chosen])


def _entry(method: Method | Tuned) -> Tuned:
    return method if isinstance(method, Tuned) else Tuned(method)
