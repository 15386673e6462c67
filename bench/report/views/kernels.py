"""Kunegis et al.'s plots against k, each kernel's best k, and the paired differences behind their observations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from bench.report import kernel_charts as charts
from bench.report.items import Chart, Item, Table, cells, metric_name
from bench.results import Results

_NOTE = "Bars are 95% intervals, from a bootstrap over users; paired differences are tighter. Grey lines are baselines."
_AT_FULL_RANK = " At full rank (∞) plain reduction is 0 on every held-out link: the midpoint, or friend."
_SCOPES = {
    "ndcg_at_10": " nDCG@10 ranks each user's held-out items.",
    "ndcg_all_at_10": " All-item nDCG@10 ranks everything that the user is not known to have rated, by its prediction.",
    "ndcg_sum_at_10": " Summed, all those are ranked by the weighted sum, not the mean, or by Reduction's entry.",
}


def items(results: Results) -> list[Item]:
    facts, metrics = results.facts, results["metrics"].merge(results["methods"].fillna(""))
    metrics["is_full"] = metrics["k"].fillna(0) == facts.get("full_rank")
    data, names = facts["data"]["label"], metrics["metric"].unique().tolist()

    def chart(name: str, title: str, draw: Callable[..., None], shown: list[str], height: float) -> Chart:
        note = _NOTE + "".join(_SCOPES.get(metric, "") for metric in shown) + _sample(results)
        note += _AT_FULL_RANK * bool(metrics["is_full"].any())
        return Chart(name, f"{title}: {data}", partial(draw, metrics[metrics["metric"].isin(shown)]), note, (7, height))

    found: list[Item] = [best_k_table(results), *_full_rank(results, metrics)]
    if metrics["k"][~metrics["variant"].isin(charts.TWINS)].notna().any():
        found.append(chart("against_k", "The signed kernels against k", charts.signed_kernels, names[:2], 3.8))
        if "ndcg_sum_at_10" in names:
            title = "All items, by weighted mean and by weighted sum"
            found.append(chart("all_items", title, charts.signed_kernels, names[2:], 3.8))
    height = 1.6 + 1.9 * -(-metrics["family"][metrics["k"].notna()].nunique() // 3)
    found += [chart(f"{n}_against_k", f"{metric_name(n)} against k", charts.twins, [n], height) for n in names]
    return [*found, *_paired_tables(results)]


def _sample(results: Results) -> str:
    if not (sample := results.facts.get("sample")):
        return ""
    return (
        f" Every method is scored on the {results.facts['split']['test']:,} test links of {sample['test']:,} users, "
        f"and tuned on the validation links of {sample['validation']:,}, drawn at random."
    )


def _full_rank(results: Results, metrics: pd.DataFrame) -> list[Item]:
    """Each kernel at full rank, beside the same at the largest k that counts as finite."""
    facts, finite = results.facts, metrics["k"][~metrics["is_full"]].dropna()
    if not metrics["is_full"].any() or not (finite <= facts["large_k"]).any():
        return []
    cut = int(finite[finite <= facts["large_k"]].max())
    rows = metrics[metrics["is_full"] | (metrics["k"].fillna(cut) == cut)]
    is_timed = "timings" in results.tables and cut == finite.max()  # only the largest k has its own timing
    if is_timed:
        rows = rows.merge(results["timings"], how="left")
    first = rows.drop_duplicates(["method", "k"])
    columns = {"Method": first["method"].tolist(), "k": [_span(k, k, k, facts) for k in first["k"]]}
    columns |= {metric_name(name): cells(part) for name, part in rows.groupby("metric", sort=False)}
    title = f"Kernels at k = {cut} and at full rank: {facts['data']['label']}"
    note = f"Brackets are 95% bootstrap intervals over users.{_sample(results)}"
    if not is_timed:
        return [Table("full_rank", title, pd.DataFrame(columns), note)]
    for name, column in ("Set-up (s)", "setup_seconds"), ("Test links (s)", "test_seconds"):
        columns[name] = ["–" if pd.isna(seconds) else f"{seconds:.3f}" for seconds in first[column]]
    costs = " Times are CPU seconds, without tuning. With no decomposition they grow with the users scored."
    chart_title, chart_note = title.replace(" and", " (hollow) and", 1), f"{_NOTE}{_sample(results)}{costs}"
    return [
        Table("full_rank", title, pd.DataFrame(columns), note + costs, headline=True),
        Chart("against_cost", chart_title, partial(charts.against_cost, rows), chart_note, (7, 3.8)),
    ]


def best_k_table(results: Results) -> Table:
    facts, best = results.facts, results["best_k"]
    columns = {"Method": best["method"].unique().tolist()}
    for metric, rows in best.groupby("metric", sort=False):
        name = metric_name(metric)
        columns[f"k ({name})"] = [
            _span(k, low, high, facts) for k, low, high in rows[["k", "k_low", "k_high"]].to_numpy()
        ]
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
    return Table("best_k_scores", title, frame, " ".join(notes) + _sample(results), headline=True)


def _span(k: float, low: float, high: float, facts: dict[str, Any]) -> str:
    if pd.isna(k):
        return "–"
    median, least, most = ("∞" if each == facts.get("full_rank") else f"{each:.0f}" for each in (k, low, high))
    return median if low == high else f"{median} ({least}–{most})"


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
        "full_rank_gain": ("Full rank less the best truncated k", contrast == "full_rank_gain"),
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
