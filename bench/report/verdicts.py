"""Claims as tests on stored results. They are data, in `claims/`, and every verdict is computed."""

import math
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bench.errors import BenchError
from bench.report.items import contrasts
from bench.report.published import readings_of
from bench.results import Results

Runs = Callable[[str], Results]
HOLDS, FAILS, UNCLEAR, DEPENDS = "holds", "does not hold", "inconclusive", "depends"
_FILES = {"papers": ("singh", "kunegis"), "further": ("friends",)}
ESTIMATE = ["value", "ci_low", "ci_high"]


@dataclass(frozen=True)
class Outcome:
    """One test on one data set under one reading."""

    test: Test
    reading: str
    verdict: str
    weakest: pd.Series  # the row that is least kind to the claim
    count: int


@dataclass(frozen=True)
class Test:
    """The intervals of the `rows` of a run's table must lie `above` or `below` a bound."""

    run: str
    rows: dict[str, Any]
    table: str = "differences"
    column: str = "value"  # or "ratio"
    above: float | None = None
    below: float | None = None
    less: dict[str, Any] | None = None  # one row to subtract, for a comparison that cannot be paired
    reading: str = ""
    further: str = ""  # a column that parts the rows into further readings, each with an outcome of its own

    def outcomes(self, runs: Runs) -> Iterator[Outcome]:
        """One for each reading that the run has."""
        for name in readings_of(runs(self.run)):
            rows = self.estimates(lambda run, name=name: readings_of(runs(run))[name])  # type: ignore[misc]
            for further, part in rows.groupby(self.further, sort=False) if self.further else [("", rows)]:
                reading = ", ".join(filter(None, [name.lower(), self.reading, str(further)]))
                yield Outcome(self, reading, *self.judge(part), len(part))

    def estimates(self, runs: Runs) -> pd.DataFrame:
        table = runs(self.run)[self.table].rename(columns={"recall": "value"})
        if "ratio" in table:
            table = contrasts(table)
        if self.column == "ratio":
            table[ESTIMATE] = table[["ratio", "ratio_low", "ratio_high"]]
        for column, wanted in self.rows.items():
            values, cells = wanted if isinstance(wanted, list) else [wanted], table[column].fillna("")
            if missing := set(values) - set(cells):
                raise BenchError(f"a claim needs {column}={missing.pop()} in {self.run}; rerun that stage")
            table = table[cells.isin(values)]
        if self.less is None:
            return table
        other = replace(self, run=self.less.get("run", self.run), rows=self.less["rows"], less=None).estimates(runs)
        (a, a_low, a_high), (b, b_low, b_high) = table[ESTIMATE].iloc[0], other[ESTIMATE].iloc[0]
        # Newcombe's interval for a difference of independent estimates.
        down, up = math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)
        return table.assign(value=a - b, ci_low=a - b - down, ci_high=a - b + up, other=self.less["called"])

    def judge(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        """It holds if every interval is on its side of the bound, and fails if any is wholly on the other."""
        margins = rows[ESTIMATE] - self.above if self.below is None else self.below - rows[ESTIMATE]
        least, most = margins.iloc[:, 1:].min(axis=1).to_numpy(), margins.iloc[:, 1:].max(axis=1).to_numpy()
        if (most < 0).any():
            return FAILS, rows.iloc[most.argmin()]
        return HOLDS if (least > 0).all() else UNCLEAR, rows.iloc[least.argmin()]


@dataclass(frozen=True)
class Claim:
    id: str
    source: str
    text: str
    published: str
    tests: list[Test]
    caveat: str = ""  # shown beside the verdict; it may quote a run's facts, as `{RUN[NAME]}`
    note: str = ""  # how the claim is read


def verdict_of(outcomes: list[Outcome]) -> str:
    """The main tests must agree, and no further reading may reverse them. One that cannot tell reverses nothing."""
    main = {each.verdict for each in outcomes if not each.test.further}
    return DEPENDS if len(main) > 1 or {HOLDS, FAILS} <= {each.verdict for each in outcomes} else main.pop()


def claims(part: str = "papers") -> list[Claim]:
    files = (Path(__file__).with_name("claims") / f"{name}.toml" for name in _FILES[part])
    return [_claim(entry) for file in files for entry in tomllib.loads(file.read_text(encoding="utf-8"))["claim"]]


def _claim(entry: dict[str, Any]) -> Claim:
    """What a claim sets besides its own fields is the default for its tests."""
    own = {name: entry.pop(name) for name in ("id", "source", "text", "published", "caveat", "note") if name in entry}
    tests = []
    for test in entry.pop("test"):
        usual = {name: value for name, value in entry.items() if not ({name, *test} >= {"above", "below"})}
        tests.append(Test(**usual | test | {"rows": entry.get("rows", {}) | test.get("rows", {})}))
    return Claim(**own, tests=tests)
