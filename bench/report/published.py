"""The figures that Singh et al. print."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from bench.results import Results

AS_PRINTED, AS_COMPUTED = "As printed", "As evidently computed"


@dataclass(frozen=True)
class Published:
    dataset: str
    table: int
    figure: int
    same_data: bool
    scores: dict[str, list[float]]  # R_p and E[R_u], by method
    learnt: dict[str, list[float]]  # α and β, by method
    fitted: list[str] = field(default_factory=list)  # what the generator is fitted to, in `GamingFit.measure`'s order


def published(experiment: str) -> Published | None:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return Published(**tables[experiment]) if experiment in tables else None


def paper_of(results: Results) -> Published | None:
    """The table that a run follows, unless it was given other data or another protocol."""
    paper, facts = published(results.facts.get("experiment", "")), results.facts
    follows = (facts["protocol"]["name"], facts["protocol"]["objective"]) == ("singh", "r_population")
    return paper if paper and follows and paper.dataset == facts["data"]["name"] else None


def readings_of(results: Results) -> dict[str, Results]:
    """A run under each of its readings, by name. A single reading needs none."""
    return {AS_PRINTED: results, AS_COMPUTED: results.second} if results.second else {"": results}
