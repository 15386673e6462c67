"""A graph from matrices that are already numbered."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.graph import Graph
from bench.data.links import Direction, graph_from_positions
from bench.errors import BenchError


def graph_from_matrices(
    interactions: Any,
    social: Any,
    direction: Direction,
    name: str,
    users: Sequence[Any] | None = None,
    items: Sequence[Any] | None = None,
) -> Graph:
    """Rows and columns keep their order. Repeated entries and self-links are treated as in tables."""
    owning = sp.coo_array(interactions)
    n, m = owning.shape
    linking = sp.coo_array((n, n) if social is None else social)
    ids = [pd.RangeIndex(size) if given is None else pd.Index(given) for size, given in ((n, users), (m, items))]
    if linking.shape != (n, n) or [len(each) for each in ids] != [n, m] or not all(each.is_unique for each in ids):
        raise BenchError(
            f"interactions of shape {(n, m)} need social links of shape {(n, n)}, and {n} and {m} distinct ids"
        )
    links = [(matrix.row, matrix.col, matrix.data.astype(np.float64)) for matrix in (owning, linking)]
    if not all(np.isfinite(values).all() for _, _, values in links):
        raise BenchError("a matrix holds NaN or infinity; leave missing links out of it")
    return replace(graph_from_positions(ids[0], ids[1], links[0], links[1], direction), name=name)
