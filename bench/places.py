"""Where the suite keeps and finds things."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent


def shipped(name: str) -> Path:
    """`conf` or `datasets`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / f"_{name}"
    return inside if inside.is_dir() else PACKAGE.parent / name


def data_folder() -> Path:
    return _folder("BENCH_DATA", platformdirs.user_cache_path("walkbench") / "data")


def mirror_folder() -> Path:
    return _folder("BENCH_MIRROR", Path("../shared/data"))


def cache_folder() -> Path:
    return _folder("BENCH_CACHE", platformdirs.user_cache_path("walkbench") / "results")


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
