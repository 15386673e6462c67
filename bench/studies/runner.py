"""Take each unit of work, such as one method on one split, through the cache, the engine and any failure."""

import os
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bench.data.splits import Split
from bench.errors import BadScores, BenchError, Infeasible
from bench.studies.code import outside_classes
from bench.studies.context import Context

type Work[T] = Callable[[Split], T]  # a dataclass, whose fields are all that its result depends on besides the split


@dataclass
class Outcomes[T]:
    """By label: a result for each split, why a unit cannot run on this data, or how it went wrong."""

    done: dict[str, list[T]]
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def reasons(self) -> str:
        return "; ".join(f"{label} {why}" for label, why in (self.failed | self.skipped).items())

    def facts(self, splits: Sequence[Split]) -> dict[str, Any]:
        sizes = {"repeats": len(splits), "validation": len(splits[0].validation), "test": len(splits[0].test)}
        return {
            "split": sizes,
            "fingerprints": [split.fingerprint for split in splits],
            "skipped": self.skipped,
            "failed": self.failed,
        }


def by_repeat(tables: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, ignore_index=True)
    joined.insert(0, "repeat", np.repeat(np.arange(len(tables), dtype=np.int16), [len(table) for table in tables]))
    return joined


def run_units[T](splits: Sequence[Split], units: Iterable[Mapping[str, Work[T]]], context: Context) -> Outcomes[T]:
    """`units` gives each split's work by label. A label that stops on one split is dropped from them all."""
    cache, engine, pending, reused = context.cache, context.engine, deque[Any](), 0
    graph = engine.hold(splits[0].graph)
    for repeat, (split, by_label) in enumerate(zip(splits, units, strict=True)):
        where = engine.submit(Split, graph, split.validation, split.test)
        data = (split.graph.fingerprint, split.validation, split.test) if cache.folder else ()
        # Experiments list their slowest methods last. A cluster starts on those, so that none is left to run alone.
        for place, (label, work) in enumerate(by_label.items(), -repeat * len(by_label)):
            found = cache.get(key := cache.key(data, work))
            job = None if found else engine.submit(_attempt, engine.packed(work), where, priority=place)
            pending.append((repeat, label, key, found, job))
            reused += bool(found)
    outcomes, total = Outcomes[T]({label: [] for label in by_label}), len(pending)
    if reused:
        context.say(f"{reused} of {total} results come from the cache.")
    while pending:  # popped, so that a finished repeat's graph is freed
        repeat, label, key, found, job = pending.popleft()
        if job and label in outcomes.done:
            context.progress(f"repeat {repeat + 1}/{len(splits)}: {label}", total - len(pending) - 1, total)
            found = engine.outcome(job)
            if isinstance(found, BenchError):
                skipped = isinstance(found, Infeasible)
                context.say(f"{label} is left out: it {found}." if skipped else f"error: {label} {found}")
                (outcomes.skipped if skipped else outcomes.failed)[label] = str(found)
                del outcomes.done[label]
            else:
                cache.put(key, found)
        if label in outcomes.done:
            outcomes.done[label].append(found)
    return outcomes


def _attempt[T](unpack: Callable[[], Work[T]], split: Split) -> T | BenchError:
    try:
        with blamed_on(work := unpack()):
            return work(split)
    except BenchError as error:
        if os.environ.get("BENCH_TRACEBACK") and not isinstance(error, Infeasible):
            traceback.print_exc()
        return type(error)(str(error))  # without the traceback, which holds the method's arrays


@contextmanager
def blamed_on(work: Any, label: str = "") -> Iterator[None]:
    """Turn whatever stops some work into a `BenchError` that reads on from its label, which the caller may add."""
    try:
        yield
    except (Exception, SystemExit) as error:
        kind = Infeasible if isinstance(error, Infeasible | MemoryError) else BenchError
        raise kind(f"{label} {_cause(error, work)}".strip()) from error


def _cause(error: BaseException, work: Any) -> str:
    if isinstance(error, BenchError):
        return str(error) if isinstance(error, Infeasible | BadScores) else f"failed: {error}"
    if isinstance(error, MemoryError):
        return f"ran out of memory ({error})"
    frames, modules = list(traceback.walk_tb(error.__traceback__)), [cls.__module__ for cls in outside_classes(work)]
    frame, line = ([each for each in frames if each[0].f_globals.get("__name__") in modules] or frames)[-1]
    return (
        f"failed at {Path(frame.f_code.co_filename).name}, line {line}: {type(error).__name__}: {error}".splitlines()[0]
    )
