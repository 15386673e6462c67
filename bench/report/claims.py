"""The claims ledger. Tests are data in `claims.toml`, and every verdict is computed from stored results."""

import math
import tomllib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from bench.errors import BenchError
from bench.report.items import Table, contrasts, metric_name, with_interval
from bench.results import Results

Runs = Callable[[str], Results]
HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "inconclusive"
_ESTIMATE = ["value", "ci_low", "ci_high"]


@dataclass(frozen=True)
class Claim:
    id: str
    source: str
    text: str
    published: str
    run: str
    rows: dict[str, Any]
    table: str = "differences"
    column: str = "value"
    above: float | None = None
    below: float | None = None
    less: dict[str, Any] | None = None
    readings: str | None = None
    reading: str = ""
    stand_in: str = ""

    def estimates(self, runs: Runs) -> pd.DataFrame:
        table = runs(self.run)[self.table].rename(columns={"recall": "value"})
        if "ratio" in table:
            table = contrasts(table)
        if self.column == "ratio":
            table[_ESTIMATE] = table[["ratio", "ratio_low", "ratio_high"]]
        for column, wanted in self.rows.items():
            values, cells = wanted if isinstance(wanted, list) else [wanted], table[column].fillna("")
            if missing := set(values) - set(cells):
                raise BenchError(f"the claim {self.id} needs {column}={missing.pop()} in {self.run}; rerun that stage")
            table = table[cells.isin(values)]
        if self.less is None:
            return table
        other = replace(self, run=self.less.get("run", self.run), rows=self.less["rows"], less=None).estimates(runs)
        (a, a_low, a_high), (b, b_low, b_high) = table[_ESTIMATE].iloc[0], other[_ESTIMATE].iloc[0]
        # Newcombe's interval for a difference of independent estimates.
        down, up = math.hypot(a - a_low, b_high - b), math.hypot(a_high - a, b - b_low)
        return table.assign(value=a - b, ci_low=a - b - down, ci_high=a - b + up, other=self.less["called"])

    def judge(self, rows: pd.DataFrame) -> tuple[str, pd.Series]:
        """The verdict, and the row that is least kind to the claim."""
        margins = rows[_ESTIMATE] - self.above if self.below is None else self.below - rows[_ESTIMATE]
        least, most = margins.iloc[:, 1:].min(axis=1).to_numpy(), margins.iloc[:, 1:].max(axis=1).to_numpy()
        if (most < 0).any():
            return FAILS, rows.iloc[most.argmin()]
        return HOLDS if (least > 0).all() else UNCLEAR, rows.iloc[least.argmin()]


def claims() -> list[Claim]:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return [Claim(**entry) for entry in tomllib.loads(text)["claim"]]


def ledger(runs: Runs) -> pd.DataFrame:
    entries = []
    for claim in claims():
        rows, data = claim.estimates(runs), runs(claim.run).facts["data"]
        verdict, row = claim.judge(rows)
        stand_in = data["caveat"] or claim.stand_in
        caveats = ["On stand-in data."] * bool(stand_in)
        caveats += [f"Reading: {claim.reading}."] * bool(claim.reading) + _other_readings(claim, verdict, runs)
        entries.append(
            {
                **{name: getattr(claim, name) for name in ("id", "source", "text", "published")},
                **{"test": _test(claim, row, len(rows)), **row[_ESTIMATE], "ours": _ours(claim, row)},
                **{"data": f"{data['name']} ({stand_in or 'original'})", "verdict": verdict},
                "caveats": " ".join(caveats),
            }
        )
    return pd.DataFrame(entries)


def ledger_table(runs: Runs) -> Table:
    columns = ["text", "verdict", "ours", "published", "test", "data", "source", "caveats"]
    frame = ledger(runs)[columns].rename(columns={"text": "claim"}).rename(columns=str.capitalize)
    counts = frame["Verdict"].value_counts()
    note = (
        f"Of {len(frame)} claims, {counts.get(HOLDS, 0)} hold, {counts.get(FAILS, 0)} do not and "
        f"{counts.get(UNCLEAR, 0)} are inconclusive. Brackets are 95% intervals, paired unless marked. "
        "Where a claim makes several comparisons, all must pass, and the weakest is shown."
    )
    return Table("claims", "Which claims hold", frame, note)


def _other_readings(claim: Claim, verdict: str, runs: Runs) -> list[str]:
    if not claim.readings:
        return []
    differing = defaultdict(list)
    for reading, rows in replace(claim, run=claim.readings).estimates(runs).groupby("reading", sort=False):
        differing[claim.judge(rows)[0]].append(str(reading))
    differing.pop(verdict, None)
    if not differing:
        return ["The same under every reading tried."]
    return [
        f"Depends on the reading: {other} under {_some(names)}."
        for other, names in differing.items()
        if other != UNCLEAR
    ] or ["No reading tried reverses it."]


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def _test(claim: Claim, row: pd.Series, count: int) -> str:
    metric = row.get("metric", f"Recall@{row.get('top')} in bin {row.get('bin')}")
    what = metric_name(metric) + (f", {row['contrast'].replace('_', ' ')}" if "contrast" in row else "")
    other = "" if pd.isna(row.get("other")) else f" {'over' if claim.column == 'ratio' else 'less'} {row['other']}"
    bound = f"> {claim.above:g}" if claim.below is None else f"< {claim.below:g}"
    return (
        f"{what}: {row['method']}{other} {bound}"
        + f" (weakest of {count})" * (count > 1)
        + " (unpaired)" * bool(claim.less)
    )


def _ours(claim: Claim, row: pd.Series) -> str:
    value, low, high = row[_ESTIMATE]
    return with_interval(value, low, high, 2) if claim.column == "ratio" else with_interval(value, low, high, 4, True)
