"""The tables and figures of one comparison. All follow its protocol's objective."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from bench.report import ranking_charts as charts
from bench.report.fitting import edge_note, fitting_items
from bench.report.items import Chart, Item, Table, cells, contrasts, headline_metrics, metric_name
from bench.report.published import Published, published
from bench.report.style import looks
from bench.report.tradeoff import tradeoff_charts
from bench.results import Results

_MOST_CURVES = 11
_TABLES = {
    "top_n": ("Recall, nDCG and precision", ("recall", "ndcg", "precision")),
    "first_hits": ("Hit rate, MAP and MRR", ("hit", "map", "mrr")),
    "by_link": ("Recall over links, and R-scores", ("link_recall", "r_population", "r_user")),
    "diversity": ("Coverage, Gini and novelty of the lists", ("coverage", "gini", "novelty")),
}
_SPLITS = {
    "random": "drawn at random",
    "per_user": "drawn from each user's",
    "leave_one_out": "one from each user",
    "cold_users": "all those of some users",
    "time": "the latest",
    "given": "as given",
    "published": "as published",
}


def items(results: Results) -> list[Item]:
    data, metrics, objective = (
        results.facts["data"]["label"],
        results["metrics"],
        results.facts["protocol"]["objective"],
    )
    paper = published(results.facts.get("experiment", ""))
    paper = paper if paper and (paper.dataset, "r_population") == (results.facts["data"]["name"], objective) else None
    methods, styles = metrics["method"].unique(), looks(results["methods"])
    # More curves than this cannot be told apart, so further methods go into further charts.
    sets = [methods[start : start + _MOST_CURVES] for start in range(0, len(methods), _MOST_CURVES)]

    def drawn(draw: Callable[..., None], table: str, title: str, note: str) -> list[Chart]:
        rows = results[table]
        return [
            Chart(
                draw.__name__ + f"_{n}" * (n > 1),
                f"{title}: {data}",
                partial(draw, rows[rows["method"].isin(shown)], styles),
                note,
                (7.0, 3.9),
            )
            for n, shown in enumerate(sets, 1)
        ]

    figure, even = f"Figure {paper.figure}. " if paper else "", "hold about equal numbers of test links, with 95%"
    by_user = f"{metric_name(objective)} by the user's number of training items and of friends"
    return [
        scores_table(results, paper),
        *drawn(
            charts.recall_by_popularity,
            "recall_bins",
            f"{figure}Recall against item popularity",
            f"Bins {even} Wilson intervals.",
        ),
        *_other_metrics(results),
        *_against_leader(results),
        *drawn(charts.by_user, "user_groups", by_user, f"Groups {even} bootstrap intervals."),
        *fitting_items(results),
        *tradeoff_charts(results),
    ]


def scores_table(results: Results, paper: Published | None) -> Table:
    facts, metrics, protocol = results.facts, results["metrics"], results.facts["protocol"]
    frame, split = _wide(metrics, _headline(results)), facts["split"]
    stopped = pd.DataFrame((facts["skipped"] | facts["failed"]).items(), columns=["Method", "why"])
    outcomes = ["failed" if label in facts["failed"] else "not run" for label in stopped["Method"]]
    frame = pd.concat(
        [frame, stopped[["Method"]].assign(**dict.fromkeys(frame.columns[1:], outcomes))], ignore_index=True
    )
    refit = ", and refitted with the validation links" * protocol["refit"]
    notes = [
        f"{split['repeats']} × {split['test']:,} test links, {_SPLITS[protocol['split']]}.",
        f"Tuned for {metric_name(protocol['objective'])}{refit}.",
        "Brackets are 95% bootstrap intervals over users.",
        *(f"{', '.join(labels)}: {why.rstrip('.')}." for why, labels in stopped.groupby("why", sort=False)["Method"]),
        edge_note(results),
    ]
    if metrics["value"].isna().any():
        notes.append("R-scores are undefined, as every user owns every test item; hold out more, or use more data.")
    if paper:
        heading = "Published" if paper.same_data else "Published (other data)"
        printed = {method: "{:.3f} / {:.3f}".format(*pair) for method, pair in paper.scores.items()}
        frame[f"{heading} Rₚ / E[Rᵤ]"] = frame["Method"].map(lambda method: printed.get(method, "–"))
        notes.append(_agreement(metrics, paper))
    kind = "Accuracy" if "_at_" in protocol["objective"] else "R-scores"
    title = f"{f'Table {paper.table}. ' if paper else ''}{kind}: {facts['data']['label']}"
    return Table("scores", title, frame, " ".join(filter(None, notes)), headline=True)


def _headline(results: Results) -> list[str]:
    return headline_metrics(list(results["metrics"]["metric"].unique()), results.facts["protocol"]["objective"])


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
    columns = {metric_name(name): cells(metrics[metrics["metric"] == name]) for name in names}
    return pd.DataFrame({"Method": metrics["method"].unique(), **columns})


def _other_metrics(results: Results) -> list[Table]:
    metrics, tables = results["metrics"], []
    for name, (title, kinds) in _TABLES.items():
        if shown := [each for each in metrics["metric"].unique() if each.partition("_at_")[0] in kinds]:
            title = f"{title}: {results.facts['data']['label']}"
            tables.append(Table(name, title, _wide(metrics, shown), "Brackets are 95% intervals."))
    return tables


def _against_leader(results: Results) -> list[Table]:
    scores = results["metrics"][results["metrics"]["metric"] == results.facts["protocol"]["objective"]]
    if len(scores) < 2:
        return []
    leader = scores["method"].iloc[scores["value"].fillna(0).argmax()]
    pairs = contrasts(results["differences"])
    pairs = pairs[pairs["method"] == leader].set_index(["metric", "other"]).sort_index()
    others = scores.sort_values("value", ascending=False, kind="stable")["method"].loc[lambda names: names != leader]
    shown = [name for name in _headline(results) if name in pairs.index]
    columns = {metric_name(name): cells(pairs.loc[name].loc[others], 4, signed=True) for name in shown}
    title = f"Paired differences, {leader} less each other method: {results.facts['data']['label']}"
    note = "95% bootstrap intervals, with no correction for the number of comparisons."
    return [Table("paired", title, pd.DataFrame({"Other method": others.tolist(), **columns}), note)]
