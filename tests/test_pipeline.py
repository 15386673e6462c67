"""The committed gallery, and the DVC stages that make it."""

import json
import re

import grimp
import pytest
import yaml
from conftest import ROOT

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
    said = f"{counts['holds']} hold, {counts['does not hold']} do not and {counts['inconclusive']} are inconclusive"
    assert said in " ".join((ROOT / "README.md").read_text().split())


@pytest.mark.parametrize("name", [name for name, stage in STAGES.items() if "foreach" in stage])
def test_a_stage_depends_on_all_the_code_that_its_config_names(name):
    imports = grimp.build_graph("bench", cache_dir=None)
    imports.remove_module("bench.data.given")  # imported only for split.kind=given
    for item in STAGES[name]["foreach"].values():
        named_paths = (re.sub(r"\$\{item\.(\w+)}", r"{\1}", path) for path in STAGES[name]["do"]["deps"])
        listed = [ROOT / path.format(**item) for path in named_paths]
        files = {file for path in listed for file in (path.rglob("*") if path.is_dir() else [path])}
        config = "".join(file.read_text() for file in files if file.suffix == ".yaml")
        named = set(re.findall(r"(bench\.[a-z_.\d]+)\.[A-Z]", config))
        assert named
        for module in named.union(*map(imports.find_upstream_modules, named)):
            path = ROOT / module.replace(".", "/")
            assert path.with_suffix(".py") in files or path / "__init__.py" in files, module


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), GALLERY / "README.md"]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
