"""What a job costs in time and memory."""

import contextlib
import ctypes
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator

import psutil

_SECONDS_BETWEEN_LOOKS = 0.01


def timed[T](job: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def measured[T](job: Callable[[], T]) -> tuple[T, float, float]:
    """A job's result, its seconds, and the most megabytes that its arrays held at once."""
    tracemalloc.start()
    try:
        return *timed(job), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@contextlib.contextmanager
def peak_memory() -> Iterator[Callable[[], int]]:
    """The most bytes by which the process grew. Unlike `measured`, it sees every library and slows none."""
    with contextlib.suppress(AttributeError, TypeError):  # only glibc has it, or keeps so much freed memory to reuse
        ctypes.CDLL(None).malloc_trim(0)
    process, over = psutil.Process(), threading.Event()
    start = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not over.wait(_SECONDS_BETWEEN_LOOKS):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: peak - start
    finally:
        over.set()
        peak = max(peak, process.memory_info().rss)
