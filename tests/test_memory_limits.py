"""Limits on memory, read from made-up cgroup trees."""

from types import SimpleNamespace

import pytest

from bench import memory
from bench.errors import BenchError, Infeasible

GB = 10**9
UNLIMITED = 9223372036854771712


def v1(limit, used, cache=0):
    stat = f"total_cache {used}\ninactive_file 0\ntotal_active_file {cache // 2}\ntotal_inactive_file {cache // 2}\n"
    return {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": stat}


def v2(limit, used, cache=0):
    stat = f"file {used}\nshmem {used - cache}\nactive_file {cache // 2}\ninactive_file {cache // 2}\n"
    return {"memory.max": limit, "memory.current": used, "memory.stat": stat}


@pytest.fixture(autouse=True)
def _machine_with_64_gb_free(tmp_path, monkeypatch):
    monkeypatch.delenv("BENCH_MEMORY_GB", raising=False)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(available=64 * GB))
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)


CASES = {
    "a container": ("0::/", {"": v2(4 * GB, GB)}, 3),
    "page cache is free and shared memory is not": ("0::/", {"": v2(4 * GB, 4 * GB, 3 * GB)}, 3),
    "a Slurm job": ("0::/job/step", {"job": v2(8 * GB, 3 * GB), "job/step": v2("max", GB)}, 5),
    "the tighter of two": ("0::/job/step", {"job": v2(8 * GB, 7 * GB), "job/step": v2(4 * GB, GB)}, 1),
    "over the limit": ("0::/", {"": v2(GB, 2 * GB)}, 0),
    "no limit": ("0::/", {"": v2("max", GB)}, 64),
    "v1 container": ("5:cpu,cpuacct:/x\n4:memory:/docker/a:b\n0::/", {"memory": v1(4 * GB, 3 * GB, 2 * GB)}, 3),
    "v1 Slurm job": ("4:memory:/job/step", {"memory/job": v1(8 * GB, GB), "memory/job/step": v1(UNLIMITED, GB)}, 7),
    "v1 no limit": ("4:memory:/", {"memory": v1(UNLIMITED, GB)}, 64),
}


@pytest.mark.parametrize(("own", "groups", "free"), CASES.values(), ids=CASES)
def test_work_must_fit_in_every_group(tmp_path, own, groups, free):
    (tmp_path / "own").write_text(own + "\n")
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(str(content))
    memory.require_memory(free * GB, "this")
    with pytest.raises(Infeasible, match=f"for this, and {free} GB is available"):
        memory.require_memory(free * GB + 1, "this")


def test_without_cgroups_the_machine_or_the_setting_decides(monkeypatch):
    assert memory.available_memory() == 64 * GB
    monkeypatch.setenv("BENCH_MEMORY_GB", "100")
    assert memory.available_memory() == 100 * GB
    monkeypatch.setenv("BENCH_MEMORY_GB", "8G")
    with pytest.raises(BenchError, match="a number of gigabytes"):
        memory.available_memory()
