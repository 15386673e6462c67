"""Compare methods under a protocol: hold out links, tune each method, and see where the test links rank."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from bench.data.graph import id_ranks
from bench.data.profile import profile
from bench.data.splits import Split
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.evaluation.parameters import Tuned, layers
from bench.evaluation.summary import Tested, summarise
from bench.methods.imported import Imported
from bench.results import SECOND, Results
from bench.schema import schema
from bench.scoring import is_built_in, label_of
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.runner import Work, by_repeat, run_units
from bench.studies.table import require_label
from bench.studies.trials import Attempt, Trial, UnderProtocol


@schema
class Reading:
    """Another way to read the paper's R-scores."""

    utility: Literal["users", "links"] = "links"
    ties: Literal["expected", "index"] = "expected"


class Variant(NamedTuple):
    """A row of the results."""

    entry: Tuned
    work: Callable[[Attempt], Work[list[Trial]]]
    about: dict[str, str]  # further columns of the table `methods`


@schema
class Ranking(UnderProtocol):
    """With a `second_reading`, methods are tuned and tested under that too, into tables whose names start `second_`."""

    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    second_reading: Reading | None = None
    focus: str | None = None  # the label that a table of this run tests the others against

    def __post_init__(self) -> None:
        labels = [entry.label for entry in self.methods]
        if repeated := next((label for label in labels if labels.count(label) > 1), None):
            raise BenchError(f"two methods are labelled {repeated}; give one another, as in methods.NAME.label=Other")
        if self.focus:
            require_label(self.focus, labels, "focus")

    def run(self, context: Context) -> Results:
        graph = self.dataset.load()
        protocol, links = self.settled(graph), graph.interactions.nnz
        splits = protocol.splits(graph, self.seed, self.repeats)
        graph, evaluation = splits[0].graph, protocol.evaluation
        context.say((profiled := profile(graph)).text())
        others = []
        if self.second_reading and evaluation.utility != self.second_reading.utility:
            others.append(replace(evaluation, **vars(self.second_reading)))
        variants = self.variants(self.entries(graph, splits[0].test_users, context))
        notes = _checked_imports([variant.entry for variant in variants], splits, evaluation)
        units = (
            {entry.label: on(self.attempt(entry, protocol, n, *others)) for entry, on, _ in variants}
            for n in range(len(splits))
        )
        outcomes = run_units(splits, units, context)
        if not outcomes.done:
            raise BenchError(f"no method gave a result: {outcomes.reasons()}")

        tables = dict[str, pd.DataFrame]()
        for place, reading in enumerate([evaluation, *others]):
            trials = {label: [both[place] for both in each] for label, each in outcomes.done.items()}
            tables |= {SECOND * place + name: table for name, table in self._tables(splits, trials, reading).items()}
        tables["methods"] = pd.DataFrame([_described(entry) | about for entry, _, about in variants])
        tables["spaces"] = _spaces([variant.entry for variant in variants])
        tables["split"] = by_repeat([split.table() for split in splits])
        facts: dict[str, Any] = {"data": graph.describe(), "profile": profiled.facts(), "protocol": protocol.facts()}
        facts |= {"notes": notes, "focus": self.focus}
        facts["as_published"] = protocol.split.kind == "published" and graph.interactions.nnz == links
        return Results("ranking", self.kept(tables), facts | outcomes.facts(splits))

    def variants(self, entries: list[Tuned]) -> list[Variant]:
        return [Variant(entry, lambda attempt: attempt, {}) for entry in entries]

    def kept(self, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """Every pair of methods in every group of users is more than anyone reads."""
        return {name: table for name, table in tables.items() if not name.endswith("group_differences")}

    def _tables(
        self, splits: list[Split], trials: dict[str, list[Trial]], evaluation: Evaluation
    ) -> dict[str, pd.DataFrame]:
        graph, links = splits[0].graph, by_repeat([_test_links(split, evaluation) for split in splits])
        links["list"] = links.groupby(["repeat", "position"]).ngroup()
        tested = {label: _pooled(each) for label, each in trials.items()}
        tables = summarise(links, tested, evaluation, generator(self.seed, "bootstrap"))
        for table in tables.values():
            table.insert(0, "dataset", graph.label)
        named = links.assign(user=graph.users[links["position"]], item=graph.items[links["item"]])
        tables["ranks"] = pd.concat(
            [named.assign(method=label, above=each.above, tied=each.tied) for label, each in tested.items()],
            ignore_index=True,
        )[["repeat", "method", "user", "item", "above", "tied", "owners", "items", "friends"]]
        return tables | _trial_tables(trials, evaluation.objective)


def _checked_imports(entries: list[Tuned], splits: list[Split], evaluation: Evaluation) -> dict[str, str]:
    """What each imported file lacks. One that could leak stops the run before any work is done."""
    notes = {}
    for entry in entries:
        if isinstance(method := layers(entry.method)[-1], Imported):
            if entry.axes:
                raise BenchError(f"{entry.label} cannot be tuned, as its tool may have seen the validation links")
            notes[entry.label] = method.checked(splits, max(evaluation.cutoffs))
    return {label: note for label, note in notes.items() if note}


def _test_links(split: Split, evaluation: Evaluation) -> pd.DataFrame:
    graph, links = split.graph, split.links(split.test)
    unseen = split.links(split.test if evaluation.refit else np.concatenate([split.validation, split.test])).users
    return pd.DataFrame(
        {
            "position": links.users,
            "user": id_ranks(graph.users)[links.users],  # by id, so that renumbering moves no interval
            "item": links.items,
            "owners": graph.owners[links.items],
            "utility": evaluation.utilities(graph.owners, graph.n_users)[links.items],
            "items": (np.diff(graph.interactions.indptr) - np.bincount(unseen, minlength=graph.n_users))[links.users],
            "friends": np.diff(graph.social.indptr)[links.users],
        }
    )


def _pooled(trials: list[Trial]) -> Tested:
    above, tied = np.hstack([trial.ranks for trial in trials])
    return Tested(above, tied, {name: np.hstack([t.of_lists[name] for t in trials]) for name in trials[0].of_lists})


def _described(entry: Tuned) -> dict[str, Any]:
    """What a report needs to know of a method, since a label is free text."""
    *wrappers, base = layers(entry.method)
    variant = type(wrappers[0]).__name__ if wrappers else "friends" * (getattr(base, "friends", None) is True)
    kinds = {"family": type(base).__name__, "variant": variant, "own": not is_built_in(type(base))}
    return {"method": entry.label, "base": label_of(base) if wrappers else entry.label, **kinds}


def _spaces(entries: list[Tuned]) -> pd.DataFrame:
    """What each search could have tried."""
    rows = [(entry.label, name, axis.described()) for entry in entries for name, axis in entry.axes.items()]
    return pd.DataFrame(rows, columns=["method", "name", "values"])


def _trial_tables(trials: dict[str, list[Trial]], objective: str) -> dict[str, pd.DataFrame]:
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
    for label, each in trials.items():
        for repeat, trial in enumerate(each):
            found = {
                "parameters": [{"name": name, "value": value} for name, value in trial.parameters.items()],
                "edges": [
                    {"name": at, "value": trial.parameters[at], "edge": edge} for at, edge in trial.edges.items()
                ],
                "tuning": [{objective: score, **point} for point, score in trial.surface],
                "learning_curves": trial.curve,
                "costs": [trial.costs],
            }
            for name, own in found.items():
                rows[name] += [{"repeat": repeat, "method": label, **row} for row in own]
    empty = {name: ["repeat", "method", *(columns or [objective])] for name, columns in _COLUMNS.items()}
    return {
        name: pd.DataFrame(own, columns=None if own else empty[name], dtype=object if "value" in empty[name] else None)
        for name, own in rows.items()
    }


_COLUMNS = {
    "parameters": ["name", "value"],
    "edges": ["name", "value", "edge"],
    "tuning": [],
    "learning_curves": ["epoch", "seconds", "validation"],
    "costs": ["tuning_seconds"],
}
