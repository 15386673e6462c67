"""A split that the user supplies."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bench.data.files import Files, Source
from bench.data.graph import Graph
from bench.data.links import graph_from_links
from bench.errors import BenchError


def with_given_links(
    graph: Graph, validation: Source | None, test: Source | None
) -> tuple[Graph, np.ndarray | None, np.ndarray]:
    """The graph with any given links that it lacks, and the entries of the validation and test links in it."""
    assert test is not None
    sources = {"test": test} | ({} if validation is None else {"validation": validation})
    reader = Files(interactions=test, time_column="none")
    given = {part: reader.table(source, []).astype({"user": str, "item": str}) for part, source in sources.items()}
    users, items = graph.users.astype(str), graph.items.astype(str)
    for part, links in given.items():
        if not links["user"].isin(users).any() or not links["item"].isin(items).any():
            raise BenchError(f"the {part} links share no user or no item with {graph.name}; use the same ids in both")

    own, social = graph.interactions.tocoo(), graph.social.tocoo()
    listed = pd.DataFrame({"user": users[own.row], "item": items[own.col], "weight": own.data})
    added = [links.reindex(columns=listed.columns, fill_value=1.0) for links in given.values()]
    friends = pd.DataFrame({"user": users[social.row], "friend": users[social.col], "weight": social.data})
    whole = graph_from_links(pd.concat([*added, listed], ignore_index=True), friends, "directed")
    titles = None if graph.titles is None else pd.Series(graph.titles, items).reindex(whole.items, fill_value="")
    whole = replace(
        whole,
        **{name: getattr(graph, name) for name in ("name", "caveat", "checksums", "notes")},
        titles=None if titles is None else pd.Index(titles),
    )
    entries = {part: _entries(whole, links) for part, links in given.items()}
    if validation is not None and (both := len(np.intersect1d(entries["test"], entries["validation"]))):
        raise BenchError(f"{both:,} links are both validation and test links, which would tune on the test; part them")
    return whole, entries.get("validation"), entries["test"]


def _entries(graph: Graph, links: pd.DataFrame) -> np.ndarray:
    stored = graph.interactions.tocoo()
    wanted = graph.users.get_indexer(links["user"]) * graph.n_items + graph.items.get_indexer(links["item"])
    return np.searchsorted(stored.row.astype(np.int64) * graph.n_items + stored.col, np.unique(wanted))
