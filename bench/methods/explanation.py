"""Why the walk recommends an item: whose items it was absorbed at, and how far away they are."""

import numpy as np
import pandas as pd

from bench.data.graph import Graph
from bench.methods.absorbing import Walk

_NAMED = 3  # friends named for each item; the others share one row


def explained(walk: Walk, graph: Graph, users: np.ndarray, items: np.ndarray) -> tuple[list[str], pd.DataFrame]:
    """For pairs grouped by user: a sentence each, and a table `user, item, friend, distance, share, others`.

    An item's shares add up to 1. `distance` counts social links, and is empty for someone who is reached only by a
    dangler's step. The last row, with no `friend`, holds the share of the `others` together.
    """
    owners = walk.chain.owners
    sentences, rows, current = [], list[tuple[int, int, int, int, float, int]](), -1
    for user, item in zip(users.tolist(), items.tolist(), strict=True):
        if user != current:
            current, (visits, distances) = user, _reach(walk, graph, user)
        span = slice(owners.indptr[item], owners.indptr[item + 1])
        givers, which = np.unique(walk.chain.people(owners.indices[span]), return_inverse=True)
        given = np.bincount(which, visits[owners.indices[span]] * owners.data[span], len(givers))
        order = np.argsort(-given, kind="stable")[: np.count_nonzero(given > 0)]
        shares = given[order] / given[order].sum()
        named = [
            (user, item, giver, distances[giver], share, 0)
            for giver, share in zip(givers[order], shares[:_NAMED], strict=False)
        ]
        parts = [f"{share:.1%} from {graph.users[giver]} ({_away(hops)})" for _, _, giver, hops, share, _ in named]
        if others := max(0, len(order) - _NAMED):
            named.append((user, item, -1, -1, shares[_NAMED:].sum(), others))
            parts.append(f"{shares[_NAMED:].sum():.1%} from {others:,} more")
        rows += named
        sentences.append("; ".join(parts) or "the walk does not reach it; listed by popularity")
    table = pd.DataFrame(rows, columns=["user", "item", "friend", "distance", "share", "others"])
    table = table.astype(dict.fromkeys(("user", "item", "friend", "distance"), int))
    return sentences, table.assign(
        user=graph.users[table["user"]],
        item=graph.items[table["item"]],
        friend=pd.Series(graph.users[table["friend"]]).convert_dtypes().where(table["friend"] >= 0),
        distance=table["distance"].astype("Int64").where(table["distance"] >= 0),
    )


def _reach(walk: Walk, graph: Graph, user: int) -> tuple[np.ndarray, np.ndarray]:
    """The chance that the walk stops at each user, and each user's distance, or -1 beyond its hops."""
    here, visits = np.zeros((2, len(walk.chain.jumps)))
    here[user] = 1
    distances, frontier = np.full(graph.n_users, -1), np.array([user])
    for hop, weight in enumerate(walk.coefficients):
        if hop:
            here, frontier = walk.chain.step(here), np.unique(graph.social[frontier].indices)
            frontier = frontier[distances[frontier] < 0]
        visits += weight * here
        distances[frontier] = hop
    return visits, distances


def _away(hops: int) -> str:
    return "not linked" if hops < 0 else "a friend" if hops == 1 else f"{hops} links away"
