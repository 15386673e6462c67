"""Turn tables of links with raw ids into a `Graph`. The policies for duplicates, self-links and direction live here."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.errors import BenchError

Direction = Literal["mutual", "directed"]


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

    has_items, has_links = np.zeros((2, len(users)), dtype=bool)
    has_items[owners] = has_links[sources] = has_links[targets] = True
    if len(owners) and len(sources) and not (has_items & has_links).any():
        raise BenchError(
            f"the interactions and the social links share no user id (the first have {str(users[owners[0]])!r}, "
            f"the second {str(users[sources[0]])!r}); use the same ids in both"
        )

    times = owning["time"].to_numpy() if "time" in owning else None
    links, kept = _matrix(owners, owned, _weights(owning), (len(users), len(items)), times)
    proper = sources != targets
    arcs = sources[proper], targets[proper], _weights(linking)[proper]
    friends, _ = _matrix(*arcs, (len(users),) * 2)
    listed = friends.nnz
    if direction == "mutual":  # reversed links come first, so that a listed one wins
        reverse = friends.tocoo()
        both = (np.concatenate(pair) for pair in zip((reverse.col, reverse.row, reverse.data), arcs, strict=True))
        friends, _ = _matrix(next(both), next(both), next(both), friends.shape)
    counts = {
        "repeated user-item pairs dropped, the latest kept": len(owners) - links.nnz,
        "self-links dropped": np.count_nonzero(~proper),
        "repeated social links dropped, the last kept": np.count_nonzero(proper) - listed,
        "social links listed one way, made mutual": friends.nnz - listed,
        "social links of weight 0 dropped": np.count_nonzero(friends.data == 0),
        "users with social links and no items": np.count_nonzero(~has_items) if len(owners) else 0,
    }
    friends.eliminate_zeros()
    notes = (*about.pop("notes", ()), *(f"{count:,} {what}" for what, count in counts.items() if count))
    return Graph(users, items, links, friends, times=None if times is None else times[kept], notes=notes, **about)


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
    union = present[0].append(present[1:]).unique().sort_values()
    return [union.get_indexer(ids)[codes] for ids, (codes, _) in zip(seen, coded, strict=True)], union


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
    kept = order[np.append(~repeats, True)[: len(order)]]
    starts = np.append(0, np.cumsum(np.bincount(rows[kept], minlength=shape[0]))).astype(np.int32)
    return sp.csr_array((values[kept], columns[kept].astype(np.int32), starts), shape=shape), kept
