"""The first of a run's recommendations."""

from bench.report.items import Item, Table
from bench.results import Results

_SHOWN = 30


def items(results: Results) -> list[Item]:
    lists = results["recommendations"]
    shown = lists.head(_SHOWN).assign(score=lambda rows: rows["score"].map("{:.4g}".format))
    note = f"The first {_SHOWN} of {len(lists):,} rows in recommendations.csv." if len(lists) > _SHOWN else ""
    title = f"Recommendations by {results.facts['method']}: {results.facts['data']['label']}"
    return [Table("first_lists", title, shown.rename(columns=str.capitalize), note, headline=True)]
