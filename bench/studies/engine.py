"""Where work runs: here, or on a Dask cluster. A job's arguments may be other jobs."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from bench.errors import BenchError

_CONNECT_SECONDS = 10


class Job(Protocol):
    def result(self) -> Any: ...


class Engine:
    """Runs a job in this process when its result is first asked for, so that only one repeat is held at a time."""

    shards = 1  # into how many blocks of users one ranking is worth cutting

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Job:
        return _Deferred(function, arguments)

    def hold(self, value: Any) -> Job:
        """A large value that many jobs take. As a job's result it is sent once, and outlives a lost worker."""
        return self.submit(_same, value)


class _Deferred:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._work: tuple[Callable[..., Any], tuple[Any, ...]] | None = function, arguments

    def result(self) -> Any:
        if self._work:
            function, arguments = self._work
            self._value = function(*(part.result() if isinstance(part, _Deferred) else part for part in arguments))
            self._work = None
        return self._value


class _Cluster(Engine):
    def __init__(self, client: Any) -> None:
        self._client = client
        self.shards = max(1, len(client.nthreads()))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Job:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would be lost with its worker
            return self._client.submit(function, *arguments, pure=False)


def _same(value: Any) -> Any:
    return value


@contextlib.contextmanager
def engine_at(scheduler: str | None) -> Iterator[Engine]:
    if scheduler is None:
        yield Engine()
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ImportError:
        raise BenchError("scheduler= needs Dask; install the `cluster` extra") from None
    except (OSError, ValueError) as error:
        raise BenchError(f"no Dask scheduler answers at {scheduler}; start one, or leave scheduler= out") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise BenchError(f"the Dask scheduler at {scheduler} has no workers; start some") from None
        yield _Cluster(client)
