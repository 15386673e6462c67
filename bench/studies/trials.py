"""Tune and rank every method on every split, doing only what the cache lacks."""

import contextlib
import dataclasses
import traceback
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.data.splits import Split
from bench.errors import BenchError, Infeasible
from bench.evaluation.metrics import Evaluation
from bench.evaluation.ranks import rank_links
from bench.evaluation.tuning import Choice, Tuned, parameters, tune
from bench.scoring import is_built_in
from bench.seeds import derive_seed
from bench.studies.context import Context


@dataclass(frozen=True)
class Trial:
    """One method on one split."""

    parameters: dict[str, Any]
    surface: list[tuple[dict[str, Any], float]]
    ranks: np.ndarray  # above and tied, for each test link


def run_trials(
    entries: Sequence[Tuned], splits: Sequence[Split], evaluation: Evaluation, seed: int, context: Context
) -> tuple[dict[str, list[Trial]], dict[str, str]]:
    """Trials by label, and why the other methods could not run."""
    cache, engine = context.cache, context.engine
    found: dict[str, dict[int, Trial]] = {entry.label: {} for entry in entries}
    graph, pending = engine.hold(splits[0].graph), deque[tuple[int, dict[str, str], Any, list[Any]]]()
    for repeat, split in enumerate(splits):
        where = engine.submit(Split, graph, split.validation, split.test)
        families: dict[tuple[type, ...], list[tuple[Tuned, str]]] = {}
        for entry in entries:
            entry = entry.seeded(derive_seed(seed, "method", repeat))
            data = (split.graph.fingerprint, split.validation, split.test) if cache.folder else ()
            key = cache.key("trial", data, entry.method, entry.grid, evaluation if entry.grid else evaluation.ties)
            if trial := cache.get(key):
                found[entry.label][repeat] = trial
            else:
                families.setdefault(_family(entry.method), []).append((entry, key))
        for family in families.values():
            choices = engine.submit(_tune, [entry for entry, _ in family], where, evaluation)
            shards = min(engine.shards, len(split.test))
            parts = [engine.submit(_rank, choices, where, evaluation, shard, shards) for shard in range(shards)]
            pending.append((repeat, {entry.label: key for entry, key in family}, choices, parts))

    total, skipped = len(entries) * len(splits), dict[str, str]()
    if reused := sum(map(len, found.values())):
        context.say(f"{reused} of {total} results come from the cache.")
    while pending:  # popped, so that a finished repeat's graph is freed
        repeat, keys, choices, parts = pending.popleft()
        context.progress(f"repeat {repeat + 1}/{len(splits)}: {', '.join(keys)}", sum(map(len, found.values())), total)
        for label, key in keys.items():
            choice, pieces = choices.result()[label], [part.result()[label] for part in parts]
            if why := next((piece for piece in pieces if isinstance(piece, Infeasible)), None):
                if label not in skipped:
                    context.say(f"{label} is left out: it {why}.")
                skipped[label] = str(why)
                continue
            settings = {name: value for name, value in parameters(choice.method).items() if value is not None}
            found[label][repeat] = Trial(settings, choice.surface, np.hstack(pieces))
            cache.put(key, found[label][repeat])
    done = {label: [each[r] for r in range(len(splits))] for label, each in found.items() if label not in skipped}
    return done, skipped


def _family(method: Any) -> tuple[type, ...]:
    """Methods of one family are ranked together, so that one neighbour search serves Cosine-1 to Cosine-1000."""
    inner = (value for value in vars(method).values() if dataclasses.is_dataclass(value))
    return (type(method), *(cls for value in inner for cls in _family(value)))


def _tune(entries: list[Tuned], split: Split, evaluation: Evaluation) -> dict[str, Choice | Infeasible]:
    choices: dict[str, Choice | Infeasible] = {}
    for entry in entries:
        try:
            with blamed_on(entry.method, entry.label, split.train):
                choices[entry.label] = tune(entry, split, evaluation)
        except Infeasible as why:
            choices[entry.label] = Infeasible(str(why))  # without the traceback, which holds the method's arrays
    return choices


def _rank(
    choices: dict[str, Choice | Infeasible], split: Split, evaluation: Evaluation, shard: int, shards: int
) -> dict[str, np.ndarray | Infeasible]:
    ready = {label: choice.method for label, choice in choices.items() if isinstance(choice, Choice)}
    outcomes: dict[str, Any] = dict(choices)
    if not ready:
        return outcomes
    methods, links = list(ready.values()), split.links(np.array_split(split.test, shards)[shard])
    try:
        with blamed_on(methods[0], ", ".join(ready), split.train):
            ranks = rank_links(methods, split.train, links, evaluation.ties == "index")
        return outcomes | dict(zip(ready, np.stack([ranks.above, ranks.tied], axis=1), strict=True))
    except Infeasible as why:
        if len(ready) == 1:
            return outcomes | dict.fromkeys(ready, Infeasible(str(why)))
    for label in ready:  # one of the family is too large, and the others may not be
        outcomes |= _rank({label: choices[label]}, split, evaluation, shard, shards)
    return outcomes


@contextlib.contextmanager
def blamed_on(method: Any, label: str, graph: Graph) -> Iterator[None]:
    """Report a crash in someone's own method by its label and line, and running out of memory as infeasible."""
    try:
        yield
    except MemoryError as error:
        graph.forget()
        raise Infeasible(f"ran out of memory ({error})") from None
    except BenchError:
        raise
    except Exception as error:
        outside = [cls for cls in _family(method) if not is_built_in(cls)]
        if not outside:
            raise
        frames = list(traceback.walk_tb(error.__traceback__))
        own = [each for each in frames if each[0].f_globals.get("__name__") == outside[-1].__module__]
        frame, line = (own or frames)[-1]
        place = f"{Path(frame.f_code.co_filename).name}, line {line}"
        raise BenchError(f"{label} failed at {place}: {type(error).__name__}: {error}") from error
