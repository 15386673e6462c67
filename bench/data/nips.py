"""The NIPS corpus as Singh et al. use it (§5.2)."""

import zipfile

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.cards import card
from bench.data.fetch import fetch
from bench.data.graph import Graph
from bench.schema import schema


@schema
class Nips:
    """Papers own words, and two papers with k authors in common have a link of weight k."""

    def load(self) -> Graph:
        with zipfile.ZipFile(fetch("nips", "nips-corpus-20111211.zip")) as archive:
            papers, vocabulary, authors, corpus = (
                archive.read(f"corpus-example/nips.{part}").decode("latin-1").strip().splitlines()
                for part in ("docnames", "vocab", "authors", "corpus")
            )
        # Words keep the corpus's order, most frequent first, which `evaluation.ties=index` needs.
        words = pd.Index([line.split(" = ")[0] for line in vocabulary])
        pairs = [np.fromstring(line.replace(":", " "), np.int32, sep=" ")[1:].reshape(-1, 2) for line in corpus]
        counts = _stacked([pair[:, 0] for pair in pairs], np.concatenate(pairs)[:, 1], len(words))
        written = [np.unique(np.array(line.split(), np.int32)) for line in authors]
        wrote = _stacked(written, np.ones(sum(map(len, written))), max(map(max, written)) + 1)
        social = wrote @ wrote.T
        social.setdiag(0)
        social.eliminate_zeros()
        social.sort_indices()
        return Graph(pd.Index(papers), words, counts, social, name="nips", checksums=card("nips").files)


def _stacked(rows: list[np.ndarray], values: np.ndarray, width: int) -> sp.csr_array:
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sp.csr_array((values.astype(np.float64), np.concatenate(rows), starts), (len(rows), width)).sorted_indices()
