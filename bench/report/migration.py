"""Bring the results in a run folder of format 1 up to format 2. The folder itself is never changed."""

from typing import Any

import pandas as pd

from bench.results import Results

_SINGH = {"name": "singh", "search": "paper", "objective": "r_population", "cutoffs": [10, 20], "refit": False}
_VARIANTS = "signed", "unsigned", "blind", "neighbours"


def from_format_1(results: Results) -> Results:
    """Its `recall_at_K` is today's `link_recall_at_K`, and it has no `methods` table, costs or protocol."""
    tables, facts = results.tables, results.facts
    for table in tables.values():
        if "metric" in table:
            table["metric"] = table["metric"].replace(r"^recall_at_", "link_recall_at_", regex=True)
    if results.kind == "ranking":
        chosen = {"split": facts["config"]["split"]["kind"], "utility": facts["config"]["evaluation"]["utility"]}
        facts |= {"protocol": _SINGH | chosen, "failed": {}}
        tables["methods"] = pd.DataFrame(map(_ranker, facts["config"]["methods"]))
    elif results.kind == "kernels":
        facts["failed"] = {}
        tables["methods"] = pd.DataFrame(map(_kernel, tables["metrics"]["method"].unique()))
    elif results.kind == "sweep":
        facts["objectives"] = {}
    return results


def _ranker(entry: dict[str, Any]) -> dict[str, str]:
    method, label = entry["method"], entry["label"]
    if method["class"] != "Utility":
        return {"method": label, "base": label, "family": method["class"], "variant": ""}
    return {
        "method": label,
        "base": label.partition(" + ")[0],
        "family": method["method"]["class"],
        "variant": "Utility",
    }


def _kernel(label: str) -> dict[str, str]:
    family, _, variant = label.partition("-")
    family, variant = (family, variant) if variant in _VARIANTS else (label, "")
    return {"method": label, "family": family, "variant": variant}
