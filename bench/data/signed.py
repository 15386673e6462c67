"""Public networks of friends and foes. They have no items."""

import pandas as pd

from bench.data.cards import card
from bench.data.fetch import fetch
from bench.data.graph import Graph
from bench.data.links import graph_from_links
from bench.schema import schema


@schema
class Slashdot:
    """SNAP's crawl of the Slashdot Zoo, which is a later one than Kunegis's."""

    def load(self) -> Graph:
        return _signed_graph("slashdot", "\t", "another crawl than the slides'")


@schema
class Bitcoin:
    """Trust from -10 to 10 among the traders of Bitcoin OTC."""

    def load(self) -> Graph:
        return _signed_graph("bitcoin", ",")


def _signed_graph(name: str, separator: str, caveat: str = "") -> Graph:
    checksums = card(name).files
    path = fetch(name, *checksums)
    arcs = pd.read_csv(path, sep=separator, comment="#", names=["user", "friend", "weight"], usecols=range(3))
    return graph_from_links(None, arcs, "directed", name=name, caveat=caveat, checksums=checksums)
