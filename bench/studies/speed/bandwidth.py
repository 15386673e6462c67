"""How fast this machine's cores, together, can read memory."""

from functools import partial

import numpy as np
import scipy.sparse as sp

from bench.numerics.lanes import LANES, aligned_zeros
from bench.numerics.products import times_lanes
from bench.numerics.threads import in_parallel, rows_of, thread_count
from bench.studies.cost import timed

_ROWS, _READS = 1_000_000, 64


def bandwidth() -> dict[str, float]:
    """Gigabytes a second, reading 128-byte rows of a table far larger than the cache, in order and at random."""
    tables = [aligned_zeros(_ROWS) for _ in range(thread_count())]
    for table in tables:
        table[:] = 1
    out, speeds = [aligned_zeros(_ROWS // _READS) for _ in tables], {}
    for name, order in (("in order", np.arange(_ROWS)), ("at random", np.random.default_rng(0).permutation(_ROWS))):
        reads = rows_of(sp.csr_array((np.ones(_ROWS), order, np.arange(0, _ROWS + 1, _READS))))

        def read(first: int, last: int, reads: object = reads) -> None:
            for thread in range(first, last):
                times_lanes(reads, tables[thread], out[thread])

        seconds = min(timed(partial(in_parallel, read, len(tables)))[1] for _ in range(9))
        speeds[name] = len(tables) * _ROWS * (8 * LANES + 12) / seconds / 1e9
    return speeds
