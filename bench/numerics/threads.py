"""Run compiled loops on every core.

Loops release the GIL and share one pool of Python threads. Unlike `prange`, that compiles quickly, balances uneven
rows, is safe inside Dask's threads, and never spins against BLAS. `NUMBA_NUM_THREADS` sets the number of threads.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np
import scipy.sparse as sp

from bench.numerics.machine_code import cached_njit

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
_POOL = "bench-loop"

compiled = cached_njit(nogil=True, error_model="numpy")
# For a function that allocates nothing and is called in a hot loop: counting references would cost more than its work.
leaf = cached_njit(error_model="numpy", _nrt=False)
inlined = cached_njit(error_model="numpy", _nrt=False, forceinline=True)  # a leaf too short to be worth a call


def thread_count() -> int:
    return int(numba.config.NUMBA_NUM_THREADS)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix=_POOL)


def in_parallel[T](loop: Callable[..., T], count: int, *arguments: Any, pieces: int = 4) -> list[T]:
    """Call `loop(start, stop, *arguments)` on slices of `range(count)`, about `pieces` for each thread.

    Called from such a slice, it stays on that thread.
    """
    threads = thread_count()
    if threads == 1 or count <= 1 or threading.current_thread().name.startswith(_POOL):
        return [loop(0, count, *arguments)]
    step = -(-count // (threads * pieces))
    pool = _pool(os.getpid(), threads)
    jobs = [pool.submit(loop, start, min(start + step, count), *arguments) for start in range(0, count, step)]
    return [job.result() for job in jobs]


def rows_of(matrix: sp.csr_array, precision: type = np.float64) -> Rows:
    """A CSR matrix as `(starts, columns, values)` in the one set of types that loops are compiled for.

    Unsigned positions spare Numba its test for negative indices, which costs a third of a scatter loop.
    """
    starts, columns = (np.require(a, np.int32, ["C", "W"]).view(np.uint32) for a in (matrix.indptr, matrix.indices))
    return starts, columns, np.require(matrix.data, precision, ["C", "W"])


def checked_rows(rows: np.ndarray, count: int) -> np.ndarray:
    """Positions that a caller asks for. Compiled loops check no bounds, and would crash on a wrong one."""
    rows = np.asarray(rows, np.int64)
    if len(rows) and not 0 <= rows.min() <= rows.max() < count:
        raise IndexError(f"positions must be from 0 to {count - 1}")
    return rows
