"""Record finished runs in MLflow: a parent for the experiment, and a child for each method."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from bench.errors import BenchError
from bench.report.folder import RAW_ID_TABLES, RunFolder
from bench.results import Results

_STORE, _ARTIFACTS = Path("mlflow.db"), Path("mlruns")  # relative, since `?` or `%` in a path derails a SQLite URI
_QUIET_AND_QUICK = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
}
_NOT_GENERATIVE = {"mlflow.experimentKind": "custom_model_development"}  # or the UI opens on traces, not runs
_PATIENCE_SECONDS = 30


class Tracker:
    """Opens the store in the background while the study runs, which hides the seconds that MLflow takes to start."""

    def __init__(self, experiment: str) -> None:
        for name, value in _QUIET_AND_QUICK.items():
            os.environ.setdefault(name, value)
        self._remote = os.environ.get("MLFLOW_TRACKING_URI")
        self._opened: Future[tuple[Any, str]] = Future()
        threading.Thread(target=self._open, args=(experiment,), daemon=True).start()

    @property
    def where(self) -> str:
        return re.sub(r"//[^/]*@", "//", self._remote) if self._remote else f"sqlite:///{_STORE}"  # no passwords

    def log(self, results: Results, folder: Path, jobs: Sequence[tuple[Results, Path]] = ()) -> None:
        """Log a run, with a sweep's jobs below it. Any failure becomes a one-line `BenchError`."""
        try:
            parent = self._log_run(results, folder, {})
            for job in jobs:
                self._log_run(*job, parent)
        except Exception as error:
            cause = type(error).__name__ if self._remote else f"{type(error).__name__}: {error}".splitlines()[0]
            raise BenchError(f"MLflow at {self.where} did not take this run ({cause}). The results are safe") from error

    def _open(self, name: str) -> None:
        try:
            from mlflow import MlflowClient

            logging.getLogger("alembic").setLevel(logging.ERROR)
            if self._remote and not self._remote.startswith("sqlite"):
                client = MlflowClient(self._remote)
                self._opened.set_result((client, _experiment(client, name, None)))
                return
            store = Path(self._remote.removeprefix("sqlite:///")) if self._remote else _STORE
            with filelock.FileLock(f"{store}.lock", timeout=_PATIENCE_SECONDS):
                if not store.exists():  # built aside, since a store whose making is cut short never opens
                    fresh = Path(f"{store}.new")
                    for leftover in (fresh, Path(f"{fresh}-journal")):
                        leftover.unlink(missing_ok=True)
                    MlflowClient(f"sqlite:///{fresh}").get_experiment_by_name(name)
                    fresh.replace(store)
                client = MlflowClient(f"sqlite:///{store}")
                artifacts = (store.parent / _ARTIFACTS / name).resolve().as_uri()
                self._opened.set_result((client, _experiment(client, name, artifacts)))
        except Exception as error:
            self._opened.set_exception(error)

    def _log_run(self, results: Results, folder: Path, above: dict[str, str]) -> dict[str, str]:
        facts, data = results.facts, results.facts.get("data", {})
        tags = {"mlflow.source.git.commit": facts["commit"], "mlflow.source.name": facts["command"][:5000]}
        tags |= {"dataset": data.get("label"), **dict(_flattened(data.get("checksums", {}), "sha256."))}
        tags = {_legal(name): value for name, value in tags.items() if value}
        name = ": ".join(filter(None, [facts["experiment"], facts.get("swept") or data.get("label")]))
        run = self._record(name, tags | above, dict(_flattened(facts["settings"])), pd.DataFrame(), folder)
        parent = {"mlflow.parentRunId": run}
        if results.kind != "sweep" and "metrics" in results.tables:
            chosen = results.tables.get("parameters", pd.DataFrame(columns=["method", "name", "value"]))
            for method, rows in results["metrics"].groupby("method", sort=False):
                by_name = chosen[chosen["method"] == method].groupby("name")["value"]
                self._record(str(method), tags | parent, {name: _each(values) for name, values in by_name}, rows)
        return parent

    def _record(
        self, name: str, tags: dict[str, str], settings: dict[Any, Any], rows: pd.DataFrame, folder: Path | None = None
    ) -> str:
        client, experiment = self._opened.result(_PATIENCE_SECONDS)
        from mlflow.entities import Metric, Param

        run, now = client.create_run(experiment, tags=tags, run_name=name).info.run_id, int(time.time() * 1000)
        metrics = [
            Metric(_legal(row["metric"]) + suffix, float(row[column]), now, 0 if pd.isna(row["k"]) else int(row["k"]))
            for row in rows.to_dict("records")
            for column, suffix in (("value", ""), ("ci_low", "_ci_low"), ("ci_high", "_ci_high"))
            if pd.notna(row[column])
        ]
        client.log_batch(run, metrics, [Param(_legal(key), str(value)[:6000]) for key, value in settings.items()])
        for file in RunFolder(folder).files() if folder else ():
            if file.stem not in RAW_ID_TABLES:  # a server is shared, and these quote the user's data
                client.log_artifact(run, str(file))
        client.set_terminated(run)
        return run


def _experiment(client: Any, name: str, artifacts: str | None) -> str:
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "deleted":  # its name stays taken
        client.restore_experiment(found.experiment_id)
    return found.experiment_id if found else client.create_experiment(name, artifacts, _NOT_GENERATIVE)


def _each(values: pd.Series) -> str:
    """One value, or each repeat's where they differ."""
    texts = [str(value) for value in values]
    return texts[0] if len(set(texts)) == 1 else ", ".join(texts)


def _legal(name: str) -> str:
    return re.sub(r"[^\w.\- ]", "_", name)[:250]


def _flattened(node: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in node.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
