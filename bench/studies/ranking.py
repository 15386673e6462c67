"""Singh et al.'s protocol: hold out links, tune each method, and see where the test links rank."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from bench.data.graph import Dataset
from bench.data.profile import profile
from bench.data.splits import Holdout, Split
from bench.errors import BenchError
from bench.evaluation.metrics import Evaluation
from bench.evaluation.ranks import Ranks
from bench.evaluation.summary import summarise
from bench.evaluation.tuning import Tuned
from bench.results import Results
from bench.schema import schema
from bench.seeds import generator
from bench.studies.context import Context
from bench.studies.trials import Trial, run_trials


@schema
class Ranking:
    dataset: Dataset
    methods: Annotated[list[Tuned], Field(min_length=1)]
    seed: NonNegativeInt = 0
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    split: Holdout = Holdout()
    evaluation: Evaluation = Evaluation()

    def __post_init__(self) -> None:
        labels = [entry.label for entry in self.methods]
        if repeated := next((label for label in labels if labels.count(label) > 1), None):
            raise BenchError(f"two methods are labelled {repeated}; give one another, as in methods.NAME.label=Other")

    def run(self, context: Context) -> Results:
        graph = self.dataset.load()
        if not graph.interactions.nnz:
            raise BenchError(f"{graph.name} has no items to rank; choose data that has, or experiment=kernels_signed")
        about = profile(graph)
        context.say(about.text())
        splits = self.split.splits(graph, self.seed, self.repeats)
        graph = splits[0].graph
        trials, skipped = run_trials(self.methods, splits, self.evaluation, self.seed, context)
        if not trials:
            raise BenchError("no method can run: " + "; ".join(f"{label} {why}" for label, why in skipped.items()))

        links = pd.concat([self._test_links(repeat, split) for repeat, split in enumerate(splits)], ignore_index=True)
        ranks = Ranks(*np.stack([np.hstack([trial.ranks for trial in each]) for each in trials.values()], axis=1))
        measured = summarise(links, list(trials), ranks, self.evaluation, generator(self.seed, "bootstrap"))
        tables = {name: _led_by(table, dataset=graph.label) for name, table in measured.items()}
        tables |= _tuning_tables(trials)
        tables["split"] = pd.concat(
            [_led_by(split.table(), repeat=repeat) for repeat, split in enumerate(splits)], ignore_index=True
        )
        tables["ranks"] = pd.concat(
            [
                links.assign(method=label, user=links["id"], item=graph.items[links["item"]], above=above, tied=tied)
                for label, above, tied in zip(trials, ranks.above, ranks.tied, strict=True)
            ],
            ignore_index=True,
        )[["repeat", "method", "user", "item", "above", "tied", "owners"]]
        sizes = {"repeats": len(splits), "validation": len(splits[0].validation), "test": len(splits[0].test)}
        facts = {"data": graph.describe(), "profile": about.facts(), "split": sizes, "skipped": skipped}
        return Results("ranking", tables, facts)

    def _test_links(self, repeat: int, split: Split) -> pd.DataFrame:
        graph, links = split.graph, split.links(split.test)
        held = split.links(np.concatenate([split.validation, split.test])).users
        items = np.diff(graph.interactions.indptr) - np.bincount(held, minlength=graph.n_users)
        return pd.DataFrame(
            {
                "repeat": repeat,
                "user": graph.users.argsort().argsort()[links.users],  # by id, so that renumbering moves no interval
                "id": graph.users[links.users],
                "item": links.items,
                "owners": graph.owners[links.items],
                "utility": self.evaluation.utilities(graph.owners, graph.n_users)[links.items],
                "items": items[links.users],
                "friends": np.diff(graph.social.indptr)[links.users],
            }
        )


def _tuning_tables(trials: dict[str, list[Trial]]) -> dict[str, pd.DataFrame]:
    every = [(repeat, label, trial) for label, each in trials.items() for repeat, trial in enumerate(each)]
    chosen = [(repeat, label, *pair) for repeat, label, trial in every for pair in trial.parameters.items()]
    tried = [
        {"repeat": repeat, "method": label, "r_population": score, **point}
        for repeat, label, trial in every
        for point, score in trial.surface
    ]
    return {
        "parameters": pd.DataFrame(chosen, columns=["repeat", "method", "name", "value"], dtype=object),
        "tuning": pd.DataFrame(tried, columns=None if tried else ["repeat", "method", "r_population"]),
    }


def _led_by(table: pd.DataFrame, **first: object) -> pd.DataFrame:
    return table.assign(**first)[[*first, *table.columns]]
