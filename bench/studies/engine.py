"""Where work runs: here, or on a Dask cluster. A job's arguments may be other jobs."""

import contextlib
import ctypes
import pickle
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

from bench.errors import BenchError
from bench.studies.code import forget_edited_modules, outside_classes, source_digest, suite_digest

_CONNECT_SECONDS = 10
_GLIBC_THRESHOLDS = {-1: 2**26, -3: 2**25}  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, at glibc's own upper limits


class Job(Protocol):
    def result(self) -> Any: ...


class Engine:
    """Runs a job in this process when its result is first asked for, so that only one repeat is held at a time."""

    def submit(self, function: Callable[..., Any], *arguments: Any, priority: int = 0) -> Job:
        return _Deferred(function, arguments)

    def hold(self, value: Any) -> Job:
        """A large value that many jobs take. As a job's result it is sent once, and outlives a lost worker."""
        return self.submit(_same, value)

    def packed(self, work: Any) -> Callable[[], Any]:
        """What gives `work` back where a job runs."""
        return lambda: work

    def outcome(self, job: Job) -> Any:
        return job.result()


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

    def submit(self, function: Callable[..., Any], *arguments: Any, priority: int = 0) -> Job:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would be lost with its worker
            return self._client.submit(function, *arguments, pure=False, priority=priority)

    def packed(self, work: Any) -> Callable[[], Any]:
        import cloudpickle

        return partial(_unpacked, cloudpickle.dumps(work), suite_digest() + source_digest(outside_classes(work)))

    def outcome(self, job: Job) -> Any:
        from distributed import KilledWorker

        try:
            return job.result()
        except KilledWorker:
            return BenchError("killed every Dask worker that ran it; give them more memory, or run it without them")


def _reuse_freed_memory() -> None:
    """Dask has glibc hand every freed array back to the system, and fetching them again slows some methods by half."""
    with contextlib.suppress(AttributeError, TypeError):  # only glibc has these settings
        for setting, size in _GLIBC_THRESHOLDS.items():
            ctypes.CDLL(None).mallopt(setting, size)


def _unpacked(pickled: bytes, digest: str) -> Any:
    _reuse_freed_memory()
    try:
        work = pickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        raise BenchError(f"cannot be imported on a Dask worker ({error}); put its folder on their PYTHONPATH") from None
    if suite_digest() + source_digest(outside_classes(work)) != digest:
        raise BenchError("has other code on a Dask worker than here; give the workers the same files, and restart them")
    return work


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
        try:
            current = all(client.run(forget_edited_modules).values())
        except ImportError, AttributeError:
            current = False
        if not current:
            raise BenchError("the Dask workers have outdated code; install this walkbench there, and restart them")
        yield _Cluster(client)
