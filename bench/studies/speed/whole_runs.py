"""Whole comparisons, timed from the start of a process."""

import importlib.metadata
import json
import os
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bench.data.graph import TEST, VALIDATION, Graph
from bench.data.splits import Holdout
from bench.errors import BenchError, Infeasible
from bench.evaluation.protocol import Protocol
from bench.numerics.threads import thread_count
from bench.studies.cost import timed
from bench.studies.speed.race import Peer, Race

_BARE = "repeats=1", "tracking=false", "report=false", "cache=false"
_TUNED = {"item_knn": "neighbours", "ease": "ridge"}
_SCRIPT = Path(__file__).with_name("peer_comparison.py")


def whole(graph: Graph) -> Race:
    # Cornac's item-kNN is a weighted mean, which ranks 0/1 data differently, so only its Popularity is checked.
    peers = {"LensKit": ("lenskit", 1, 2), "LensKit, two workers": ("lenskit", 2, 2), "Cornac": ("cornac", 1, 1)}
    return _comparison("A whole comparison, from process start", graph, {"item_knn": [100]}, Holdout(), peers)


def tuned(graph: Graph) -> Race:
    """Few links are held out, since LensKit multiplies all of EASE's weights for each user."""
    grids, split = {"item_knn": [20, 100], "ease": [100, 400]}, Holdout(validation=400, test=400)
    peers = {"Cornac, untuned": ("cornac", 1, 1), "LensKit": ("lenskit", 1, 3)}
    return _comparison("A tuned comparison, from process start", graph, grids, split, peers)


def _comparison(
    task: str, graph: Graph, grids: dict[str, list[int]], holdout: Holdout, peers: dict[str, tuple[str, int, int]]
) -> Race:
    """A peer is its library, its workers and how many of its scores must agree. It reads our split from one file."""
    scratch, split = tempfile.TemporaryDirectory(), Protocol(split=holdout).settled(graph).splits(graph, 0, 1)[0]
    links, part = split.graph.interactions.tocoo(), np.zeros(split.graph.interactions.nnz, np.int8)
    part[split.validation], part[split.test] = VALIDATION, TEST
    pd.DataFrame({"user_id": links.row, "item_id": links.col, "part": part}).to_parquet(Path(scratch.name, "links"))
    settings = [f"dataset={graph.name}", f"methods=[popularity,{','.join(grids)}]", "evaluation.objective=ndcg_at_20"]
    settings += [f"methods.{name}.{_TUNED[name]}={tried if tried[1:] else tried[0]}" for name, tried in grids.items()]
    settings += [f"split.validation={len(split.validation)}", f"split.test={len(split.test)}"]
    settings += ["methods.item_knn.shrink=0", "methods.item_knn.normalise=false"]

    def ours() -> list[float]:
        _python("-m", "bench", "experiment=compare", *settings, *_BARE, f"output_dir={scratch.name}/run")
        return pd.read_csv(Path(scratch.name, "run", "metrics.csv")).query("metric == 'ndcg_at_20'")["value"].tolist()

    def peer(name: str, library: str, workers: int, checked: int) -> Peer:
        arguments = "-P", str(_SCRIPT), library, f"{scratch.name}/links", json.dumps(grids), str(workers)
        threads = dict.fromkeys(("LK_NUM_THREADS", "LK_NUM_BACKEND_THREADS"), str(thread_count()))
        return Peer(
            name,
            lambda: json.loads(_python(*arguments, **threads).splitlines()[-1]),
            lambda ours, theirs: np.allclose(ours[:checked], theirs[:checked], rtol=0.03),  # ties may differ
        )

    return Race(task, ours, [peer(name, *each) for name, each in peers.items()], in_subprocess=True)


def compile_seconds() -> float:
    """How much longer the default experiment's methods take the first time that they ever run."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = "-m", "bench", "dataset.users=5000", "dataset.sample=1000", *_BARE, f"output_dir={scratch}/run"
        cold, warm = (timed(partial(_python, *arguments, NUMBA_CACHE_DIR=scratch))[1] for _ in range(2))
    return cold - warm


def versions() -> dict[str, str]:
    names = "cornac", "implicit", "lenskit", "scikit-learn", "scikit-network", "scikit-surprise", "similaripy", "torch"
    return {name: importlib.metadata.version(name) for name in names}


def _python(*arguments: str, **environment: str) -> str:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=os.environ | environment)
    if done.returncode < 0:
        raise Infeasible(f"its process was killed ({signal.strsignal(-done.returncode)})")
    if done.returncode:
        raise BenchError(f"python {' '.join(arguments)} failed: {done.stderr.strip().splitlines()[-1:]}")
    return done.stdout
