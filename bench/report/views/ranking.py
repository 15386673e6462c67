"""Singh et al.'s tables and figures, and what we add to them, for one comparison."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from bench.report import ranking_charts as charts
from bench.report.items import METRIC_NAMES, Chart, Item, Table, cells, contrasts
from bench.report.published import Published, published
from bench.report.tradeoff import tradeoff_charts
from bench.results import Results

_R_SCORES = ("r_population", "r_user")
_MOST_CURVES = 11


def items(results: Results) -> list[Item]:
    data, metrics = results.facts["data"]["label"], results["metrics"]
    paper = published(results.facts.get("experiment", ""))
    paper = paper if paper and paper.dataset == results.facts["data"]["name"] else None
    methods, rest = metrics["method"].unique(), [name for name in metrics["metric"].unique() if name not in _R_SCORES]
    # More curves than this cannot be told apart, so further methods go into further charts.
    sets = [methods[start : start + _MOST_CURVES] for start in range(0, len(methods), _MOST_CURVES)]

    def drawn(draw: Callable[..., None], table: str, title: str, note: str) -> list[Chart]:
        rows = results[table]
        return [
            Chart(
                draw.__name__ + f"_{n}" * (n > 1),
                f"{title}: {data}",
                partial(draw, rows[rows["method"].isin(shown)]),
                note,
                (7.0, 3.9),
            )
            for n, shown in enumerate(sets, 1)
        ]

    figure = f"Figure {paper.figure}. " if paper else ""
    even = "hold about equal numbers of test links. Bands are 95%"
    return [
        scores_table(results, paper),
        *drawn(
            charts.recall_by_popularity,
            "recall_bins",
            f"{figure}Recall against item popularity",
            f"Bins {even} Wilson intervals.",
        ),
        Table("top_n", f"Recall and nDCG: {data}", _wide(metrics, rest), "Brackets are 95% intervals."),
        *_against_leader(results),
        *drawn(
            charts.by_user,
            "user_groups",
            "Rₚ by the user's number of training items and of friends",
            f"Groups {even} bootstrap intervals.",
        ),
        *_tuning(results),
        *tradeoff_charts(results),
    ]


def scores_table(results: Results, paper: Published | None) -> Table:
    facts, metrics = results.facts, results["metrics"]
    frame, split = _wide(metrics, list(_R_SCORES)), facts["split"]
    skipped = pd.DataFrame(facts["skipped"].items(), columns=["Method", "why"])
    frame = pd.concat([frame, skipped[["Method"]]], ignore_index=True).fillna("not run")
    notes = [
        f"{split['repeats']} × {split['test']:,} test links; brackets are 95% bootstrap intervals over users.",
        *(f"{', '.join(labels)}: {why}." for why, labels in skipped.groupby("why", sort=False)["Method"]),
    ]
    if metrics["value"].isna().any():
        notes.append("R-scores are undefined, as every user owns every test item; hold out more, or use more data.")
    if paper:
        heading = "Published" if paper.same_data else "Published (other data)"
        printed = {method: "{:.3f} / {:.3f}".format(*pair) for method, pair in paper.scores.items()}
        frame[f"{heading} Rₚ / E[Rᵤ]"] = frame["Method"].map(lambda method: printed.get(method, "–"))
        notes.append(_agreement(metrics, paper))
    title = f"{f'Table {paper.table}. ' if paper else ''}R-scores: {facts['data']['label']}"
    return Table("scores", title, frame, " ".join(notes).strip(), headline=True)


def _agreement(metrics: pd.DataFrame, paper: Published) -> str:
    if not paper.same_data:
        return "The data differ: the paper's are proprietary and ours synthetic, so the columns cannot be compared."
    ours = metrics[(metrics["metric"] == "r_population") & metrics["method"].isin(list(paper.scores))]
    printed = ours["method"].map(lambda method: paper.scores[method][0]).astype(float)
    inside = int(printed.between(ours["ci_low"], ours["ci_high"]).sum())
    verdict = "These results agree with" if inside == len(ours) else "These results do not reproduce"
    return (
        f"{verdict} the published column: {inside} of {len(ours)} Rₚ values lie in our intervals." if len(ours) else ""
    )


def _wide(metrics: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    columns = {METRIC_NAMES[name]: cells(metrics[metrics["metric"] == name]) for name in names}
    return pd.DataFrame({"Method": metrics["method"].unique(), **columns})


def _against_leader(results: Results) -> list[Table]:
    scores = results["metrics"][results["metrics"]["metric"] == "r_population"]
    if len(scores) < 2:
        return []
    leader = scores["method"].iloc[scores["value"].fillna(0).argmax()]
    pairs = contrasts(results["differences"])
    pairs = pairs[pairs["method"] == leader].set_index(["metric", "other"]).sort_index()
    others = scores.sort_values("value", ascending=False, kind="stable")["method"].loc[lambda names: names != leader]
    shown = (*_R_SCORES, "recall_at_20")
    columns = {METRIC_NAMES[name]: cells(pairs.loc[name].loc[others], 4, signed=True) for name in shown}
    title = f"Paired differences, {leader} less each other method: {results.facts['data']['label']}"
    note = "95% bootstrap intervals, with no correction for the number of comparisons."
    return [Table("paired", title, pd.DataFrame({"Other method": others.tolist(), **columns}), note)]


def _tuning(results: Results) -> list[Item]:
    data, tried, chosen = results.facts["data"]["label"], results["tuning"], results["parameters"]
    rows, surfaces = [], list[Item]()
    for method, points in tried.groupby("method", sort=False):
        names = [name for name in points.columns[3:] if points[name].notna().any()]
        picked = chosen[chosen["method"] == method].pivot(index="repeat", columns="name", values="value")
        rows += [(method, name, ", ".join(map(_short, picked.get(name, [])))) for name in names]
        if set(names) == {"alpha", "beta"} and str(method).startswith("Absorbing"):
            name, title = f"surface_{len(surfaces) + 1}", f"Validation Rₚ of {method} over (α, β): {data}"
            note = "The mean over repeats. Rings mark where each repeat's alternating search stopped."
            surfaces.append(Chart(name, title, partial(charts.surface, points, picked), note, (7.0, 3.3)))
    frame = pd.DataFrame(rows, columns=["Method", "Parameter", "Value in each repeat"])
    return [Table("tuned", f"Parameters chosen on validation links: {data}", frame), *surfaces] if rows else []


def _short(value: object) -> str:
    try:
        return str(value) if isinstance(value, bool) else f"{float(str(value)):g}"
    except ValueError:
        return str(value)
