"""Hold out links. A draw depends on the ids and the seed, never on the order of a file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from bench.data.graph import Graph
from bench.errors import BenchError
from bench.schema import schema
from bench.seeds import generator

USUAL_LINKS = 2000
SMALL_DATA_SHARE = 0.1


@dataclass(frozen=True)
class Links:
    """Positions of held-out links, sorted by user."""

    users: np.ndarray
    items: np.ndarray

    def __len__(self) -> int:
        return len(self.users)


@dataclass(frozen=True)
class Split:
    """Validation and test links, as sorted entries of `graph.interactions`. Both leave the one training graph."""

    graph: Graph
    validation: np.ndarray
    test: np.ndarray

    @cached_property
    def train(self) -> Graph:
        return self.graph.without(np.concatenate([self.validation, self.test]))

    def links(self, entries: np.ndarray) -> Links:
        matrix = self.graph.interactions
        return Links(np.searchsorted(matrix.indptr, entries, side="right") - 1, matrix.indices[entries].astype(int))

    def table(self) -> pd.DataFrame:
        """`user, item, part`, with raw ids."""
        links = self.links(np.concatenate([self.validation, self.test]))
        part = np.repeat(["validation", "test"], [len(self.validation), len(self.test)])
        return pd.DataFrame(
            {"user": self.graph.users[links.users], "item": self.graph.items[links.items], "part": part}
        )


@schema
class Holdout:
    """How links are held out. A size left unset is 2,000 links, or a tenth of the links of small data.

    `random` draws links uniformly. `leave_one_out` takes one test link from each user who has two, and one validation
    link from each who has three; a size then limits the users. `time` takes the latest links. `given` reads them.
    """

    kind: Literal["random", "leave_one_out", "time", "given"] = "random"
    validation: PositiveInt | None = None
    test: PositiveInt | None = None
    validation_links: str | Path | pd.DataFrame | None = None
    test_links: str | Path | pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if (self.kind == "given") != (self.test_links is not None):
            raise ValueError("kind=given and test_links=PATH go together; set both")
        if self.validation_links is not None and self.kind != "given":
            raise ValueError("validation_links needs kind=given and test_links=PATH")

    def splits(self, graph: Graph, seed: int, repeats: int) -> list[Split]:
        """One split a repeat. Where the test links are fixed there is only one."""
        if self.kind == "given":
            from bench.data.given import with_given_links

            graph, validation, test = with_given_links(graph, self.validation_links, self.test_links)
            if validation is None:
                size = self._size(self.validation, graph.interactions.nnz - len(test))
                drawn = _draw(graph, min(size + len(test), graph.interactions.nnz), generator(seed, "split"))
                validation = drawn[~np.isin(drawn, test)][:size]
            return [_checked(graph, validation, test)]
        draws = (generator(seed, "split", repeat) for repeat in range(1 if self.kind == "time" else repeats))
        return [_checked(graph, *self._held_out(graph, rng)) for rng in draws]

    def _held_out(self, graph: Graph, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        if self.kind == "leave_one_out":
            validation, test = _one_each(graph, rng)
            return validation[: self.validation], test[: self.test]
        links = graph.interactions.nnz
        validation_size, test_size = self._size(self.validation, links), self._size(self.test, links)
        if validation_size + test_size >= links:
            raise BenchError(
                f"cannot hold out {validation_size:,} + {test_size:,} of {links:,} links; "
                "lower split.validation and split.test, or use more data"
            )
        if self.kind == "random":
            order = _draw(graph, validation_size + test_size, rng)
        elif graph.times is None:
            raise BenchError(f"split.kind=time needs times, and {graph.name} has none; use split.kind=random")
        else:
            shuffled = _draw(graph, links, rng)  # links of one moment are in no order
            order = shuffled[np.argsort(graph.times[shuffled], kind="stable")[::-1]]
        return order[test_size : test_size + validation_size], order[:test_size]

    @staticmethod
    def _size(asked: int | None, links: int) -> int:
        return asked or max(1, min(USUAL_LINKS, int(SMALL_DATA_SHARE * links)))


def _checked(graph: Graph, validation: np.ndarray, test: np.ndarray) -> Split:
    if not len(validation) or not len(test) or len(validation) + len(test) >= graph.interactions.nnz:
        raise BenchError(f"{graph.name} has too few links for training, validation and test; try split.kind=random")
    return Split(graph, np.sort(validation), np.sort(test))


def _by_id(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Users in the order of their ids, and how many links each has."""
    users = graph.users.argsort()
    return users, np.diff(graph.interactions.indptr)[users]


def _draw(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    users, sizes = _by_id(graph)
    ends = np.cumsum(sizes)
    picks = rng.choice(graph.interactions.nnz, count, replace=False)
    rows = np.searchsorted(ends, picks, side="right")
    return _entries(graph, users[rows], picks - (ends - sizes)[rows])


def _one_each(graph: Graph, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    users, sizes = _by_id(graph)
    order = rng.permutation(np.flatnonzero(sizes >= 2))
    users, sizes = users[order], sizes[order]
    test = rng.integers(sizes)
    validation = (test + rng.integers(1, sizes)) % sizes
    return _entries(graph, users[sizes >= 3], validation[sizes >= 3]), _entries(graph, users, test)


def _entries(graph: Graph, users: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The entry of each user's link number `places`, counting in the order of item ids."""
    matrix = graph.interactions
    if not graph.items.is_monotonic_increasing:
        ranks = graph.items.argsort().argsort().astype(matrix.indices.dtype)
        ordered = type(matrix)((np.arange(matrix.nnz), ranks[matrix.indices], matrix.indptr), shape=matrix.shape)
        return ordered.sorted_indices().data[matrix.indptr[users] + places]
    return matrix.indptr[users] + places
