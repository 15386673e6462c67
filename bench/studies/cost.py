"""What a job costs in time and memory."""

import time
import tracemalloc
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def timed(job: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def measured(job: Callable[[], T]) -> tuple[T, float, float]:
    """A job's result, its seconds, and the most megabytes that its arrays held at once."""
    tracemalloc.start()
    try:
        return *timed(job), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
