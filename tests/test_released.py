"""Run folders that a released version wrote, from synthetic data, open whole."""

import json

import pandas as pd
import pytest
from conftest import ROOT

import bench
from bench.report.items import Table, items_of
from bench.report.render import files

RELEASED = ROOT / "tests" / "released"


@pytest.mark.parametrize("name", ["compare", "sweep", "sweep/1", "kernels"])
def test_a_format_1_folder_opens_whole_and_draws(name):
    folder = RELEASED / name
    results, stored = bench.read_run(folder), json.loads((folder / "run.json").read_bytes())
    assert stored["format"] == 1
    assert all(results.facts[key] == stored[key] for key in stored.keys() - {"format", "kind", "tables"})
    for file in [*folder.glob("*.csv"), *folder.glob("*.parquet")]:
        written = (pd.read_csv if file.suffix == ".csv" else pd.read_parquet)(file).drop(
            columns="metric", errors="ignore"
        )
        pd.testing.assert_frame_equal(results[file.stem][written.columns], written, check_dtype=False)
    shown = items_of(results)
    assert all(content for item in shown for content in files(item).values())
    assert any(isinstance(item, Table) and item.headline for item in shown)


def test_format_1s_recall_is_link_recall():
    results = bench.read_run(RELEASED / "compare")
    ranks = results["ranks"].query("method == 'Popularity'")
    values = results["metrics"].query("method == 'Popularity'").set_index("metric")["value"]
    found = (20 - ranks["above"]).clip(0, ranks["tied"] + 1) / (ranks["tied"] + 1)
    assert values["link_recall_at_20"] == pytest.approx(found.mean())
    assert "recall_at_20" not in {*values.index, *results["differences"]["metric"]}
    assert results["methods"].iloc[-1].tolist() == ["EASE + utility", "EASE", "Ease", "Utility"]
