"""Each estimate of memory beside what was used."""

from bench.report.items import Item, Table
from bench.results import Results


def items(results: Results) -> list[Item]:
    rows = results["memory"]
    ratios = rows["used_mb"] / rows["estimate_mb"]
    frame = rows[["job", "purpose"]].set_axis(["Job", "The estimate is for"], axis=1)
    frame[["Estimate (MB)", "Used (MB)"]] = rows[["estimate_mb", "used_mb"]].map("{:,.0f}".format)
    frame["Used over estimate"] = ratios.map("{:.2f}".format)
    note = (
        f"{ratios.between(0.5, 2).sum()} of {len(rows)} are within a factor of two. Each job runs on synthetic data in "
        "a new process. Used is how far that process grew after the job's largest estimate."
    )
    return [Table("estimates", "Estimates of memory against what was used", frame, note, headline=True)]
