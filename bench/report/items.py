"""What a view is made of. The terminal, the run folder, the page, MLflow and the gallery all show these."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BEST, SECOND = "best", "second"
EMPHASIS_NOTE = "The best is bold and the second underlined."
_METRIC_NAMES = {
    "r_population": "Rₚ",
    "r_user": "E[Rᵤ]",
    "recall": "Recall",
    "link_recall": "Link recall",
    "rare_recall": "Rarest bin's recall",
    "ndcg": "nDCG",
    "ndcg_all": "All-item nDCG",
    "ndcg_sum": "Summed all-item nDCG",
    "precision": "Precision",
    "hit": "Hit rate",
    "map": "MAP",
    "mrr": "MRR",
    "coverage": "Coverage",
    "gini": "Gini",
    "novelty": "Novelty",
    "rmse": "RMSE",
    "sign_score": "Sign score",
    "auc": "AUC",
}


@dataclass(frozen=True)
class Table:
    name: str  # of its files; not the name of a tidy table
    title: str
    frame: pd.DataFrame  # cells as they are to be read
    note: str = ""
    headline: bool = False  # also printed in the terminal
    detail: Table | None = None  # shown below it in Markdown
    emphasis: Mapping[tuple[int, int], str] = field(default_factory=dict)  # BEST or SECOND, by row and column
    footer: bool = False  # whether the last row sums up the others

    def headings(self) -> list[str]:
        """The frame may have a level of groups above its columns."""
        return [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in self.frame]

    def cells(self) -> list[list[str]]:
        return [["" if pd.isna(cell) else str(cell) for cell in row] for row in self.frame.itertuples(index=False)]


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    draw: Callable[[Figure], None]  # called with an empty figure, in the house style
    note: str = ""
    size: tuple[float, float] = (7.0, 3.6)  # inches; 7 is the width of a two-column page
    paper: bool = False  # then its title goes in a LaTeX caption, and not in the picture


@dataclass(frozen=True)
class Text:
    name: str  # of its file, with the suffix
    title: str
    text: str


Item = Table | Chart | Text


def items_of(results: Results) -> list[Item]:
    return importlib.import_module(f"bench.report.views.{results.kind}").items(results)


def metric_name(metric: object) -> str:
    if str(metric).startswith("warm_"):
        return f"{metric_name(str(metric).removeprefix('warm_'))} of users with items"
    kind, at, cutoff = str(metric).partition("_at_")
    return f"{_METRIC_NAMES[kind]}{'@' * bool(at)}{cutoff}" if kind in _METRIC_NAMES else str(metric)


def lower_is_better(metric: str) -> bool:
    return metric.startswith("gini")


def headline_metrics(measured: list[str] | None, objective: str | None) -> list[str]:
    """The objective, and then what is usually read beside it, of those that were `measured`."""
    if objective is None:
        return measured or []
    _, at, cutoff = objective.partition("_at_")
    beside = [f"{kind}_at_{cutoff}" for kind in ("recall", "ndcg", "coverage")] if at else ["r_population", "r_user"]
    beside.append(f"warm_{objective}")
    return [name for name in dict.fromkeys([objective, *beside]) if measured is None or name in measured]


def with_interval(value: float, low: float, high: float, digits: int = 4, signed: bool = False) -> str:
    if pd.isna(value):
        return "–"
    spec = f"{'+' if signed else ''}.{digits}f"
    return f"{value:{spec}}" if pd.isna(low) else f"{value:{spec}} [{low:{spec}}, {high:{spec}}]"


def cells(rows: pd.DataFrame, digits: int | None = None, signed: bool = False) -> list[str]:
    """Rows of `value, ci_low, ci_high` as text, with a fourth decimal where the values are small."""
    digits = digits or (4 if rows["value"].abs().max() < 0.2 else 3)
    return [with_interval(row.value, row.ci_low, row.ci_high, digits, signed) for row in rows.itertuples()]


def contrasts(differences: pd.DataFrame) -> pd.DataFrame:
    """`differences.csv` lists each pair once; this gives it both ways round."""
    swapped = {"method": differences["other"], "other": differences["method"], "value": -differences["value"]}
    swapped |= {"ci_low": -differences["ci_high"], "ci_high": -differences["ci_low"]}
    if "ratio" in differences:
        pairs = ("ratio", "ratio"), ("ratio_low", "ratio_high"), ("ratio_high", "ratio_low")
        swapped |= {column: 1 / differences[source] for column, source in pairs}
    return pd.concat([differences, differences.assign(**swapped)], ignore_index=True)
