"""Whole comparisons, timed from the start of a process."""

import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench.data.fetch import fetch
from bench.data.graph import Graph
from bench.errors import BenchError
from bench.studies.cost import timed
from bench.studies.speed.race import Peer, Race

_BARE = "repeats=1", "tracking=false", "report=false", "cache=false"
_SCRIPT = Path(__file__).with_name("peer_comparison.py")


def whole(graph: Graph) -> Race:
    """The peers read the same file and are handed our split, so that their scores can be checked against ours."""
    scratch = tempfile.TemporaryDirectory()
    methods = "methods=[popularity,item_knn]", "methods.item_knn.neighbours=100", "methods.item_knn.shrink=0"

    def ours() -> list[float]:
        _python(
            "-m", "bench", "experiment=compare", f"dataset={graph.name}", *methods, *_BARE, f"output_dir={scratch.name}"
        )
        return pd.read_csv(Path(scratch.name, "metrics.csv")).query("metric == 'ndcg_at_20'")["value"].tolist()

    def peer(name: str) -> list[float]:
        plays, split = fetch(graph.name, "user_artists.dat"), Path(scratch.name, "split.parquet")
        return json.loads(_python("-P", str(_SCRIPT), name, str(plays), str(split)).splitlines()[-1])

    close = partial(np.allclose, rtol=0.03)  # they break ties otherwise
    # Cornac's item-kNN is a weighted mean, which ranks 0/1 data differently, so only its Popularity is checked.
    peers = [
        Peer("LensKit", partial(peer, "lenskit"), close),
        Peer("Cornac", partial(peer, "cornac"), lambda a, b: close(a[0], b[0])),
    ]
    return Race("A whole comparison, from process start", ours, peers, in_subprocess=True)


def compile_seconds() -> float:
    """How much longer the default experiment's methods take the first time that they ever run."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = "-m", "bench", "dataset.users=5000", "dataset.sample=1000", *_BARE, f"output_dir={scratch}/run"
        cold, warm = (timed(partial(_python, *arguments, NUMBA_CACHE_DIR=scratch))[1] for _ in range(2))
    return cold - warm


def versions() -> dict[str, str]:
    names = "cornac", "implicit", "lenskit", "scikit-learn", "scikit-network", "scikit-surprise", "similaripy"
    return {name: importlib.metadata.version(name) for name in names}


def _python(*arguments: str, **environment: str) -> str:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise BenchError(f"python {' '.join(arguments)} failed: {done.stderr.strip().splitlines()[-1:]}")
    return done.stdout
