"""The committed gallery, and the DVC stages that make it."""

import json
import re
import shlex

import pandas as pd
import pytest
import yaml
from conftest import ROOT

import bench
from bench.report.catalogue import CATALOGUE
from bench.report.gallery import Gallery

GALLERY = ROOT / "paper_figures"
STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


def contents(folder):
    files = (
        path for path in folder.rglob("[!.]*") if path.is_file() and "results" not in path.relative_to(folder).parts
    )
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_figures_redraw_byte_for_byte_and_match_what_is_committed(cli, tmp_path):
    cli("experiment=figures", "output_dir=first", env={"BENCH_MIRROR": "absent", "BENCH_DATA": "absent"})
    Gallery().redraw(str(tmp_path / "second"))
    first, committed = contents(tmp_path / "first"), contents(GALLERY)
    assert first == contents(tmp_path / "second")
    assert first.keys() == committed.keys()
    # Pictures may differ by a pixel on another processor.
    assert all(content == committed[name] for name, content in first.items() if not name.endswith((".png", ".pdf")))


def test_the_readme_counts_the_ledgers_verdicts():
    counts = json.loads((GALLERY / "papers.json").read_text())["claims"]
    own, stand_ins = counts["the paper's own data"], counts["real stand-ins"]
    said = (
        f"{own.pop('holds')} hold, {own.pop('does not hold')} do not and {own.pop('depends')} depends on the reading. "
    )
    said += f"On real stand-ins, {stand_ins.pop('holds')} hold and {stand_ins.pop('depends')} depend."
    assert (said in " ".join((ROOT / "README.md").read_text().split()), own, stand_ins) == (True, {}, {})


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("nips_absorbing", ["methods=[popularity,cosine_10]"]),
        ("gaming_small", ["methods=[amazon,absorbing_1]"]),
        ("compare_filmtrust", ["methods=[cosine,unbiased,ease_utility,pagerank_utility,spectral_b]"]),
        ("benchmark_lastfm", ["methods=[absorbing,ease]"]),
        ("kernels_filmtrust", ["kernels=[reduction]", "ks=[2,20]"]),
    ],
)
def test_a_sample_of_the_stored_results_replays(cli, tmp_path, real_data, name, sample):
    """This, and not a clean `dvc status`, is what shows that the gallery still comes from today's code."""
    stored = bench.read_run(GALLERY / "results" / name)
    if not stored.facts["data"]["caveat"]:
        real_data(stored.facts["data"]["name"])
    settings = [word for word in shlex.split(stored.facts["command"])[3:] if not word.startswith("publish=")]
    cli(*settings, *sample, "tracking=false", "cache=false", "output_dir=out")
    again, keys = bench.read_run(tmp_path / "out"), ["method", "k", "metric"]
    for table in {"metrics", "second_metrics"} & stored.tables.keys():
        ours = again[table].set_index(keys)[["value", "ci_low", "ci_high"]]
        pd.testing.assert_frame_equal(ours, stored[table].set_index(keys).loc[ours.index, ours.columns], rtol=1e-3)


def test_every_stored_result_has_a_stage_and_every_exhibit_its_results():
    computed = {*STAGES["papers"]["foreach"], *STAGES["further"]["foreach"]}
    assert computed | {"speed"} == {path.name for path in (GALLERY / "results").iterdir()}
    for part, exhibits in CATALOGUE.items():
        listed = {path.rpartition("/")[2] for path in STAGES[f"draw_{part}"]["deps"]}
        assert {run for exhibit in exhibits for run in exhibit.runs} | set(STAGES[part]["foreach"]) <= listed


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), GALLERY / "README.md"]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
