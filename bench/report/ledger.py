"""The claims ledger: a verdict for each claim, and every test behind it."""

import string
from collections import Counter, defaultdict

import pandas as pd

from bench.report.items import Table, metric_name, with_interval
from bench.report.verdicts import (
    DEPENDS,
    ESTIMATE,
    FAILS,
    HOLDS,
    UNCLEAR,
    Claim,
    Outcome,
    Runs,
    Test,
    claims,
    verdict_of,
)

Ledger = list[tuple[Claim, str, list[Outcome]]]
OWN, STAND_IN, SYNTHETIC = "the paper's own data", "real stand-ins", "synthetic data"
SPLITS = "the published splits"
_OWN_DATA = "nips"
_ILLUSTRATED = {HOLDS: "agrees", FAILS: "disagrees", UNCLEAR: UNCLEAR, DEPENDS: DEPENDS}  # on synthetic data


def ledger(runs: Runs, part: str = "papers") -> Ledger:
    """Each claim, the kind of data that it is tested on, and its outcomes."""
    entries = []
    for claim in claims(part):
        data = runs(claim.tests[0].run).facts["data"]
        kind = OWN if data["name"] == _OWN_DATA else SYNTHETIC if "synthetic" in data["caveat"] else STAND_IN
        kind = kind if part == "papers" else SPLITS
        entries.append((claim, kind, [outcome for test in claim.tests for outcome in test.outcomes(runs)]))
    return sorted(entries, key=lambda entry: (OWN, STAND_IN, SYNTHETIC, SPLITS).index(entry[1]))


def counts(entries: Ledger) -> dict[str, dict[str, int]]:
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for _, kind, outcomes in entries:
        found[kind][_worded(verdict_of(outcomes), kind)] += 1
    return {kind: dict(sorted(each.items())) for kind, each in found.items()}


def ledger_table(runs: Runs, part: str = "papers") -> Table:
    entries, rows, notes = ledger(runs, part), [], []
    for number, (claim, kind, outcomes) in enumerate(entries, 1):
        verdict = _worded(verdict_of(outcomes), kind)
        if verdict == DEPENDS:
            tally = Counter(_worded(each.verdict, kind) for each in outcomes).most_common()
            verdict += f"{_on_what(outcomes, runs)} ({', '.join(f'{word} in {count}' for word, count in tally)})"
        mark = {STAND_IN: "on stand-ins: {}", SYNTHETIC: "illustration: {}"}.get(kind, "{}")
        rows.append((f"{number}. {claim.text}", f"{mark.format(verdict)}. {_caveat(claim, runs)}".strip(". ")))
        if claim.note:
            notes.append((number, f"{claim.note}."))
    by_kind = counts(entries)
    tallies = (
        f"On {kind}: {', '.join(f'{verdict} {count}' for verdict, count in each.items())}."
        for kind, each in by_kind.items()
    )
    warning = ["Results on synthetic data illustrate a claim, and never confirm it."] * (SYNTHETIC in by_kind)
    note, title = " ".join([*tallies, *warning]), "Which claims hold" + " about friends" * (part != "papers")
    frame = pd.DataFrame(rows, columns=["Claim", "Verdict"])
    readings = pd.DataFrame(notes, columns=["Claim", "Reading"])
    tests = _tests(entries, runs)
    read = Table("", "How some claims are read", readings, detail=tests) if notes else tests
    return Table("claims", title, frame, note, detail=read)


def _tests(entries: Ledger, runs: Runs) -> Table:
    rows = []
    for number, (claim, kind, outcomes) in enumerate(entries, 1):
        about = {"Claim": f"{number}. {claim.source}", "Published": claim.published}
        further = defaultdict(list)
        for each in outcomes:
            if each.test.further:
                further[each.verdict].append(each.reading)
                continue
            value, low, high = each.weakest[ESTIMATE]
            ours = with_interval(value, low, high, *_digits(each.test, kind))
            where = {"Data and reading": ", ".join(filter(None, [_data(each, runs), each.reading]))}
            rows.append(about | where | {"Outcome": _worded(each.verdict, kind), "Ours": ours, "Test": _test(each)})
        for verdict, names in further.items():
            which = f"all {len(names)}" if len(further) == 1 else "; ".join(names)
            rows.append(about | {"Data and reading": f"further readings: {which}", "Outcome": verdict})
    note = (
        "Brackets are 95% intervals, paired unless marked. Where a test makes several comparisons, all must pass, and "
        "the weakest is shown."
    )
    columns = ["Claim", "Data and reading", "Outcome", "Ours", "Published", "Test"]
    return Table("", "The tests behind each verdict", pd.DataFrame(rows, columns=columns), note)


def _digits(test: Test, kind: str) -> tuple[int, bool]:
    """How many decimals, and whether to show a plus sign."""
    return (2 + (kind == SPLITS), False) if test.column == "ratio" else (4, kind != SPLITS)


def _worded(verdict: str, kind: str) -> str:
    return _ILLUSTRATED[verdict] if kind == SYNTHETIC else verdict


def _data(outcome: Outcome, runs: Runs) -> str:
    facts = runs(outcome.test.run).facts
    return f"{facts['data']['label']}, {facts['split']['repeats'] * facts['split']['test']:,} links"


def _on_what(outcomes: list[Outcome], runs: Runs) -> str:
    """The reading, if one run gives several verdicts; the data set, if the runs' verdicts differ."""
    by_run, by_data = defaultdict(set), defaultdict(set)
    for each in outcomes:
        by_run[each.test.run].add(each.verdict)
        by_data[runs(each.test.run).facts["data"].get("name", _OWN_DATA)].add(each.verdict)
    causes = ["the data set"] * (len({frozenset(each) for each in by_data.values()}) > 1)
    causes += ["the reading"] * any(len(each) > 1 for each in by_run.values())
    return f" on {' and '.join(causes) or 'the number of test links'}"


def _caveat(claim: Claim, runs: Runs) -> str:
    quoted = {field.partition("[")[0] for _, field, _, _ in string.Formatter().parse(claim.caveat) if field}
    return claim.caveat.format(**{run: runs(run).facts for run in quoted})


def _test(outcome: Outcome) -> str:
    test, row = outcome.test, outcome.weakest
    what = metric_name(row.get("metric", f"Recall@{row.get('top')} in bin {row.get('bin')}"))
    what += f", {row['contrast'].replace('_', ' ')}" if "contrast" in row else ""
    other = "" if pd.isna(row.get("other")) else f" {'over' if test.column == 'ratio' else 'less'} {row['other']}"
    bound = f"> {test.above:g}" if test.below is None else f"< {test.below:g}"
    several = f" (weakest of {outcome.count})" * (outcome.count > 1)
    return f"{what}: {row['method']}{other} {bound}{several}" + " (unpaired)" * bool(test.less)
