import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT, TINY

import bench
from bench.methods.absorbing import Absorbing
from bench.methods.cosine import Cosine
from bench.methods.popularity import Popularity
from bench.studies.context import Context
from bench.studies.engine import engine_at
from bench.studies.ranking import Ranking
from bench.testing import awkward_graph

MINE = """
import dataclasses, numpy
@dataclasses.dataclass(frozen=True)
class Mine:
    def fit(self, graph):
        from helper import SIGN
        self.__dict__["scores"] = SIGN * {} * graph.owners
        return self
    def score(self, users):
        return numpy.tile(self.scores, (len(users), 1))
"""


def cluster(workers, *folders):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    started = LocalCluster(n_workers=workers, threads_per_worker=1, **options)
    with started.get_client() as client:
        client.run(lambda: __import__("sys").path.extend(map(str, folders)))
    return started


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
    methods = [bench.Tuned(method) for method in (Absorbing(), Cosine(), KillsItsWorker(str(tmp_path / "fuse")))]
    study = Ranking(dataset=awkward_graph(0, 200, 70), methods=methods, repeats=3)
    local = study.run(Context())
    (tmp_path / "fuse").touch()
    with cluster(2) as workers, engine_at(workers.scheduler_address) as engine:
        spread = study.run(Context(engine=engine))
    assert not (tmp_path / "fuse").exists()
    for name in ("ranks", "metrics", "parameters"):
        pd.testing.assert_frame_equal(spread[name], local[name])


def test_workers_run_todays_copy_of_a_method_or_say_why_not(cli, tmp_path):
    (shared := tmp_path / "shared").mkdir()
    with cluster(1, shared) as workers:

        def run(file, status=0):
            settings = "methods=[popularity]", "repeats=1", "tracking=false", "report=false"
            own = f"methods.mine._target_={file}:Mine", f"scheduler={workers.scheduler_address}"
            done = cli(*TINY[:3], *settings, *own, status=status, env={"PYTHONDONTWRITEBYTECODE": "1"})
            scores = (
                bench.read_run(max(tmp_path.glob("outputs/compare/*")))["metrics"].groupby("method")["value"].first()
            )
            return done.stderr if status else scores["Mine"] == scores["Popularity"]

        like_popularity = []
        for own, imported in (("1", "1"), ("-1", None), (None, "-1.0")):
            for file, text in {
                "mine.py": own and MINE.format(own),
                "helper.py": imported and f"SIGN = {imported}",
            }.items():
                if text:
                    (shared / file).write_text(text)
            like_popularity.append(run("shared/mine.py"))
        assert like_popularity == [True, False, True]

        for name, message in (("elsewhere.py", "cannot be imported on a Dask worker"), ("mine.py", "has other code")):
            (tmp_path / name).write_text(MINE.format("2"))
            printed = run(name, status=1)
            assert (f"Mine {message}" in printed, "Traceback" in printed) == (True, False)


def test_a_worker_whose_suite_has_changed_since_it_started_is_refused(monkeypatch):
    from bench.studies import code

    monkeypatch.setattr("psutil.Process.create_time", lambda self: (ROOT / "bench/scoring.py").stat().st_ctime - 1)
    assert not code.forget_edited_modules()


def test_a_missing_scheduler_is_a_clear_error(closed_port, monkeypatch):
    monkeypatch.setattr("bench.studies.engine._CONNECT_SECONDS", 0.2)
    with pytest.raises(bench.BenchError, match="no Dask scheduler"), engine_at(f"tcp://127.0.0.1:{closed_port}"):
        pass
