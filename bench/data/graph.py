"""The augmented bipartite graph, and the one owner of raw ids."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.errors import BenchError, Infeasible

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Users, the items they own and the users they link to.

    Both matrices are CSR with sorted, unique entries. Every stored entry of `interactions` is a link, even a stored
    zero: its value is a count or a rating. `social[u, v]` is the weight of u's link to v, negative for a foe.
    """

    users: pd.Index
    items: pd.Index
    interactions: sp.csr_array
    social: sp.csr_array
    name: str = "data"
    caveat: str = ""  # such as "synthetic stand-in"; shown wherever results on this data are
    titles: pd.Index | None = None  # one for each item
    times: np.ndarray | None = None  # one for each entry of `interactions`
    checksums: dict[str, str] = field(default_factory=dict)  # of the files read
    notes: tuple[str, ...] = ()  # what reading merged or dropped
    reading: dict[str, Any] = field(default_factory=dict)  # the options that its files were read with
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if self.interactions.shape != (self.n_users, self.n_items) or self.social.shape != (self.n_users,) * 2:
            raise BenchError(
                f"{self.n_users} users and {self.n_items} items do not fit interactions of shape "
                f"{self.interactions.shape} and social links of shape {self.social.shape}; align them"
            )

    def __repr__(self) -> str:
        return (
            f"{self.label}: {self.n_users:,} users, {self.n_items:,} items, "
            f"{self.interactions.nnz:,} links to items, {self.social.nnz:,} social links"
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"_shared": {}}

    @property
    def n_users(self) -> int:
        return len(self.users)

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.caveat})" if self.caveat else self.name

    @cached_property
    def owned(self) -> sp.csr_array:
        """`interactions` with every link set to 1."""
        links = self.interactions
        return sp.csr_array((np.ones(links.nnz), links.indices, links.indptr), shape=links.shape)

    @cached_property
    def owners(self) -> np.ndarray:
        """How many users own each item."""
        return np.bincount(self.interactions.indices, minlength=self.n_items)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever an id, a link, a value or a time does."""
        digest = hashlib.sha256()
        for ids in (self.users, self.items):
            digest.update(pd.util.hash_pandas_object(ids).to_numpy().data)
        for matrix in (self.interactions, self.social):
            for array in (matrix.indptr, matrix.indices, matrix.data):
                digest.update(np.ascontiguousarray(array).data)
        if self.times is not None:
            digest.update(self.times.tobytes())
        return digest.hexdigest()

    def load(self) -> "Graph":
        """A graph is the `Dataset` of itself."""
        return self

    def ownership(self, counts: bool) -> sp.csr_array:
        """Links weighted by their counts, or all by 1."""
        if counts and (self.interactions.data <= 0).any():
            raise Infeasible("counts=true needs positive counts, and this data has others")
        return self.interactions if counts else self.owned

    def friendships(self) -> sp.csr_array:
        """`social`, for a method that cannot run without positive links."""
        if not self.social.nnz:
            raise Infeasible("needs social links, and this data has none")
        if self.social.data.min() <= 0:
            raise Infeasible("needs positive social links, and this data has others")
        return self.social

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something once for all the methods and parameters that are fitted to this graph."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def forget(self) -> None:
        """Free what `shared` holds."""
        self._shared.clear()

    def without(self, entries: np.ndarray) -> "Graph":
        """This graph less some entries of `interactions`. Ids and social links stay in place."""
        links = self.interactions
        keep = np.ones(links.nnz, dtype=bool)
        keep[entries] = False
        indptr = (links.indptr - np.searchsorted(np.sort(entries), links.indptr)).astype(links.indptr.dtype)
        kept = sp.csr_array((links.data[keep], links.indices[keep], indptr), shape=links.shape)
        return replace(self, interactions=kept, times=None if self.times is None else self.times[keep])

    def user_positions(self, ids: Iterable[object]) -> np.ndarray:
        """Positions of users. Ids are compared as text, so `7` finds "7" but not "007"."""
        wanted = [str(user) for user in ids]
        positions = self.users.astype(str).get_indexer(wanted)
        if (positions < 0).any():
            unknown = wanted[int(np.argmin(positions))]
            raise BenchError(f"{self.name} has no user {unknown!r}; its ids look like {str(self.users[0])!r}")
        return positions

    def describe(self) -> dict[str, Any]:
        """What a run records about its data."""
        return {
            "name": self.name,
            "label": self.label,
            "caveat": self.caveat,
            "users": self.n_users,
            "items": self.n_items,
            "links": int(self.interactions.nnz),
            "social_links": int(self.social.nnz),
            "checksums": self.checksums or {"content": self.fingerprint},
            "notes": list(self.notes),
        }


@runtime_checkable
class Dataset(Protocol):
    """Settings that say where a graph comes from."""

    def load(self) -> Graph: ...
