"""The cache of compiled loops, on a copy of the package that the tests may edit."""

import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from bench.numerics.lanes import LANES, add_scaled, load_lanes, load_singles, store_lanes, zero_lanes, zero_singles
from bench.numerics.machine_code import KEPT_VERSIONS, cached_njit
from bench.places import PACKAGE

LOOP = "from bench.numerics.threads import compiled\n{}\n@compiled\ndef {}():\n    return {}\n"
RUN = "from bench.numerics.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


@pytest.fixture
def run_with_callee(tmp_path):
    """Set what a callee in another file returns. Gives what its caller returns, and whether that was cached."""
    numerics = shutil.copytree(PACKAGE, tmp_path / "bench", ignore=shutil.ignore_patterns("__pycache__")) / "numerics"
    (numerics / "caller.py").write_text(LOOP.format("from bench.numerics.callee import inner", "outer", "inner()"))

    def run(value, **variables):
        (numerics / "callee.py").write_text(LOOP.format("", "inner", value))
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "numba")} | variables
        printed = subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path, env=env)
        return tuple(map(int, printed.split()))

    return run


def test_an_edit_to_a_callee_is_followed_and_old_versions_are_removed(run_with_callee, tmp_path):
    assert run_with_callee(1) == (1, False)
    versions = tmp_path / "numba/walkbench-compiled"
    for age in range(KEPT_VERSIONS):
        (versions / f"old{age}").mkdir()
    assert run_with_callee(1) == (1, True)
    assert run_with_callee(2) == (2, False)
    assert run_with_callee(1) == (1, True)
    assert len(list(versions.iterdir())) == KEPT_VERSIONS


def test_loops_run_with_nowhere_to_cache_them(monkeypatch):
    monkeypatch.setattr("bench.numerics.machine_code._folder", lambda: None)
    loop = cached_njit()(lambda: 3)
    assert (loop(), loop.stats.cache_path) == (3, None)


def test_other_functions_keep_their_own_cache_folder(monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "theirs")
    cached_njit()(lambda: 3)
    assert numba.config.CACHE_DIR == "theirs"


@pytest.mark.parametrize("stored", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("zero", "load", "precision"), [(zero_lanes, load_lanes, np.float64), (zero_singles, load_singles, np.float32)]
)
def test_lanes_compute_in_their_own_precision_whatever_is_stored(zero, load, precision, stored):
    @numba.njit
    def square_and_third(array, out):
        lanes = load(array, 1)
        store_lanes(out, 0, add_scaled(zero(), lanes, lanes))
        store_lanes(out, LANES, add_scaled(zero(), 1 / 3, lanes))

    array, out = np.random.default_rng(0).random(LANES + 1).astype(stored), np.empty(2 * LANES, stored)
    square_and_third(array, out)
    lanes = array[1:].astype(precision)
    np.testing.assert_array_equal(out, np.r_[lanes * lanes, precision(1 / 3) * lanes].astype(stored))
