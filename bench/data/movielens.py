"""MovieLens 100K, which stands in for the withdrawn Netflix Prize data."""

import pandas as pd

from bench.data.cards import card
from bench.data.fetch import fetch
from bench.data.graph import Graph
from bench.data.links import graph_from_links
from bench.schema import schema


@schema
class Movielens:
    def load(self) -> Graph:
        ratings = pd.read_csv(fetch("movielens", "u.data"), sep="\t", names=["user", "item", "weight", "time"])
        checksums = card("movielens").files
        return graph_from_links(ratings, name="movielens", caveat="stand-in for Netflix", checksums=checksums)
