"""The synthetic gaming data beside the paper's account of the real data."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.style import BLACK, BLUE, ORANGE, legend, log_axis
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS = {  # the statistic in words, its format, and what the paper says
    "users": ("Users", ",.0f", "over 60,000; about 900,000"),
    "items": ("Items", ".0f", "435"),
    "least_items": ("Fewest items of a user", ".0f", "at least 1"),
    "least_friends": ("Fewest friends of a user", ".0f", "at least 1"),
    "top_1_owned": ("Top 1% of items: least share of users", ".1%", "over 50%"),
    "top_1_links": ("Top 1% of items: share of links", ".1%", "over 15%"),
    "top_7.5_owned": ("Top 7.5% of items: least share of users", ".1%", "over 10%"),
    "top_7.5_links": ("Top 7.5% of items: share of links", ".1%", "over 60%"),
    "first_seven_bins": ("Items in the first seven popularity bins", ".0f", "20 (small set)"),
    "last_bin": ("Items in the last bin", ".0f", "almost 400 (small set)"),
    "tiny_components": ("Social components of at most 5 users", ",.0f", "many (small set)"),
    "items_per_user": ("Items a user", ".1f", "not given"),
    "friends_per_user": ("Friends a user", ".1f", "not given"),
    "likeness": ("Friends' mean cosine over chance", ".2f", "not given"),
}
_NOTE = "The paper's bins imply a steeper head than its shares of links do; the generator is calibrated to the shares."


def items(results: Results) -> list[Item]:
    frame = pd.DataFrame(
        [(words, said) for words, _, said in _ROWS.values()], columns=["Statistic", "The paper's data"]
    )
    for dataset, rows in results["statistics"].groupby("dataset", sort=False):
        values = rows.set_index("statistic")["value"]
        frame[dataset] = [format(values[name], spec) for name, (_, spec, _) in _ROWS.items()]
    title = "The synthetic gaming data beside the paper's account of its own"
    caption = "The paper says that the chance of d friends falls faster than exponentially: a curve that bends down."
    return [
        Table("calibration", title, frame, _NOTE, headline=True),
        Chart("distributions", title, partial(_draw, results["shares"]), caption, (7.0, 3.2)),
    ]


def _draw(shares: pd.DataFrame, figure: "Figure") -> None:
    owned, friends = figure.subplots(1, 2)
    for (dataset, rows), style in zip(
        shares.groupby("dataset", sort=False), ((ORANGE, "-"), (BLUE, "--")), strict=False
    ):
        for axes, name in ((owned, "items"), (friends, "friends")):
            axes.plot("x", "share", data=rows[rows["curve"] == name], color=style[0], linestyle=style[1], label=dataset)
    owned.plot([4, 33], [0.5, 0.1], "^", color=BLACK, label="The paper's lower bounds (top 1% and 7.5%)")
    owned.set(xlabel="Item, by popularity", ylabel="Share of users who own it")
    friends.set(xlabel="Number of friends", ylabel="Share of users")
    for axis in (owned.xaxis, owned.yaxis, friends.yaxis):
        log_axis(axis)
    legend(figure, 2)
