"""One job, done by us and by peers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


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
