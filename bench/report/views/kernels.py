"""Kunegis et al.'s plots against k, each kernel's best k, and the paired differences behind their observations."""

from functools import partial

import pandas as pd

from bench.report import kernel_charts as charts
from bench.report.items import Chart, Item, Table, cells, metric_name
from bench.results import Results

_NOTE = "Intervals are 95%, from a bootstrap over users; paired differences are much tighter. Grey lines are baselines."
_SCOPES = {
    "ndcg_at_10": " nDCG@10 ranks each user's held-out items.",
    "ndcg_all_at_10": " All-item nDCG@10 ranks everything that the user is not known to have rated.",
}


def items(results: Results) -> list[Item]:
    data, metrics = results.facts["data"]["label"], results["metrics"].merge(results["methods"].fillna(""))
    names = metrics["metric"].unique()
    rows_of_panels = -(-metrics["family"][metrics["k"].notna()].nunique() // 3)
    found: list[Item] = [best_k_table(results)]
    leading = metrics[metrics["metric"].isin(names[:2])]
    if leading["k"][~leading["variant"].isin(charts.TWINS)].notna().any():
        title = f"The signed kernels against k: {data}"
        found.append(Chart("against_k", title, partial(charts.signed_kernels, leading), _NOTE, (7.0, 3.8)))
    for name in names:
        draw = partial(charts.twins, metrics[metrics["metric"] == name])
        title, size = f"{metric_name(name)} against k: {data}", (7.0, 1.6 + 1.9 * rows_of_panels)
        found.append(
            Chart(
                f"{name}_against_k", title, draw, f"Each panel has its own scale. {_NOTE}{_SCOPES.get(name, '')}", size
            )
        )
    return [*found, *_paired_tables(results)]


def best_k_table(results: Results) -> Table:
    facts, best = results.facts, results["best_k"]
    columns = {"Method": best["method"].unique().tolist()}
    for metric, rows in best.groupby("metric", sort=False):
        name = metric_name(metric)
        columns[f"k ({name})"] = [_span(*row) for row in rows[["k", "k_low", "k_high"]].to_numpy()]
        columns[name] = cells(rows)
    stopped = facts["skipped"] | facts["failed"]
    skipped = pd.DataFrame({"Method": list(stopped)})
    frame = pd.concat([pd.DataFrame(columns), skipped], ignore_index=True).fillna("not run")
    split, reasons = facts["split"], {why: label for label, why in stopped.items()}
    notes = [
        f"{split['repeats']} × {split['test']:,} test links; brackets are 95% bootstrap intervals over users.",
        "Each repeat chooses k on its validation links, for each metric."
        + " The median and range of k are given." * (split["repeats"] > 1),
        *(f"A kernel that was not run {why}." for why in reasons),
    ]
    title = f"Each kernel at its best k: {facts['data']['label']}"
    return Table("best_k_scores", title, frame, " ".join(notes), headline=True)


def _span(k: float, low: float, high: float) -> str:
    if pd.isna(k):
        return "–"
    return f"{k:.0f}" if low == high else f"{k:.0f} ({low:.0f}–{high:.0f})"


def _paired_tables(results: Results) -> list[Table]:
    rows = results["differences"].fillna({"other": ""})
    contrast, other, methods = rows["contrast"], rows["other"], results["methods"].set_index("method")
    pooled = {f"Laplacians-{signs}": signs for signs in ("signed", *charts.TWINS)}
    variants = methods["variant"].to_dict() | pooled
    rows["is_pooled"] = rows["method"].isin(pooled)
    twins = (contrast == "best_k") & other.map(variants).isin(charts.TWINS)
    baselines = (contrast == "best_k") & other.isin(["Bias", "Pearson", "Always-friend"])
    wanted = {
        "twins": ("Signed kernels less their twins, each at its best k", twins),
        "baselines": ("Kernels at their best k less baselines", baselines & (rows["method"].map(variants) != "blind")),
        "overfitting": ("Overfitting: the largest k less the best k", (contrast == "overfitting") & (other == "")),
        "roughness": ("Roughness: the mean change from one k to the next", (contrast == "roughness") & (other == "")),
    }
    data = results.facts["data"]["label"]
    note = "Paired 95% intervals, with no correction for the number of comparisons. Laplacians is the mean of its kind."
    return [Table(name, f"{title}: {data}", _wide(rows[at]), note) for name, (title, at) in wanted.items() if at.any()]


def _wide(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("is_pooled", kind="stable")
    pairs = rows[["method", "other"]].drop_duplicates().set_axis(["Method", "Less"], axis=1).reset_index(drop=True)
    columns = {metric_name(name): cells(part, 4, signed=True) for name, part in rows.groupby("metric", sort=False)}
    return pairs.loc[:, (pairs != "").any()].assign(**columns)
