"""The figures that Singh et al. print."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Published:
    dataset: str
    table: int
    figure: int
    same_data: bool
    scores: dict[str, list[float]]  # R_p and E[R_u], by method


def published(experiment: str) -> Published | None:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Published(**tables[experiment]) if experiment in tables else None
