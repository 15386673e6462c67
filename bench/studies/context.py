"""What a study is given to run with. A study is a `@schema` dataclass of settings that has `run(context)`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bench.studies.cache import Cache
from bench.studies.engine import Engine


@dataclass(frozen=True)
class Context:
    """The default is silent, keeps nothing and runs in this process."""

    cache: Cache = field(default_factory=Cache)
    engine: Engine = field(default_factory=Engine)
    say: Callable[[str], None] = lambda line: None  # a line that stays on the screen
    progress: Callable[[str, int, int], None] = lambda doing, done, total: None
