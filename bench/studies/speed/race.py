"""One job, done by us and by peers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bench.data.graph import Graph
from bench.evaluation.ranks import top_items
from bench.seeds import generator

close = partial(np.allclose, rtol=1e-3, atol=1e-7)  # the peers often work in single precision


@dataclass(frozen=True)
class Peer:
    name: str
    job: Callable[[], Any]
    agrees: Callable[[Any, Any], Any]  # given our result and theirs
    share: float = 1.0  # of the work that `job` does, where all of it would take too long


@dataclass(frozen=True)
class Race:
    task: str
    ours: Callable[[], Any]
    peers: list[Peer]
    weigh_peers: bool = False
    in_subprocess: bool = False
    traffic: float = 0  # the bytes that our job has to move


def some_users(graph: Graph, count: int = 2500) -> np.ndarray:
    return np.sort(generator("speed").permutation(graph.n_users)[:count])


def best_scores(method: Any, graph: Graph, users: np.ndarray, n: int) -> np.ndarray:
    bare = graph.afresh()
    return top_items(method.fit(bare), bare, users, n).scores
