"""What a study is, and what it is given to run with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from bench.results import Results
from bench.studies.cache import Cache
from bench.studies.engine import Engine


@dataclass(frozen=True)
class Context:
    """The default is silent, keeps nothing and runs in this process."""

    cache: Cache = field(default_factory=Cache)
    engine: Engine = field(default_factory=Engine)
    say: Callable[[str], None] = lambda line: None  # a line that stays on the screen
    progress: Callable[[str, int, int], None] = lambda doing, done, total: None


class Study(Protocol):
    """A `@schema` dataclass whose fields are an experiment's settings."""

    def run(self, context: Context) -> Results: ...
