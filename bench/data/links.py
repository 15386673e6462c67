"""Turn tables of links with raw ids into a `Graph`. The policies for duplicates, self-links and direction live here."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.errors import BenchError

Direction = Literal["mutual", "directed"]
Entries = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and values


def graph_from_links(
    interactions: pd.DataFrame | None,
    social: pd.DataFrame | None = None,
    direction: Direction = "mutual",
    **about: Any,
) -> Graph:
    """From columns `user, item[, weight, time]` and `user, friend[, weight]`. Ids are sorted, so order never matters.

    Of repeated pairs the latest is kept (the last listed, without times); they are never summed. Self-links are
    dropped. With `direction="mutual"` a link that is listed one way counts both ways.
    """
    owning = pd.DataFrame({"user": [], "item": []}) if interactions is None else interactions
    linking = pd.DataFrame({"user": [], "friend": []}) if social is None else social
    (owners, sources, targets), users = _numbered(owning["user"], linking["user"], linking["friend"])
    (owned,), items = _numbered(owning["item"])

    if len(owners) and len(sources) and not np.isin(np.append(sources, targets), owners, kind="table").any():
        raise BenchError(
            f"the interactions and the social links share no user id (the first have {str(users[owners[0]])!r}, "
            f"the second {str(users[sources[0]])!r}); use the same ids in both"
        )
    times = owning["time"].to_numpy() if "time" in owning else None
    links, arcs = (owners, owned, _weights(owning)), (sources, targets, _weights(linking))
    graph = graph_from_positions(users, items, links, arcs, direction, times)
    return replace(graph, notes=(*about.pop("notes", ()), *graph.notes), **about)


def graph_from_positions(
    users: pd.Index,
    items: pd.Index,
    links: Entries,
    arcs: Entries,
    direction: Direction,
    times: np.ndarray | None = None,
) -> Graph:
    interactions, kept = _matrix(*links, (len(users), len(items)), times)
    proper = arcs[0] != arcs[1]
    sources, targets, weights = (part[proper] for part in arcs)
    friends, unique = _matrix(sources, targets, weights, (len(users), len(users)))
    if direction == "mutual":  # reversed links come first, so that a listed one wins
        both = np.append(targets, sources), np.append(sources, targets), np.append(weights, weights)
        friends, _ = _matrix(*both, friends.shape)
    counts = {
        "repeated user-item pairs dropped, the latest kept": len(links[0]) - len(kept),
        "self-links dropped": np.count_nonzero(~proper),
        "repeated social links dropped, the last kept": len(sources) - len(unique),
        "social links listed one way, made mutual": friends.nnz - len(unique),
        "social links of weight 0 dropped": np.count_nonzero(friends.data == 0),
        "users with no items": np.count_nonzero(np.diff(interactions.indptr) == 0) if len(kept) else 0,
    }
    friends.eliminate_zeros()
    notes = tuple(f"{what.capitalize()}: {count:,}" for what, count in counts.items() if count)
    return Graph(users, items, interactions, friends, times=None if times is None else times[kept], notes=notes)


def _numbered(*columns: pd.Series) -> tuple[list[np.ndarray], pd.Index]:
    """Each column as positions in the sorted ids of them all."""
    coded = [pd.factorize(column) for column in columns]
    for column, (codes, _) in zip(columns, coded, strict=True):
        if len(codes) and codes.min() < 0:
            raise BenchError(f"column {column.name!r} has no id in row {int(codes.argmin()) + 1}; fill or drop it")
    seen = [pd.Index(ids.to_numpy() if isinstance(ids, pd.CategoricalIndex) else ids) for _, ids in coded]
    if not all(ids.dtype.kind in "iu" for ids in seen if len(ids)):
        seen = [(ids.astype("int64") if _whole(ids) else ids).astype(str) for ids in seen]
    present = [ids for ids in seen if len(ids)] or seen[:1]
    places, union = present[0].append(present[1:]).factorize(sort=True)
    starts = np.cumsum([0, *map(len, seen)])
    return [places[start:][codes] for start, (codes, _) in zip(starts, coded, strict=False)], union


def _whole(ids: pd.Index) -> bool:
    """Whether these are integers that pandas has turned into floats."""
    return ids.dtype.kind == "f" and bool((ids.to_numpy() % 1 == 0).all())


def _weights(links: pd.DataFrame) -> np.ndarray:
    if "weight" not in links:
        return np.ones(len(links))
    weights = pd.to_numeric(links["weight"], errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        raise BenchError(f"the weight in row {row + 1} is {links['weight'].iloc[row]}; give a finite number")
    return weights


def _matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int], times: np.ndarray | None = None
) -> tuple[sp.csr_array, np.ndarray]:
    """CSR holding the latest entry for each pair, and which entries those are."""
    keys = rows.astype(np.int64) * shape[1] + columns
    order = np.argsort(keys)
    ordered = keys[order]
    repeats = ordered[1:] == ordered[:-1]
    # Only repeated pairs need the slow, stable sort.
    rivals = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats)) if repeats.any() else order[:0]
    entries = order[rivals]
    order[rivals] = entries[np.lexsort((entries, entries if times is None else times[entries], ordered[rivals]))]
    last = np.append(~repeats, True)[: len(order)]
    kept, keys = order[last], ordered[last]
    starts = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return sp.csr_array((values[kept], (keys % max(shape[1], 1)).astype(np.int32), starts), shape=shape), kept
