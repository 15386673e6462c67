"""Hold out links. A draw depends on the ids and the seed, never on the order of a file."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from bench.data.graph import TEST, TRAINING, VALIDATION, Graph, id_ranks
from bench.errors import BenchError
from bench.schema import schema
from bench.seeds import generator

USUAL_LINKS = 2000
SMALL_DATA_SHARE = 0.1

Size = PositiveInt | Annotated[float, Field(gt=0, lt=1)]  # a number, or a share
Entries = tuple[np.ndarray, np.ndarray]  # of the validation links, and of the test links


@dataclass(frozen=True)
class Links:
    """Positions of held-out links, sorted by user."""

    users: np.ndarray
    items: np.ndarray

    def __len__(self) -> int:
        return len(self.users)


@dataclass(frozen=True)
class Split:
    """Validation and test links, as sorted entries of `graph.interactions`."""

    graph: Graph
    validation: np.ndarray
    test: np.ndarray

    @cached_property
    def train(self) -> Graph:
        return self.graph.without(np.concatenate([self.validation, self.test]))

    @cached_property
    def known(self) -> Graph:
        """Training and validation links: what a refit is given, and what is no candidate at test."""
        return self.graph.without(self.test)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the data, and with any link that moves to another part."""
        held = (np.asarray(part, np.int64).tobytes() for part in (self.validation, [-1], self.test))
        return hashlib.sha256(self.graph.fingerprint.encode() + b"".join(held)).hexdigest()[:16]

    def links(self, entries: np.ndarray) -> Links:
        matrix = self.graph.interactions
        return Links(np.searchsorted(matrix.indptr, entries, side="right") - 1, matrix.indices[entries].astype(int))

    @property
    def test_users(self) -> int:
        return len(np.unique(self.links(self.test).users))

    def table(self) -> pd.DataFrame:
        """`user, item, part`, with raw ids."""
        links = self.links(np.concatenate([self.validation, self.test]))
        part = np.repeat(["validation", "test"], [len(self.validation), len(self.test)])
        return pd.DataFrame(
            {"user": self.graph.users[links.users], "item": self.graph.items[links.items], "part": part}
        )


@schema
class Holdout:
    """How links are held out; docs/protocol.md describes each kind. What is left unset is the protocol's to decide."""

    kind: Literal["random", "per_user", "leave_one_out", "cold_users", "time", "given", "published"] | None = None
    validation: Size | None = None
    test: Size | None = None
    validation_links: str | Path | pd.DataFrame | None = None
    test_links: str | Path | pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if (self.kind == "given") != (self.test_links is not None):
            raise ValueError("kind=given and test_links=PATH go together; set both")
        if self.validation_links is not None and self.kind != "given":
            raise ValueError("validation_links needs kind=given and test_links=PATH")
        if sum(size for size in (self.validation, self.test) if isinstance(size, float)) >= 1:
            raise ValueError("the shares for validation and test leave nothing to train on; lower them")

    def marked(self, graph: Graph, rated: bool = False) -> Graph:
        """The graph with any given links added to it, and marked in `parts`. If `rated`, they need ratings."""
        if self.kind != "given":
            return graph
        from bench.data.given import with_given_links

        graph, validation, test = with_given_links(
            replace(graph, parts=None), self.validation_links, self.test_links, rated
        )
        parts = np.full(graph.interactions.nnz, TRAINING, np.int8)
        parts[test], parts[[] if validation is None else validation] = TEST, VALIDATION
        return replace(graph, parts=parts)

    def splits(self, graph: Graph, seed: int, repeats: int) -> list[Split]:
        """One split a repeat, of a graph that has been `marked`. Where the test links are fixed there is only one."""
        if self.kind in ("given", "published"):
            return [_checked(graph, *self._fixed(graph, generator(seed, "split")))]
        draws = (generator(seed, "split", repeat) for repeat in range(1 if self.kind == "time" else repeats))
        draw = {"per_user": self._per_user, "leave_one_out": self._one_each, "cold_users": self._cold_users}
        return [_checked(graph, *draw.get(self.kind or "", self._overall)(graph, rng)) for rng in draws]

    def _fixed(self, graph: Graph, rng: np.random.Generator) -> Entries:
        if graph.parts is None:
            raise BenchError(f"{graph.name} has no published split; use split.kind=per_user, or split.kind=given")
        validation, test = (np.flatnonzero(graph.parts == part) for part in (VALIDATION, TEST))
        if not len(validation):
            size = _count(self.validation, graph.interactions.nnz - len(test))
            drawn = _draw(graph, min(size + len(test), graph.interactions.nnz), rng)
            validation = drawn[graph.parts[drawn] != TEST][:size]
        return validation, test

    def _overall(self, graph: Graph, rng: np.random.Generator) -> Entries:
        links = graph.interactions.nnz
        validation, test = self._counts(links, "links")
        if self.kind != "time":
            order = _draw(graph, validation + test, rng)
        elif graph.times is None:
            raise BenchError(f"split.kind=time needs times, and {graph.name} has none; use split.kind=random")
        else:
            shuffled = _draw(graph, links, rng)  # links of one moment are in no order
            order = shuffled[np.argsort(graph.times[shuffled], kind="stable")[::-1]]
        return order[test : test + validation], order[:test]

    def _per_user(self, graph: Graph, rng: np.random.Generator) -> Entries:
        users, sizes = _by_id(graph)

        def each(size: Size | None, spare: np.ndarray) -> np.ndarray:
            wanted = size if isinstance(size, int) else np.floor((size or SMALL_DATA_SHARE) * sizes + 0.5).clip(1)
            return np.minimum(wanted, spare.clip(0))

        test = each(self.test, sizes - 1)
        held = test + each(self.validation, sizes - 1 - test)
        rows = np.repeat(np.arange(len(users)), sizes)
        places = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]
        order = np.argsort(rows * len(rows) + rng.permutation(len(rows)))  # each user's links, shuffled
        entries = _entries(graph, users[rows], places[order])
        return entries[(places >= test[rows]) & (places < held[rows])], entries[places < test[rows]]

    def _one_each(self, graph: Graph, rng: np.random.Generator) -> Entries:
        users, sizes = _by_id(graph)
        order = rng.permutation(np.flatnonzero(sizes >= 2))
        users, sizes = users[order], sizes[order]
        test = rng.integers(sizes)
        validation = (test + rng.integers(1, sizes)) % sizes
        found = _entries(graph, users[sizes >= 3], validation[sizes >= 3]), _entries(graph, users, test)
        limits = [size and _count(size, len(users)) for size in (self.validation, self.test)]
        return found[0][: limits[0]], found[1][: limits[1]]

    def _cold_users(self, graph: Graph, rng: np.random.Generator) -> Entries:
        users, sizes = _by_id(graph)
        order = rng.permutation(users[sizes > 0])
        validation, test = self._counts(len(order), "users")
        rows = np.repeat(np.arange(graph.n_users), np.diff(graph.interactions.indptr))
        groups = order[test : test + validation], order[:test]
        return np.flatnonzero(np.isin(rows, groups[0])), np.flatnonzero(np.isin(rows, groups[1]))

    def _counts(self, total: int, unit: str) -> tuple[int, int]:
        validation, test = _count(self.validation, total), _count(self.test, total)
        if validation + test >= total:
            raise BenchError(
                f"cannot hold out {validation:,} + {test:,} of {total:,} {unit}; "
                "lower split.validation and split.test, or use more data"
            )
        return validation, test


def _count(size: Size | None, total: int) -> int:
    if isinstance(size, float):
        return max(1, round(size * total))
    return size or max(1, min(USUAL_LINKS, int(SMALL_DATA_SHARE * total)))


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


def _entries(graph: Graph, users: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The entry of each user's link number `places`, counting in the order of item ids."""
    matrix = graph.interactions
    if not graph.items.is_monotonic_increasing:
        ranks = id_ranks(graph.items).astype(matrix.indices.dtype)
        ordered = type(matrix)((np.arange(matrix.nnz), ranks[matrix.indices], matrix.indptr), shape=matrix.shape)
        return ordered.sorted_indices().data[matrix.indptr[users] + places]
    return matrix.indptr[users] + places
