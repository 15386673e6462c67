"""Lists or scores that another tool made from an exported split."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.fetch import checksum
from bench.data.files import named_after
from bench.data.graph import Graph
from bench.data.packed import Place
from bench.data.reading import Reading
from bench.data.splits import Split
from bench.data.tables import Source, Table, read_table
from bench.errors import BenchError
from bench.numerics.tiles import Sparse
from bench.schema import schema

SPLIT_FILE = "split.json"


@schema
class Imported(Reading):
    """Rows of `user, item, score` or `user, item, rank`, by raw id. Items that are not listed tie for last place.

    Scores made on another split have seen this one's test links. So the file must lie in the folder of its export, or
    below it, or else come with that export's `fingerprint`.

    >>> from bench import make_graph
    >>> lists = pd.DataFrame({"user": [0, 0], "item": [2, 1], "score": [0.9, 0.4]})
    >>> Imported(path=lists).fit(make_graph([[1, 0, 0], [1, 1, 0], [0, 1, 1]])).score([0])
    array([[0. , 0.4, 0.9]])
    """

    path: Source
    fingerprint: str | None = None
    order: Literal["score", "rank", "rows"] | None = None  # what orders a user's items; unset, the header says
    unknown: Literal["refuse", "drop"] = "refuse"  # rows with an id that the data lack

    @property
    def label(self) -> str:
        return "Imported" if isinstance(self.path, pd.DataFrame) else named_after(Place.of(self.path).name)

    @property
    def cache_key(self) -> str:
        if isinstance(self.path, pd.DataFrame):
            return pd.util.hash_pandas_object(self.path, index=False).to_numpy().tobytes().hex()
        return checksum(Place.of(self.path).file)

    def fit(self, graph: Graph) -> Listed:
        return Listed(self._scores(graph)[0])

    def checked(self, splits: list[Split], cutoff: int) -> str:
        """Refuse scores of another split. Otherwise say what they lack, which counts against them."""
        split, (scores, dropped) = splits[0], self._scores(splits[0].graph)
        if len(splits) > 1:
            raise BenchError(f"{self.label} was made on one split, and this run draws {len(splits)}; set repeats=1")
        if (theirs := self._fingerprint()) != split.fingerprint:
            raise BenchError(
                f"{self.label} was made on the split {theirs}, and this run's is {split.fingerprint}, whose test links "
                "it may have seen; give this run the dataset, seed, protocol, filter and split settings of the export"
            )
        users, known = np.unique(split.links(split.test).users), split.known.owned
        listed = sp.csr_array((np.ones(scores.nnz), scores.indices, scores.indptr), shape=scores.shape)[users]
        lengths, candidates = (listed - listed * known[users]).sum(axis=1), known.shape[1] - known[users].sum(axis=1)
        if not lengths.any():
            raise BenchError(f"{self.label} lists no new item for any test user; list the users of test.csv")
        counts = {
            f"of the {len(users):,} test users with no list": np.count_nonzero(lengths == 0),
            f"lists with fewer than {cutoff} new items": np.count_nonzero(
                (lengths > 0) & (lengths < candidates.clip(max=cutoff))
            ),
            "rows dropped for an unknown id": dropped,
        }
        said = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return said and f"has {said}"

    def _fingerprint(self) -> str:
        folders = [] if isinstance(self.path, pd.DataFrame) else list(Place.of(self.path).file.resolve().parents)[:2]
        beside = [
            json.loads(file.read_bytes()).get("fingerprint")
            for folder in folders
            if (file := folder / SPLIT_FILE).is_file()
        ]
        if not (found := self.fingerprint or next(iter(beside), None)):
            raise BenchError(
                f"nothing says which split {self.label} was made on; put it in the folder that experiment=export "
                f"wrote, or set its fingerprint to the one in that folder's {SPLIT_FILE}"
            )
        return str(found)

    def _scores(self, graph: Graph) -> tuple[sp.csr_array, int]:
        table, values = self._read()
        places = {end: _positions(ids, table.frame[end]) for end, ids in (("user", graph.users), ("item", graph.items))}
        for end, found in places.items():
            if self.unknown == "refuse" and (found < 0).any():
                raise BenchError(
                    f"{table.name} has {np.count_nonzero(found < 0):,} rows whose {end} is not in {graph.name}, as "
                    f"{str(table.frame[end].iloc[found.argmin()])!r}; use the export's raw ids, or set its unknown=drop"
                )
        kept = (places["user"] >= 0) & (places["item"] >= 0)
        scores = sp.csr_array((values[kept], (places["user"][kept], places["item"][kept])), shape=graph.owned.shape)
        if repeats := np.count_nonzero(kept) - scores.nnz:
            raise BenchError(f"{table.name} lists {repeats:,} user-item pairs more than once; keep one row for each")
        return scores, int(np.count_nonzero(~kept))

    def _read(self) -> tuple[Table, np.ndarray]:
        """The rows, and a value for each that is higher for a better item."""
        reading = Reading(**self.options())
        reading = replace(reading, weight_column="none") if self.order == "rows" else reading
        try:
            table = read_table(self.path, reading, "lists")
        except BenchError as error:
            raise BenchError(str(error).replace("dataset.", "methods.imported.")) from error
        if self.order == "rows":
            return table, -np.arange(len(table.frame), dtype=float)
        # Without a header, the third column could be either.
        columns = {"score": "weight", "rank": "rank" if table.headed and not self.weight_column else "weight"}
        orders = [self.order] if self.order else list(columns) * bool(table.headed or self.weight_column)
        if not (order := next((each for each in orders if columns[each] in table.frame), None)):
            raise BenchError(
                f"{table.name} has no column called score or rank; call one so, or set its order to score or rank for "
                "a third column with no header, or to rows if each user's items come best first"
            )
        return table, table.frame[columns[order]].to_numpy(float) * (-1 if order == "rank" else 1)


def _positions(known: pd.Index, ids: pd.Series) -> np.ndarray:
    """Ids are compared as text. One that the export guarded against spreadsheets may have kept its apostrophe."""
    known, wanted = known.astype(str), ids.cat.categories.astype(str)
    found = known.get_indexer(wanted)
    return np.where(found < 0, known.get_indexer(wanted.str.removeprefix("'")), found)[ids.cat.codes]


@dataclass(frozen=True)
class Listed:
    scores: sp.csr_array

    @cached_property
    def _positive(self) -> sp.csr_array:
        """0 is for the items that are not listed. Where a score is no higher, each gives way to its place in order."""
        scores = self.scores.copy()
        if not (scores.data > 0).all():
            scores.data = np.unique(scores.data, return_inverse=True)[1] + 1.0
        return scores

    def score(self, users: np.ndarray) -> np.ndarray:
        return self._positive[users].toarray()

    def sparse(self, users: np.ndarray) -> Sparse:
        return Sparse(sp.eye_array(len(users), format="csr"), self._positive[users])
