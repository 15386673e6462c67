import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from conftest import TINY

import bench
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.studies.context import Context
from bench.studies.engine import engine_at
from bench.studies.ranking import Ranking
from bench.testing import awkward_graph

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


def test_a_killed_sweep_resumes(cli, tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import dataclasses, os, numpy\n"
        "@dataclasses.dataclass(frozen=True)\n"
        "class Fatal:\n"
        "    level: int = 0\n"
        "    def fit(self, graph):\n"
        "        if self.level and os.environ.get('DIE'): os.kill(os.getpid(), 9)\n"
        "        return self\n"
        "    def score(self, users): return numpy.zeros((len(users), 435))\n"
    )
    arguments = *QUICK, "methods.fatal._target_=fatal.py:Fatal", "methods.fatal.level=0,1"
    cli(*arguments, status=-9, env={"DIE": "1"})
    done = cli(*arguments)
    assert "job 0 6 of 6 results" in done.stderr
    assert "job 1 4 of 6 results" in done.stderr


def test_an_empty_sweep_is_an_error(cli):
    assert "no jobs" in cli("-m", "tracking=false", "dataset=glob(zz*)", status=1).stderr


def test_submitit_gives_the_results_of_a_plain_run(cli, tmp_path):
    cli(*QUICK, "seed=0,1", "hydra/launcher=submitit_local", "cache=false")
    cli(*TINY, "seed=1", "output_dir=plain", "tracking=false", "report=false", "cache=false")
    assert (tmp_path / "out/1/metrics.csv").read_text() == (tmp_path / "plain/metrics.csv").read_text()


@dataclass(frozen=True)
class KillsItsWorker:
    """Popularity, except that the first worker to fit it dies."""

    fuse: str

    def fit(self, graph):
        try:
            Path(self.fuse).unlink()
        except FileNotFoundError:
            return Popularity().fit(graph)
        os.kill(os.getpid(), signal.SIGKILL)


def test_a_dask_cluster_gives_local_results_even_if_a_worker_is_killed(tmp_path):
    from distributed import LocalCluster

    methods = [bench.Tuned(method) for method in (Absorbing(), Cosine(), KillsItsWorker(str(tmp_path / "fuse")))]
    study = Ranking(dataset=awkward_graph(0, 200, 70), methods=methods, repeats=3)
    local = study.run(Context())
    (tmp_path / "fuse").touch()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        engine_at(cluster.scheduler_address) as engine,
    ):
        assert engine.shards == 2
        spread = study.run(Context(engine=engine))
    assert not (tmp_path / "fuse").exists()
    for name in ("ranks", "metrics", "parameters"):
        pd.testing.assert_frame_equal(spread[name], local[name])


def test_a_missing_scheduler_is_a_clear_error(closed_port, monkeypatch):
    monkeypatch.setattr("bench.studies.engine._CONNECT_SECONDS", 0.2)
    with pytest.raises(bench.BenchError, match="no Dask scheduler"), engine_at(f"tcp://127.0.0.1:{closed_port}"):
        pass
