"""Refuse work that cannot fit, before anything is allocated."""

import os

import psutil

from bench.errors import BenchError, Infeasible


def require_memory(size: float, purpose: str) -> None:
    """Raise `Infeasible` if `size` bytes exceed free memory, or `BENCH_MEMORY_GB` where that is set."""
    limit = os.environ.get("BENCH_MEMORY_GB")
    try:
        available = float(limit) * 1e9 if limit else psutil.virtual_memory().available
    except ValueError:
        raise BenchError(f"BENCH_MEMORY_GB is {limit!r}; set it to a number of gigabytes, such as 8") from None
    if size > available:
        raise Infeasible(f"needs about {size / 1e9:.3g} GB for {purpose}, and {available / 1e9:.3g} GB is available")
