"""The cards in `datasets/`: where each public data set comes from, and on what terms."""

import tomllib
from dataclasses import dataclass

from bench.places import shipped


@dataclass(frozen=True)
class Card:
    name: str
    description: str
    terms: str
    citation: str
    url: str
    files: dict[str, str]  # SHA-256 by file name
    unpack: str | None = None  # set where `url` is a zip: the folder in it that holds the files


def card(name: str) -> Card:
    return Card(name=name, **tomllib.loads((shipped("datasets") / f"{name}.toml").read_text(encoding="utf-8")))
