"""A graph from users' own files or DataFrames."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.data.graph import Graph
from bench.data.links import Direction, graph_from_links
from bench.data.reading import Reading
from bench.data.tables import Source, read_table, titles_of
from bench.schema import schema


@schema
class Files(Reading):
    """Interactions, social links or both. Ids from files are text."""

    interactions: Source | None = None
    social: Source | None = None
    name: str | None = None  # unset: that of the file
    direction: Direction | None = None  # unset: mutual, unless some link is negative

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.interactions is None and self.social is None:
            raise ValueError("no file is named; add dataset.interactions=PATH, and dataset.social=PATH if you have one")

    def load(self) -> Graph:
        options = self.options()
        reading = Reading(**options)
        owning = None if self.interactions is None else read_table(self.interactions, reading, "interactions")
        linking = None if self.social is None else read_table(self.social, reading, "social")
        tables = [table for table in (owning, linking) if table]
        signed = linking and "weight" in linking.frame and (linking.frame["weight"] < 0).any()
        graph = graph_from_links(
            owning.frame if owning else None,
            linking.frame if linking else None,
            self.direction or ("directed" if signed else "mutual"),
            name=self.name or named_after(self.social if self.interactions is None else self.interactions),
            checksums={name: digest for table in tables for name, digest in table.checksums.items()},
            notes=[note for table in tables for note in table.notes],
            reading=options,
        )
        notes = (*graph.notes, *_lookalikes(graph.users), *_lookalikes(graph.items))
        return replace(graph, notes=notes, titles=titles_of(graph.items, [table.frame for table in tables]))


def named_after(source: Source | None) -> str:
    """`plays` for `data/plays.csv.gz`."""
    if not isinstance(source, str | Path):
        return "data"
    return re.sub(r"(?<=.)(\.[a-z]+)?(\.(gz|bz2|xz|zip))?$", "", Path(source).name, count=1, flags=re.IGNORECASE)


def _lookalikes(ids: pd.Index) -> list[str]:
    """Ids are exact, since many real ones differ only by case. A slip of typing looks the same, so say when they do."""
    if ids.dtype.kind != "O":
        return []
    folded = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(pa.array(ids), "NFKC")), ".")
    if len(folded.unique()) == len(ids):
        return []
    plain = pd.Index(folded.to_pandas())
    pair = " and ".join(map(repr, ids[plain == plain[plain.duplicated()][0]][:2]))
    return [
        f"Ids that differ only in case, form or a full stop, such as {pair}, kept apart: {plain.duplicated().sum():,}"
    ]
