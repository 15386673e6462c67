from dataclasses import replace

import pandas as pd
import pytest

from bench import BenchError, Results
from bench.report.claims import FAILS, HOLDS, UNCLEAR, Claim

CLAIM = Claim("id", "source", "text", "published", "run", {"method": "A", "other": ["B", "C"]}, above=0)


def runs_with(*intervals):
    """A less B, and C less A, since each pair is stored one way round."""
    rows = [
        {"method": method, "other": other, "value": (low + high) / 2, "ci_low": low, "ci_high": high}
        | {"ratio": 1 + (low + high) / 2, "ratio_low": 1 + low, "ratio_high": 1 + high}
        for (method, other), (low, high) in zip(("AB", "CA"), intervals, strict=True)
    ]
    return lambda name: Results("ranking", {"differences": pd.DataFrame(rows)})


@pytest.mark.parametrize(
    ("second", "verdict", "weakest"),
    [((-0.5, -0.3), HOLDS, "B"), ((-0.2, 0.1), UNCLEAR, "C"), ((0.1, 0.2), FAILS, "C")],
)
def test_the_weakest_comparison_decides(second, verdict, weakest):
    found, row = CLAIM.judge(CLAIM.estimates(runs_with((0.1, 0.3), second)))
    assert (found, row["other"]) == (verdict, weakest)


def test_upper_bounds_and_ratios():
    runs = runs_with((0.6, 0.9), (-0.5, -0.4))  # A is 1.6 to 1.9 times B, and 1.67 to 2 times C
    for changes, verdict in (
        ({"column": "ratio", "above": 1.5}, HOLDS),
        ({"column": "ratio", "above": 1.95}, FAILS),
        ({"above": None, "below": 0.7}, UNCLEAR),
        ({"above": None, "below": 1}, HOLDS),
    ):
        claim = replace(CLAIM, **changes)
        assert claim.judge(claim.estimates(runs))[0] == verdict


def test_an_unpaired_difference_adds_the_two_margins_in_squares():
    less = {"rows": {"method": "C", "other": "A"}, "called": "C"}
    claim = replace(CLAIM, rows={"method": "A", "other": "B"}, less=less)
    row = claim.estimates(runs_with((0.2, 0.8), (-0.4, 0.4))).iloc[0]
    assert row[["value", "ci_low", "ci_high"]].tolist() == pytest.approx([0.5, 0, 1])


def test_a_missing_method_is_an_error_and_not_a_verdict():
    with pytest.raises(BenchError, match="needs other=D"):
        replace(CLAIM, rows={"other": ["B", "D"]}).estimates(runs_with((0, 1), (0, 1)))
