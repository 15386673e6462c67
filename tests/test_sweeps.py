import sys

import pandas as pd
import pytest
from conftest import TINY

import bench
from bench.cli.main import main

QUICK = "-m", *TINY, "output_dir=out", "tracking=false", "report=false"


def test_a_sweep_ends_in_one_table_and_plot_grouped_in_mlflow(cli, tmp_path):
    from mlflow import MlflowClient

    done = cli("-m", *TINY, "output_dir=out", "methods.absorbing.hops=1,2", "hydra/launcher=joblib")
    metrics = bench.read_run(tmp_path / "out")["metrics"]
    assert set(zip(metrics["methods.absorbing.hops"], metrics["method"], strict=True)) == {
        (1, "Popularity"), (1, "Absorbing-1"), (2, "Popularity"), (2, "Absorbing-2"),
    }  # fmt: skip
    assert "Absorbing-2" in done.stdout
    assert all((tmp_path / "out" / name).exists() for name in ("sweep_plot.pdf", "report.html", "1/report.html"))
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("compare").experiment_id])
    parents = pd.Series([run.data.tags.get("mlflow.parentRunId", "top") for run in runs])
    assert sorted(parents.value_counts()) == [1, 2, 2, 2]


def test_a_failing_job_loses_no_other_and_is_not_cached(cli, tmp_path):
    for _ in range(2):
        done = cli(*QUICK, "dataset.homophily=0,9,0.1", status=1)
        assert "job 1 (dataset.homophily=9)" in done.stderr
        assert "1 of 3 jobs failed" in done.stderr
    assert done.stderr.count("4 of 4 results come from the cache") == 2
    assert set(bench.read_run(tmp_path / "out")["metrics"]["job"]) == {0, 2}


FATED = """
import dataclasses, multiprocessing, os, pathlib, signal, sys, time
import pandas as pd, psutil
from bench.studies.chain import ChainExample

@dataclasses.dataclass(frozen=True)
class Fated(ChainExample):
    fate: str = "fine"

    def run(self, context):
        fuse = pathlib.Path("fuse")
        if self.fate == "killed":
            psutil.Process().kill()
        if self.fate == "exits":
            sys.exit(0)
        if self.fate == "orphaned" or (self.fate in ("orphaned_once", "stopped") and not fuse.exists()):
            fuse.touch()
            os.kill(os.getppid(), signal.SIGINT if self.fate == "stopped" else signal.SIGKILL)
            time.sleep(60)
            pathlib.Path("outlived").touch()
        if self.fate == "fine":
            (helper := multiprocessing.Process()).start()
            helper.join()
        if self.fate == "overdue":
            os.kill(os.getppid(), signal.SIGUSR2)  # how submitit announces its time limit
            time.sleep(60)
        if self.fate == "late":
            while not fuse.exists():
                time.sleep(0.1)
            time.sleep(2)
        results = super().run(context)
        row = {"dataset": "d", "method": "A", "k": None, "metric": "pid", "value": os.getpid()}
        results.tables["metrics"] = pd.DataFrame([row | {"ci_low": None, "ci_high": None}])
        results.facts["failed"] = {"B": "ValueError: no"} if self.fate == "partial" else {}
        return results
"""


@pytest.fixture
def fated(tmp_path):
    """The arguments of a sweep whose jobs end as `fate=` says. An orphaned job kills the process that started it."""
    (tmp_path / "fated.py").write_text(FATED)
    return "-m", "experiment=chain", "study=fated.py:Fated", "output_dir=out", "tracking=false", "report=false"


def finished(tmp_path):
    return bench.read_run(tmp_path / "out")["metrics"]["job"].tolist()


@pytest.mark.parametrize("launcher", ["basic", "joblib hydra.launcher.n_jobs=2", "submitit_local"])
def test_a_job_that_is_killed_or_exits_loses_no_other(cli, tmp_path, fated, launcher):
    done = cli(*fated, "fate=killed,fine,exits,partial", *f"hydra/launcher={launcher}".split(), status=1)
    assert finished(tmp_path) == [1, 3]
    assert [line for line in done.stderr.splitlines() if line.startswith("error")] == [
        "error: job 0 (fate=killed): it was killed, as happens when memory runs out",
        "error: job 2 (fate=exits): SystemExit: 0",
        "error: job 3 (fate=partial): B failed: ValueError: no",
        "error: 3 of 4 jobs failed; a rerun does only what is missing",
    ]
    assert ("logs are in" in done.stderr) == any(tmp_path.glob("out/.launcher*")) == (launcher == "submitit_local")


def test_a_sweep_whose_every_job_lost_a_method_is_still_combined_and_shares_a_process(cli, tmp_path, fated):
    assert "2 of 2 jobs failed" in cli(*fated, "fate=partial,partial", status=1).stderr
    first, second = bench.read_run(tmp_path / "out")["metrics"]["value"]
    assert first == second


@pytest.mark.parametrize(("fate", "status"), [("orphaned_once", -9), ("stopped", 130)])
def test_a_killed_sweep_leaves_nothing_running_and_resumes(cli, tmp_path, fated, fate, status):
    cli(*fated, f"fate=fine,{fate}", status=status)  # returns once every process has closed its output
    assert not (tmp_path / "outlived").exists()
    cli(*fated, f"fate=fine,{fate}")
    assert finished(tmp_path) == [0, 1]


def test_a_killed_joblib_worker_loses_no_job(cli, tmp_path, fated):
    done = cli(*fated, "fate=orphaned_once,late,fine", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    assert ("restarting the unfinished jobs" in done.stderr, finished(tmp_path)) == (True, [0, 1, 2])


def test_jobs_that_always_kill_joblibs_workers_end_the_sweep(cli, fated):
    joblib = "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    done = cli(*fated, "fate=orphaned,orphaned,fine", *joblib, status=1)
    assert "job 2 (fate=fine): it never started" in done.stderr


def test_submitits_other_jobs_are_awaited_when_one_is_cancelled_or_overdue(tmp_path, fated, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", sys.argv)
    monkeypatch.setattr("submitit.Job._results_timeout_s", 0)
    assert (
        main([*fated, "fate=orphaned,late,overdue", "hydra/launcher=submitit_local", "hydra.launcher.timeout_min=5"])
        == 1
    )
    errors = capsys.readouterr().err
    assert "job 0 (fate=orphaned): it was killed" in errors
    assert "job 2 (fate=overdue): it reached submitit's time limit" in errors
    assert finished(tmp_path) == [1]


def test_an_empty_sweep_is_an_error(cli):
    assert "no jobs" in cli("-m", "tracking=false", "dataset=glob(zz*)", status=1).stderr


def test_submitit_gives_the_results_of_a_plain_run(cli, tmp_path):
    cli(*QUICK, "seed=0,1", "hydra/launcher=submitit_local", "cache=false")
    cli(*TINY, "seed=1", "output_dir=plain", "tracking=false", "report=false", "cache=false")
    assert (tmp_path / "out/1/metrics.csv").read_text() == (tmp_path / "plain/metrics.csv").read_text()
