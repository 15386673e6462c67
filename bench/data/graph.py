"""The augmented bipartite graph, and the one owner of raw ids."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.errors import BenchError, Infeasible

TRAINING, VALIDATION, TEST = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Users, the items they own and the users they link to.

    Both matrices are CSR with sorted, unique entries, and are never changed. A stored entry of `interactions` is a
    count or a rating, and means that the user owns the item unless it is negative. `social[u, v]` is the weight of u's
    link to v, negative for a foe.
    """

    users: pd.Index
    items: pd.Index
    interactions: sp.csr_array
    social: sp.csr_array
    name: str = "data"
    caveat: str = ""  # such as "synthetic stand-in"; shown wherever results on this data are
    titles: pd.Index | None = None  # one for each item
    times: np.ndarray | None = None  # one for each entry of `interactions`
    parts: np.ndarray | None = None  # one for each entry, if the data come split: TRAINING, VALIDATION or TEST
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
        """1 where a user owns an item."""
        links = self.liked().interactions
        return sp.csr_array((np.ones(links.nnz), links.indices, links.indptr), shape=links.shape)

    @cached_property
    def owners(self) -> np.ndarray:
        """How many users own each item."""
        return np.bincount(self.owned.indices, minlength=self.n_items)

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

    def load(self) -> Graph:
        """A graph is the `Dataset` of itself."""
        return self

    def ownership(self, counts: bool) -> sp.csr_array:
        """Links weighted by their counts, or all by 1."""
        if counts and not self.interactions.data.all():
            raise Infeasible("counts=true needs positive counts, and this data has others")
        return self.liked().interactions if counts else self.owned

    def friendships(self) -> sp.csr_array:
        """`social`, for a method that cannot run without positive links."""
        if not self.social.nnz:
            raise Infeasible("needs social links, and this data has none")
        if self.social.data.min() <= 0:
            raise Infeasible("needs positive social links, and this data has others")
        return self.social

    def shared[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something once for all the points of a grid."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def afresh(self) -> Graph:
        """The same links with nothing shared yet, so that each method pays for its own work and then frees it."""
        fresh = replace(self)
        vars(fresh)["owned"] = self.owned
        return fresh

    def noting(self, note: str) -> Graph:
        return replace(self, notes=(*self.notes, note))

    def liked(self) -> Graph:
        """This graph less its negative ratings."""
        if self.interactions.data.min(initial=0) >= 0:
            return self
        disliked = np.flatnonzero(self.interactions.data < 0)
        return self.without(disliked).noting(f"Ratings below 0, which are not taken as links: {len(disliked):,}")

    def without(self, entries: np.ndarray) -> Graph:
        """This graph less some entries of `interactions`. Ids and social links stay in place."""
        links = self.interactions
        keep = np.ones(links.nnz, dtype=bool)
        keep[entries] = False
        indptr = (links.indptr - np.searchsorted(np.sort(entries), links.indptr)).astype(links.indptr.dtype)
        return replace(self, **self._entries(keep, links.indices[keep], indptr, links.shape))

    def select(self, users: np.ndarray, items: np.ndarray) -> Graph:
        """The users and items at these positions, in this order: a subset, a renumbering, or both."""
        links = self.interactions
        places = sp.csr_array((np.arange(links.nnz), links.indices, links.indptr), shape=links.shape)
        places = places[users][:, items].sorted_indices()
        return replace(
            self,
            users=self.users[users],
            items=self.items[items],
            titles=None if self.titles is None else self.titles[items],
            social=self.social[users][:, users].sorted_indices(),
            **self._entries(places.data, places.indices, places.indptr, places.shape),
        )

    def _entries(self, kept: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: Any) -> dict[str, Any]:
        """The fields that have a value for each entry."""
        beside = {name: getattr(self, name)[kept] for name in ("times", "parts") if getattr(self, name) is not None}
        return beside | {"interactions": sp.csr_array((self.interactions.data[kept], indices, indptr), shape=shape)}

    def user_positions(self, ids: Iterable[object]) -> np.ndarray:
        return self._positions(self.users, "user", ids)

    def item_positions(self, ids: Iterable[object]) -> np.ndarray:
        return self._positions(self.items, "item", ids)

    def _positions(self, known: pd.Index, kind: str, ids: Iterable[object]) -> np.ndarray:
        """Ids are compared as text, so `7` finds "7" but not "007"."""
        wanted = [str(each) for each in ids]
        positions = known.astype(str).get_indexer(wanted)
        if (positions < 0).any():
            unknown = wanted[int(np.argmin(positions))]
            raise BenchError(f"{self.name} has no {kind} {unknown!r}; its ids look like {str(known[0])!r}")
        return positions

    def describe(self) -> dict[str, Any]:
        """What a run records about its data."""
        return {
            "name": self.name,
            "label": self.label,
            "caveat": self.caveat,
            "own": bool(self.reading) or not self.checksums,  # a user's data, even if named like a public set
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


def id_ranks(ids: pd.Index) -> np.ndarray:
    """The place of each id among the sorted ids, which no renumbering changes."""
    return ids.argsort().argsort()
