"""The Python API. It starts neither Hydra nor MLflow, and writes only the files that it is asked to."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.files import Files, Source
from bench.data.filters import Filter
from bench.data.graph import Graph
from bench.data.links import Direction
from bench.data.matrices import graph_from_matrices
from bench.data.splits import Holdout
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.evaluation.parameters import Tuned
from bench.evaluation.protocol import PARTS, Name, Protocol
from bench.evaluation.search import Search
from bench.places import shipped
from bench.report.folder import claimed, read_run, stored
from bench.report.items import Chart, items_of
from bench.report.section import Section
from bench.results import Results
from bench.scoring import Method, Model
from bench.serving.lists import Lists
from bench.serving.recommender import Recommender, listed
from bench.studies.context import Context
from bench.studies.export import Export
from bench.studies.plot import Plot
from bench.studies.ranking import Ranking
from bench.studies.recommend import Recommend
from bench.studies.runner import blamed_on
from bench.studies.table import Tabulate
from bench.studies.trials import Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Matrix = sp.sparray | sp.spmatrix | np.ndarray
_ANOTHER_GRAPH = "this model was fitted to another graph; pass that one, or fit the method again"


def make_graph(
    interactions: Source | Matrix,
    social: Source | Matrix | None = None,
    *,
    name: str | None = None,
    direction: Direction | None = None,
    **options: Any,
) -> Graph:
    """A graph from tables or from matrices.

    Tables are DataFrames or paths, and `options` are those of `dataset=files`, such as `user_column`. Matrices are
    users × items and users × users, and `options` may give their ids as `users` and `items`.
    """
    tables = [isinstance(part, Source.__value__) for part in (interactions, social) if part is not None]
    if all(tables):
        return Files(interactions=interactions, social=social, name=name, direction=direction, **options).load()
    if any(tables):
        raise BenchError("give interactions and social links both as tables, or both as matrices")
    return graph_from_matrices(interactions, social, direction or "directed", name or "data", **options)


def load(name: str, **settings: Any) -> Graph:
    """A data set by its name on the command line, such as "lastfm"."""
    from bench.cli.build import dataset
    from bench.cli.help import choices

    if name not in choices("dataset"):
        raise BenchError(f"the data set {name!r} is unknown; choose from {', '.join(choices('dataset'))}")
    return dataset(_config("dataset", name) | settings, "").load()


def compare(
    graph: Graph,
    methods: Iterable[Method | Tuned],
    *,
    repeats: int = 5,
    seed: int = 0,
    protocol: Name | Protocol = "singh",
    most_minutes: float | None = None,
    **parts: Filter | Holdout | Evaluation | Search,
) -> Results:
    """Tune and test methods. `results["metrics"]` and the other tables are DataFrames.

    `filter=`, `split=`, `evaluation=` and `search=` change a part of the protocol.
    """
    entries = [_entry(method) for method in methods]
    settings: dict[str, Any] = _flat(protocol, parts) | {"most_minutes": most_minutes}
    study = Ranking(dataset=graph, methods=entries, repeats=repeats, seed=seed, **settings)
    results = study.run(Context())
    for label, why in (results.facts["skipped"] | results.facts["failed"]).items():
        warnings.warn(f"{label} is left out: it {why}", stacklevel=2)
    return results


def benchmark(graph: Graph, methods: Iterable[Method | Tuned] = (), **settings: Any) -> Results:
    """`experiment=benchmark`: today's methods and then yours, under the standard protocol. See `compare`."""
    from bench.cli.build import entry

    experiment = _config("experiment", "benchmark")
    names = next(default["override /methods"] for default in experiment["defaults"] if "override /methods" in default)
    usual, own = [entry(_config("methods", name)[name], "") for name in names], [_entry(each) for each in methods]
    rest = [each for each in usual if each.label not in {mine.label for mine in own}]
    defaults = {name: experiment[name] for name in ("protocol", "repeats", "most_minutes")}
    return compare(graph, rest + own, **defaults | settings)


def fit(
    graph: Graph, method: Method | Tuned, *, seed: int = 0, protocol: Name | Protocol = "singh", **parts: Any
) -> Recommender:
    """A model of all of `graph`, with any unset parameters and the number of epochs chosen on validation links."""
    study = Recommend(dataset=graph, methods=[_entry(method)], seed=seed, **_flat(protocol, parts))
    learnt_from, seen = study.graphs()
    (entry,) = study.entries(learnt_from, learnt_from.n_users, Context())
    if entry.label != study.methods[0].label:
        warnings.warn(f"the model is of {entry.label}", stacklevel=2)
    return study.fit(entry, learnt_from, seen, Trial())


def recommend(
    graph: Graph,
    method: Method | Tuned | Model,
    users: Sequence[object] | None = None,
    *,
    n: int = 10,
    explain: bool | None = None,
    **fitting: Any,
) -> pd.DataFrame:
    """`user, rank, item, score` for some users or for everyone, with any titles and the walk's reasons.

    `method` may be a model that was fitted to this graph. Otherwise it goes to `fit`, with the other settings.
    """
    lists = Lists(users=None if users is None else listed(users), n=n, explain=explain)
    lists.rows(graph)  # an unknown user is named before anything is fitted
    if isinstance(method, Recommender):
        if not (method.graph.users.equals(graph.users) and method.graph.items.equals(graph.items)):
            raise BenchError(_ANOTHER_GRAPH)
        fitted = replace(method, seen=graph)
    elif isinstance(method, Model) and not isinstance(method, Method):
        if not _belongs(method, graph):
            raise BenchError(_ANOTHER_GRAPH)
        fitted = Recommender("the model", None, method, graph, graph)
    else:
        fitted = fit(graph, method, **fitting)
    with blamed_on(method, fitted.label):
        return fitted.recommend(lists.users, n=n, explain=explain)


def export(
    graph: Graph, folder: str | Path, *, seed: int = 0, protocol: Name | Protocol = "standard", **parts: Any
) -> str:
    """`experiment=export`: write the split that `compare` draws with these settings. Returns its fingerprint."""
    results = Export(dataset=graph, seed=seed, **_flat(protocol, parts)).run(Context())
    with claimed(Path(folder).expanduser(), settings := {"fingerprint": results.facts["fingerprint"]}) as own:
        results.facts["settings"] = settings  # so that another split is never written over this one
        own.write(stored(results))
    return str(results.facts["fingerprint"])


def table(
    runs: Iterable[Results | str | Path] | Results, *, focus: str | None = None, metrics: Sequence[str] = ()
) -> Section:
    """`experiment=table`: methods by data sets and metrics, from results or their folders."""
    each = [runs] if isinstance(runs, Results | str | Path) else list(runs)
    return Section(Tabulate(runs=each, focus=focus, metrics=metrics).run(Context()))  # type: ignore[arg-type]


def plot(
    results: Results | str | Path,
    name: str | None = None,
    *,
    against: str | None = None,
    metric: str | None = None,
    only: Sequence[str] = (),
) -> "Figure":  # noqa: UP037 - Matplotlib loads late, and `inspect.signature` would evaluate a bare name
    """A `metric` `against` something, for a paper; see `experiment=plot`. Or a chart of the report, by its `name`.

    With neither, it is the report's first, which for a comparison is recall against popularity.
    """
    from bench.report.render import figure

    if against or metric or only:
        if name:
            raise BenchError("give either a chart's name, or against, metric and only")
        results = Plot(source=results, against=against or "cutoff", metric=metric, only=only).run(Context())  # type: ignore[arg-type]
    shown = results if isinstance(results, Results) else read_run(results)
    charts = {item.name: item for item in items_of(shown) if isinstance(item, Chart)}
    if (chosen := name or next(iter(charts), None)) not in charts:
        raise BenchError(f"there is no chart {name!r}; these results have {', '.join(charts) or 'none'}")
    return figure(charts[chosen])


def _entry(method: Method | Tuned) -> Tuned:
    return method if isinstance(method, Tuned) else Tuned(method)


def _belongs(model: Model, graph: Graph) -> bool:
    """A model knows positions and no ids, so only the sizes can be checked."""
    try:
        return np.shape(model.score(np.array([graph.n_users - 1]))) == (1, graph.n_items)
    except IndexError:
        return False


def _flat(protocol: Name | Protocol, parts: dict[str, Any]) -> dict[str, Any]:
    """As a study's settings."""
    whole = protocol if isinstance(protocol, Protocol) else Protocol(name=protocol)
    return {"protocol": whole.name} | {name: getattr(whole, name) for name in PARTS} | parts


def _config(group: str, name: str) -> dict[str, Any]:
    import yaml

    return yaml.safe_load((shipped("conf") / group / f"{name}.yaml").read_text(encoding="utf-8"))
