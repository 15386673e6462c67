"""Refuse work that cannot fit, before anything is allocated."""

import contextlib
import logging
import os
from pathlib import Path, PurePosixPath

import psutil

from bench.errors import BenchError, Infeasible

_OWN_CGROUPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# The file of the limit, the file of the use, and the counts in `memory.stat` of page cache that the kernel can reclaim.
_V1 = "memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")
_V2 = "memory.max", "memory.current", ("active_file", "inactive_file")


def require_memory(size: float, purpose: str) -> None:
    """Raise `Infeasible` if `size` bytes exceed the available memory."""
    logging.getLogger(__name__).debug("%d bytes for %s", size, purpose)
    if size > (available := available_memory()):
        raise Infeasible(f"needs about {size / 1e9:.3g} GB for {purpose}, and {available / 1e9:.3g} GB is available")


def available_memory() -> float:
    """`BENCH_MEMORY_GB` in bytes, or else what is free both in the machine and in a container or a Slurm job."""
    if not (limit := os.environ.get("BENCH_MEMORY_GB")):
        return min([psutil.virtual_memory().available, *_room_in_cgroups()])
    try:
        return float(limit) * 1e9
    except ValueError:
        raise BenchError(f"BENCH_MEMORY_GB is {limit!r}; set it to a number of gigabytes, such as 8") from None


def _room_in_cgroups() -> list[int]:
    """Bytes left in each group above this process: Slurm limits the job, and a container sees its own as the root."""
    rooms = []
    for line in os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, name = line.split(":", 2)
        if controller not in ("", "memory"):
            continue
        limit_file, use_file, reclaimable = _V1 if controller else _V2
        own = PurePosixPath(name.lstrip("/"))
        for group in (_CGROUPS / controller / level for level in (own, *own.parents)):
            with contextlib.suppress(OSError, ValueError):  # the group is hidden from us, or its limit is "max"
                room = int((group / limit_file).read_text()) - int((group / use_file).read_text())
                counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                rooms.append(max(0, room + sum(int(counts.get(kind, 0)) for kind in reclaimable)))
    return rooms
