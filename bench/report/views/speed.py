"""Timings beside the peers."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.style import BLACK, BLUE, log_axis
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def items(results: Results) -> list[Item]:
    facts, rows = results.facts, results["speed"]
    fastest = rows.loc[rows.groupby(["task", "dataset"], sort=False)["peer_seconds"].idxmin()]
    sweeps = "".join(
        f" The all-users sweep on {data} moves {speed:.0f} GB/s, over the whole job's time."
        for data, speed in list(facts.get("sweep_gb_per_s", {}).items())[:1]
    )
    reads = " and ".join(f"{speed:.0f} GB/s {how}" for how, speed in facts["bandwidth_gb_per_s"].items())
    note = (
        f"The median ratio is {fastest['speedup'].median():.1f}×, and the worst {fastest['speedup'].min():.1f}×. "
        f"Times are medians on {facts['machine']['cores']} cores. ~ marks a time scaled up from a part of the work. "
        f"Compiling once takes {facts['compile_seconds']:.0f} s more. Memory is read at {reads}.{sweeps}"
        + "".join(f" {job} was left out: {why}." for job, why in facts["left_out"].items())
    )
    versions = ", ".join(f"{name} {version}" for name, version in facts["peers"].items())
    size = (7.0, 1.2 + 0.2 * len(fastest))
    return [
        Table("fastest_peers", "Speed beside the fastest peer", _frame(fastest), note, True),
        Chart("speedups", "Speed beside the fastest peer", partial(_draw, fastest), "", size),
        Table("all_peers", "Speed beside every peer", _frame(rows), f"With {versions}."),
    ]


def _frame(rows: pd.DataFrame) -> pd.DataFrame:
    def seconds(value: float) -> str:
        return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"

    def memory(*peaks: float) -> str:
        return " against ".join(f"{peak:,.0f} MB" for peak in peaks if pd.notna(peak)) or "–"

    cells = [
        (
            *(row.task, row.dataset, row.peer, seconds(row.seconds)),
            "~" * (row.timed_share < 1) + seconds(row.peer_seconds),
            *(f"{row.speedup:,.1f}×", memory(row.peak_mb, row.peer_peak_mb)),
        )
        for row in rows.itertuples()
    ]
    return pd.DataFrame(cells, columns=["Job", "Data", "Peer", "Ours", "Theirs", "Ratio", "Our peak memory"])


def _draw(rows: pd.DataFrame, figure: Figure) -> None:
    axes, places, ratios = figure.subplots(), np.arange(len(rows)), rows["speedup"]
    axes.hlines(places, 1, ratios, color="#bbbbbb", linewidth=1)
    axes.plot(ratios, places, "o", color=BLUE, markersize=5.5)
    axes.axvline(1, color=BLACK, linewidth=0.6)
    axes.set_yticks(places, rows["task"] + ": " + rows["dataset"], fontsize=7)
    log_axis(axes.xaxis, [1, 2, 5, 10, 20])
    axes.set(xlabel="The fastest peer's time over ours", ylim=(len(rows) - 0.5, -0.5))
