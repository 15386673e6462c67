"""Recommendations from a method that is tuned and fitted for them, or from a saved model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bench.data.graph import Graph
from bench.data.profile import profile
from bench.errors import BenchError
from bench.evaluation.parameters import Tuned
from bench.results import Results
from bench.schema import schema
from bench.serving.lists import Lists
from bench.serving.recommender import Recommender, load_model
from bench.serving.saved import require_writable
from bench.studies.context import Context
from bench.studies.runner import blamed_on
from bench.studies.trials import Trial, UnderProtocol


@schema
class Recommend(UnderProtocol, Lists):
    """Unset parameters are tuned on validation links; the method is then fitted to all links."""

    save: str | Path | None = None  # a file for the model

    def __post_init__(self) -> None:
        if len(self.methods) > 1:
            raise BenchError("recommend takes one method; choose it with methods=[NAME], or methods=[] beside your own")

    def run(self, context: Context) -> Results:
        if self.save:
            require_writable(Path(self.save).expanduser())
        (graph, seen), trial = self.graphs(), Trial()
        users, about = self.rows(seen), profile(graph)
        context.say(about.text())
        label = (entry := self.entries(graph, len(users), context)[0]).label
        context.progress(f"fitting {label}", 0, 2)
        fitted = self.fit(entry, graph, seen, trial)
        if self.save:
            fitted.save(self.save)
            context.say(f"The model is saved in {self.save}.")
        context.progress(f"ranking for {len(users):,} users", 1, 2)
        with blamed_on(entry, label):
            tables = self.tables(fitted.model, seen, users)
        chosen = [(0, label, *pair) for pair in trial.parameters.items()]
        tables["parameters"] = pd.DataFrame(chosen, columns=["repeat", "method", "name", "value"], dtype=object)
        return Results("recommend", tables, {"data": graph.describe(), "profile": about.facts(), "method": label})

    def graphs(self) -> tuple[Graph, Graph]:
        """What is learnt from, and what is never listed: a disliked or filtered link is still no news to its user."""
        whole = self.dataset.load()
        if (graph := self.filter.apply(whole.liked(), self.seed)) is whole:
            return graph, graph
        seen = whole.select(whole.users.get_indexer(graph.users), whole.items.get_indexer(graph.items))
        return graph, replace(seen, social=graph.social)

    def fit(self, entry: Tuned, graph: Graph, seen: Graph, trial: Trial) -> Recommender:
        protocol = self.settled(replace(graph, parts=None))
        attempt, split = self.attempt(entry, protocol, 0), None
        if attempt.needs_validation:  # a test link would only be wasted, but a split has at least one
            holdout = protocol.split if self.split.kind or self.protocol != "singh" else replace(protocol.split, test=1)
            split = holdout.splits(holdout.marked(graph), self.seed, 1)[0]
        with blamed_on(attempt, entry.label):
            attempt.require_time(graph, len(self.users) if self.users else graph.n_users)
            done = attempt.refitted(split, graph, trial)
        return Recommender(entry.label, done.method, done.model, graph, seen)


@schema
class FromModel(Lists):
    model: str | Path
    items: tuple[Any, ...] = ()  # with `friends`, those of a user who is not in the graph
    friends: tuple[Any, ...] = ()
    trust: bool = False

    def __post_init__(self) -> None:
        if self.users and (self.items or self.friends):
            raise ValueError("users names people in the graph, and items and friends describe a newcomer; give one")

    def run(self, context: Context) -> Results:
        loaded = load_model(self.model, trust=self.trust)
        if self.items or self.friends:
            tables = {"recommendations": loaded.recommend_new(self.items, self.friends, n=self.n)}
        else:
            tables = self.tables(loaded.model, loaded.seen, self.rows(loaded.seen))
        return Results("recommend", tables, {"data": loaded.graph.describe(), "method": loaded.label})
