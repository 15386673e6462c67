"""The synthetic gaming data beside the paper's account of the real data."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from bench.report.items import Chart, Item, Table
from bench.report.style import BLACK, BLUE, ORANGE, legend, log_axis
from bench.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETS = {"gaming_small": ("small", ORANGE, "-"), "gaming_large": ("large", BLUE, "--")}
_ROWS = {  # the statistic in words, its format, and what the paper says of the small set and of the large
    "users": ("Users", ",.0f", "over 60,000", "about 900,000"),
    "items": ("Items that have an owner", ".0f", "435", "over 400"),
    "least_items": ("Fewest items of a user", ".0f", "at least 1", "at least 1"),
    "least_friends": ("Fewest friends of a user", ".0f", "at least 1", "at least 1"),
    "top_1_owned": ("Top 1% of items: least share of users", ".1%", "", "over 50%"),
    "top_1_links": ("Top 1% of items: share of links", ".1%", "", "over 15%"),
    "top_7.5_owned": ("Top 7.5% of items: least share of users", ".1%", "", "over 10%"),
    "top_7.5_links": ("Top 7.5% of items: share of links", ".1%", "", "over 60%"),
    "first_seven_bins": ("Items in the first seven popularity bins", ".0f", "20", ""),
    "last_bin": ("Items in the last bin", ".0f", "almost 400", ""),
    "tiny_components": ("Social components of at most 5 users", ",.0f", "many", ""),
    "with_game": ("Extensions owned with their game", ".1%", "", ""),
    "items_per_user": ("Items a user", ".1f", "", ""),
    "friends_per_user": ("Friends a user", ".1f", "", ""),
    "likeness": ("Friends' mean cosine over chance", ".2f", "", ""),
}
_MARK = {"markersize": 5, "markeredgecolor": BLACK, "markeredgewidth": 0.5}
_NOTE = (
    "A dash: the paper does not say. It gives the shares of the top 1% and 7.5% for the service as a whole, and they "
    "are set beside the large set. The generator was fitted to those shares and to the small set's bins."
)
_CAPTION = (
    "The small set has the steeper head. The paper says that the chance of d friends falls faster than exponentially: "
    "a curve that bends down."
)


def items(results: Results) -> list[Item]:
    frame = pd.DataFrame({"Statistic": [row[0] for row in _ROWS.values()]})
    for dataset, rows in results["statistics"].groupby("dataset", sort=False):
        values, size = rows.set_index("statistic")["value"], _SETS[dataset.split()[0]][0]
        frame[f"Paper, {size}"] = [(small if size == "small" else large) or "–" for *_, small, large in _ROWS.values()]
        frame[f"Synthetic, {size}"] = [
            format(values[name], row[1]) if name in values else "–" for name, row in _ROWS.items()
        ]
    title = "The synthetic gaming data beside the paper's account of its own"
    return [
        Table("calibration", title, frame, _NOTE, headline=True),
        Chart("distributions", title, partial(_draw, results["shares"]), _CAPTION, (7.0, 3.2)),
    ]


def _draw(shares: pd.DataFrame, figure: Figure) -> None:
    owned, held, friends = figure.subplots(1, 3)
    for dataset, rows in shares.groupby("dataset", sort=False):
        _, colour, dashes = _SETS[dataset.split()[0]]
        of_items, of_friends = (rows[rows["curve"] == name].set_index("x")["share"] for name in ("items", "friends"))
        for axes, line in (owned, of_items), (held, of_items.cumsum() / of_items.sum()), (friends, of_friends):
            axes.plot(line, color=colour, linestyle=dashes, label=dataset)
    for axes, bounds in (owned, [0.5, 0.1]), (held, [0.15, 0.6]):
        axes.plot([4, 33], bounds, "^", color=BLUE, **_MARK, label="The paper's lower bounds")
    held.plot(20, 0.7, "o", color=ORANGE, **_MARK, label="The paper's small set: seven bins of ten")
    owned.set(xlabel="Item, by popularity", ylabel="Share of users who own it")
    held.set(xlabel="Number of top items", ylabel="Share of links that they hold", ylim=(0, 1.02))
    friends.set(xlabel="Number of friends", ylabel="Share of users")
    for axis in (owned.xaxis, owned.yaxis, held.xaxis, friends.yaxis):
        log_axis(axis)
    legend(figure, 2)
