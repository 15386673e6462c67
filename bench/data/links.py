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

    A repeated pair has its latest weight (the last listed, without times), never a sum, and its first time. Self-links
    are dropped. With `direction="mutual"` a link that is listed one way counts both ways.
    """
    owning = pd.DataFrame({"user": [], "item": []}) if interactions is None else interactions
    linking = pd.DataFrame({"user": [], "friend": []}) if social is None else social
    (owners, sources, targets), users = numbered(owning["user"], linking["user"], linking["friend"])
    (owned,), items = numbered(owning["item"])

    if len(owners) and len(sources) and not np.isin(np.append(sources, targets), owners, kind="table").any():
        raise BenchError(
            f"the interactions and the social links share no user id (the first have {str(users[owners[0]])!r}, "
            f"the second {str(users[sources[0]])!r}); use the same ids in both"
        )
    times = owning["time"].to_numpy() if "time" in owning else None
    links, arcs = (owners, owned, weights_of(owning)), (sources, targets, weights_of(linking))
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
    interactions, first_times = latest_entries(*links, (len(users), len(items)), times)
    proper = arcs[0] != arcs[1]
    sources, targets, weights = (part[proper] for part in arcs)
    friends, _ = latest_entries(sources, targets, weights, (len(users), len(users)))
    listed = friends.nnz
    if direction == "mutual":  # reversed links come first, so that a listed one wins
        both = np.append(targets, sources), np.append(sources, targets), np.append(weights, weights)
        friends, _ = latest_entries(*both, friends.shape)
    counts = {
        "repeated user-item pairs dropped, the latest kept": len(links[0]) - interactions.nnz,
        "self-links dropped": np.count_nonzero(~proper),
        "repeated social links dropped, the last kept": len(sources) - listed,
        "social links listed one way, made mutual": friends.nnz - listed,
        "social links of weight 0 dropped": np.count_nonzero(friends.data == 0),
        "users with no items": np.count_nonzero(np.diff(interactions.indptr) == 0) if interactions.nnz else 0,
    }
    friends.eliminate_zeros()
    notes = tuple(f"{what.capitalize()}: {count:,}" for what, count in counts.items() if count)
    return Graph(users, items, interactions, friends, times=first_times, notes=notes)


def numbered(*columns: pd.Series) -> tuple[list[np.ndarray], pd.Index]:
    """Each column as positions in the sorted ids of them all."""
    coded = [_coded(column) for column in columns]
    for column, (codes, _) in zip(columns, coded, strict=True):
        if len(codes) and codes.min() < 0:
            raise BenchError(f"column {column.name!r} has no id in row {int(codes.argmin()) + 1}; fill or drop it")
    seen = [exact_ids(ids, f"column {column.name!r}") for column, (_, ids) in zip(columns, coded, strict=True)]
    kinds = {ids.dtype.kind for ids in seen if len(ids)}
    if kinds == {"i", "u"} and all(ids.max() < 2**63 for ids in seen if len(ids)):  # NumPy would join them as floats
        seen = [ids.astype(np.int64) for ids in seen]
    elif kinds not in ({"i"}, {"u"}, set()):
        seen = [ids.astype(str) for ids in seen]
    present = [ids for ids in seen if len(ids)] or seen[:1]
    places, union = present[0].append(present[1:]).factorize(sort=True)
    starts = np.cumsum([0, *map(len, seen)])
    return [places[start:][codes] for start, (codes, _) in zip(starts, coded, strict=False)], union


def _coded(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if isinstance(column.dtype, pd.CategoricalDtype):  # as the reader gives ids, so that they are hashed once
        codes, ids = column.cat.codes.to_numpy(), column.cat.categories
        if len(codes) and codes.min() >= 0 and np.bincount(codes, minlength=len(ids)).all():
            return codes, ids
    return pd.factorize(column)


def exact_ids(distinct: pd.Index, what: str) -> pd.Index:
    """As integers or else as text. Whole floats are integers that pandas has turned into floats."""
    if not len(distinct):
        return pd.Index(distinct.to_numpy())
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories[distinct.codes]
    if pd.api.types.infer_dtype(distinct) == "string":
        return distinct.astype(str)
    values = distinct.to_numpy()
    if values.dtype.kind in "iu":
        return pd.Index(values)
    exact: list[Any] = [_exact(value, what) for value in values]
    whole = all(isinstance(value, int | np.integer) and abs(int(value)) < 2**63 for value in exact)
    return pd.Index(np.array(exact, np.int64) if whole else [str(value) for value in exact])


def _exact(value: Any, what: str) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if not isinstance(value, float | np.floating):
        return str(value) if isinstance(value, bool) else value
    if abs(float(value)) >= 2.0 ** (np.finfo(type(value)).nmant + 1):
        raise BenchError(f"{what} {value} is a float too large to tell ids apart; load the ids as text or integers")
    return int(value) if value % 1 == 0 else value


def weights_of(links: pd.DataFrame) -> np.ndarray:
    if "weight" not in links:
        return np.ones(len(links))
    weights = pd.to_numeric(links["weight"], errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    if not np.isfinite(weights).all():
        row = int(np.isfinite(weights).argmin())
        raise BenchError(f"the weight in row {row + 1} is {links['weight'].iloc[row]}; give a finite number")
    return weights


def latest_entries(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int], times: np.ndarray | None = None
) -> tuple[sp.csr_array, np.ndarray | None]:
    """CSR holding the latest value of each pair, and the time at which each first occurred."""
    keys = rows.astype(np.int64) * shape[1] + columns
    order = np.argsort(keys)  # not stable, which is slow, so each pair's run is reduced below
    keys = keys[order]
    runs = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    first_times = None
    if times is not None:
        times = times[order]
        first_times = np.minimum.reduceat(times, runs)
        order[times < np.maximum.reduceat(times, runs).repeat(np.diff(runs, append=len(keys)))] = -1
    kept, keys = np.maximum.reduceat(order, runs), keys[runs]
    starts = np.searchsorted(keys, np.arange(shape[0] + 1) * shape[1]).astype(np.int32)
    return sp.csr_array((values[kept], (keys % max(shape[1], 1)).astype(np.int32), starts), shape=shape), first_times
