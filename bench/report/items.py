"""What a view is made of. The terminal, the run folder, the page, MLflow and the gallery all show these."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
    detail: "Table | None" = None  # shown below it in Markdown


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    draw: Callable[["Figure"], None]  # called with an empty figure, in the house style
    note: str = ""
    size: tuple[float, float] = (7.0, 3.6)  # inches; 7 is the width of a two-column page


Item = Table | Chart


def items_of(results: Results) -> list[Item]:
    return importlib.import_module(f"bench.report.views.{results.kind}").items(results)


def metric_name(metric: object) -> str:
    if str(metric).startswith("warm_"):
        return f"{metric_name(str(metric).removeprefix('warm_'))} of users with items"
    kind, at, cutoff = str(metric).partition("_at_")
    return f"{_METRIC_NAMES[kind]}{'@' * bool(at)}{cutoff}" if kind in _METRIC_NAMES else str(metric)


def headline_metrics(measured: list[str], objective: str | None) -> list[str]:
    """The objective, and then what is usually read beside it."""
    if objective is None:
        return measured
    _, at, cutoff = objective.partition("_at_")
    beside = [f"{kind}_at_{cutoff}" for kind in ("recall", "ndcg", "coverage")] if at else ["r_population", "r_user"]
    beside.append(f"warm_{objective}")
    return [name for name in dict.fromkeys([objective, *beside]) if name in measured]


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
