"""The cards in `datasets/`: where each public data set comes from, and on what terms."""

import tomllib
from dataclasses import dataclass
from urllib.parse import quote

from bench.places import shipped


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    terms: str
    citation: str
    url: str | list[str]  # tried in order; one that ends in `/` is the folder that holds the files
    files: dict[str, str]  # SHA-256 by file name
    unpack: str | None = None  # set where `url` is a zip: the folder in it that holds the files

    def addresses(self, file: str) -> list[str]:
        listed = [self.url] if isinstance(self.url, str) else self.url
        return [address + quote(file) if address.endswith("/") else address for address in listed]


def card(name: str) -> Card:
    return Card(name=name, **tomllib.loads((shipped("datasets") / f"{name}.toml").read_text(encoding="utf-8")))
