"""The generator's fitted parameters, and how near they bring it to the figures that it was fitted to."""

import pandas as pd

from bench.report.items import Item, Table
from bench.results import Results

_HEADINGS = {"name": "Parameter", "start": "Start", "value": "Fitted", "in_use": "In use"}
_NOTE = (
    "Scores are under utility over links, and their aims are the published figures. The generator was fitted to these "
    "aims, so agreement is no evidence for the paper."
)


def items(results: Results) -> list[Item]:
    parameters, checks = results["parameters"], results["checks"]
    frozen = parameters["value"].tolist() == parameters["in_use"].tolist()
    note = "These are the values in use." if frozen else "To freeze them, edit the defaults in bench/data/gaming.py."
    rows = []
    for (dataset, quantity, is_score, aim), each in checks.groupby(
        ["dataset", "quantity", "is_score", "aim"], sort=False
    ):
        mean, least, most = each["value"].agg(["mean", "min", "max"])
        measured = f"{aim:.3f}", f"{mean:.3f}", f"{least:.3f} to {most:.3f}", f"{mean / aim - 1:+z.1%}"
        rows.append((dataset, f"Rₚ of {quantity}" if is_score else quantity, *measured))
    frame = pd.DataFrame(rows, columns=["Set", "Quantity", "Aim", "Mean", "Range", "Error"])
    shown = parameters.astype(str).rename(columns=_HEADINGS)
    return [
        Table("fitted", "The synthetic gaming data's parameters, fitted to published figures", shown, note, True),
        Table("fresh", f"The synthetic gaming data on {checks['seed'].nunique()} fresh seeds", frame, _NOTE, True),
    ]
