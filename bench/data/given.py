"""A split that the user supplies."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.data.links import latest_entries, numbered, weights_of
from bench.data.reading import Reading
from bench.data.tables import Part, Source, Table, read_table, titles_of
from bench.errors import BenchError


def with_given_links(
    graph: Graph, validation: Source | None, test: Source | None, rated: bool = False
) -> tuple[Graph, np.ndarray | None, np.ndarray]:
    """The graph with any given links that it lacks, and the entries of the validation and test links in it."""
    reading = Reading(**graph.reading)
    if graph.times is None:
        reading = replace(reading, time_column="none")
    sources: dict[Part, Source | None] = {"validation": validation, "test": test}
    tables = {part: read_table(source, reading, part) for part, source in sources.items() if source is not None}
    frames = [table.frame for table in tables.values()]
    (own_users, *given_users), users = numbered(pd.Series(graph.users), *(frame["user"] for frame in frames))
    (own_items, *given_items), items = numbered(pd.Series(graph.items), *(frame["item"] for frame in frames))

    shape, own, social = (len(users), len(items)), graph.interactions.tocoo(), graph.social.tocoo()
    own_keys = own_users[own.row] * shape[1] + own_items[own.col]
    given_keys = [rows * shape[1] + columns for rows, columns in zip(given_users, given_items, strict=True)]
    keys = np.concatenate([own_keys, *given_keys])
    interactions, _ = latest_entries(*np.divmod(keys, shape[1]), np.ones(len(keys)), shape)
    keys = _keys(interactions)
    listed = np.searchsorted(keys, own_keys)
    interactions.data[listed] = own.data
    times = None
    if graph.times is not None:
        known = np.concatenate([graph.times, *(frame["time"].to_numpy() for frame in frames if "time" in frame)])
        times = np.full(len(keys), known.max())
        times[listed] = graph.times

    entries, notes = {}, list(graph.notes)
    for (part, table), rows, columns in zip(tables.items(), given_users, given_items, strict=True):
        if not np.isin(columns, own_items).any():
            raise BenchError(f"the {part} links share no item with {graph.name}; use the same ids in both")
        dates = table.frame["time"].to_numpy() if "time" in table.frame else None
        links, first_times = latest_entries(rows, columns, weights_of(table.frame), shape, dates)
        entries[part] = held = np.searchsorted(keys, _keys(links))
        if (links.data != 1).any():  # a file of ones only says which links are held out
            interactions.data[held] = links.data
        if times is not None and first_times is not None:
            times[held] = np.minimum(times[held], first_times)
        added = len(held) - int(np.isin(held, listed).sum())
        if rated and added and "weight" not in table.frame:
            raise BenchError(
                f"{table.name} has no ratings to predict; add them, or name them with dataset.weight_column"
            )
        new_ids = len(np.setdiff1d(rows, own_users)), len(np.setdiff1d(columns, own_items))
        notes += table.notes + _notes(graph, table, len(held), added, *new_ids)
    if validation is not None and (both := len(np.intersect1d(entries["test"], entries["validation"]))):
        raise BenchError(f"{both:,} links are both validation and test links, which would tune on the test; part them")

    titled = [] if graph.titles is None else [pd.DataFrame({"item": graph.items, "title": graph.titles})]
    checksums = {name: digest for table in tables.values() for name, digest in table.checksums.items()}
    whole = replace(
        graph,
        users=users,
        items=items,
        interactions=interactions,
        social=latest_entries(own_users[social.row], own_users[social.col], social.data, (len(users),) * 2)[0],
        times=times,
        titles=titles_of(items, frames + titled),
        notes=tuple(notes),
        checksums=graph.describe()["checksums"] | checksums if checksums else graph.checksums,
    )
    return whole, entries.get("validation"), entries["test"]


def _keys(matrix: sp.csr_array) -> np.ndarray:
    stored = matrix.tocoo()
    return stored.row.astype(np.int64) * matrix.shape[1] + stored.col


def _notes(graph: Graph, table: Table, links: int, added: int, users: int, items: int) -> list[str]:
    unrated = "weight" not in table.frame and (graph.interactions.data != 1).any()
    undated = "time" not in table.frame and graph.times is not None
    counts = {
        "repeated user-item pairs dropped, the latest kept": len(table.frame) - links,
        "links that the data has too, held out of it": links - added,
        "users that the data lacks": users,
        "items that the data lacks": items,
        "links with no rating, taken as 1": added if unrated else 0,
        "links with no time, taken as the latest": added if undated else 0,
    }
    return [f"{table.name}: {what}: {count:,}" for what, count in counts.items() if count]
