"""Join the runs of a sweep into one set of tidy tables."""

from typing import Any

import pandas as pd

from bench.results import Results

_JOINED = "metrics", "differences", "parameters", "recall_bins", "best_k", "speed", "methods", "costs"


def combined(jobs: list[dict[str, Any]], runs: dict[int, Results]) -> Results:
    """Each table gains `job` and a column for each swept setting; `dataset`, which it has already, is left as it is."""
    keys = list(dict.fromkeys(key for job in jobs for key in job["swept"]))
    swept = {job["number"]: {"job": job["number"]} | job["swept"] for job in jobs}
    tables = {}
    for name in _JOINED:
        parts = [
            pd.concat(
                [pd.DataFrame(swept[number], table.index).drop(columns=table.columns, errors="ignore"), table], axis=1
            )
            for number, run in runs.items()
            if (table := run.tables.get(name)) is not None
        ]
        if parts:
            tables[name] = pd.concat(parts, ignore_index=True)
    described = [run.facts["data"] for run in runs.values() if "data" in run.facts]
    data: dict[str, Any] = {
        key: "; ".join(dict.fromkeys(filter(None, (each[key] for each in described)))) for key in ("label", "caveat")
    }
    data["checksums"] = {
        f"{file} (job {number})" if file == "content" else file: checksum
        for number, run in runs.items()
        for file, checksum in run.facts.get("data", {}).get("checksums", {}).items()
    }
    renamed = {
        entry["label"]: key
        for run in runs.values()
        if len(run.facts["settings"].get("methods", ())) == len(run.facts["config"].get("methods", ()))
        for key, entry in zip(
            run.facts["settings"].get("methods", ()), run.facts["config"].get("methods", ()), strict=True
        )
    }
    leading = {
        str(number): run.facts["protocol"]["objective"] for number, run in runs.items() if "protocol" in run.facts
    }
    return Results(
        "sweep", tables, {"objectives": leading, "keys": keys, "jobs": jobs, "data": data, "method_keys": renamed}
    )
