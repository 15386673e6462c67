"""Record finished runs in MLflow: a parent for the experiment, and a child for each method."""

import contextlib
import logging
import os
import re
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd

from bench.errors import BenchError
from bench.report.fitting import total_seconds
from bench.report.folder import RAW_ID_TABLES, RunFolder
from bench.results import Results

Point = tuple[str, float, int]  # a metric's name, value and step

_DEFAULT_STORE = "sqlite:///mlflow.db"  # relative, since `?` or `%` in a path derails a SQLite URI
_QUIET_AND_QUICK = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
}
_NOT_GENERATIVE = {"mlflow.experimentKind": "custom_model_development"}  # opens the UI on runs, not traces
_PARENT = "mlflow.parentRunId"
_PATIENCE_SECONDS = 60


class Tracker:
    """Prepares the store in the background while the study runs, which hides the seconds that MLflow takes to start."""

    def __init__(self, experiment: str) -> None:
        for name, value in _QUIET_AND_QUICK.items():
            os.environ.setdefault(name, value)
        # Requests silences this as it is imported, but a filter that one thread adds can be undone by another.
        warnings.filterwarnings("ignore", "SOCKS support")
        self._name, self._uri = experiment, os.environ.get("MLFLOW_TRACKING_URI") or _DEFAULT_STORE
        self._local = self._uri.startswith("sqlite")
        self._prepared: Future[None] = Future()
        threading.Thread(target=self._prepare, daemon=True).start()

    @property
    def where(self) -> str:
        return re.sub(r"//[^/]*@", "//", self._uri)  # without any user name and password

    def log(self, results: Results, folder: Path, jobs: Sequence[tuple[Results, Path]] = ()) -> None:
        """Log a run, with a sweep's jobs below it. Any failure becomes a one-line `BenchError`."""
        with self._explaining("did not take this run"):
            self._prepared.result(_PATIENCE_SECONDS)
            from mlflow import MlflowClient

            client = MlflowClient(self._uri)
            with _Runs(client, self._experiment(client)) as runs:
                top = runs.add(results, {})
                uploads = {top: _shareable(results, folder)}
                uploads |= {runs.add(job, {_PARENT: top}): _shareable(job, path) for job, path in jobs}
        with self._explaining("took this run's metrics but not all its files"):
            for run, files in uploads.items():
                for file in files:
                    client.log_artifact(run, str(file))

    def _prepare(self) -> None:
        try:
            from bench.report.mlflow_store import prepare

            logging.getLogger("alembic").setLevel(logging.ERROR)
            prepare(self._uri, self.where)
            self._prepared.set_result(None)
        except Exception as error:
            self._prepared.set_exception(error)

    def _experiment(self, client: Any) -> str:
        from mlflow.entities import ViewType

        from bench.report.mlflow_store import artifact_root, follow_move

        if not self._local:
            return _active_experiment(client, self._name, None)
        for each in client.search_experiments(ViewType.ALL):
            if _NOT_GENERATIVE.items() <= each.tags.items():  # others' experiments keep the place they were given
                follow_move(self._uri, each.experiment_id, each.artifact_location)
        return _active_experiment(client, self._name, (artifact_root(self._uri) / self._name).as_uri())

    @contextlib.contextmanager
    def _explaining(self, outcome: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            detail = f": {error}" if self._local else ""  # a server's error may quote its password
            cause = error if isinstance(error, BenchError) else f"{type(error).__name__}{detail}".splitlines()[0]
            raise BenchError(f"MLflow at {self.where} {outcome} ({cause}). The results are safe") from error


class _Runs:
    """The MLflow runs of one command. They are finished together, or else deleted."""

    def __init__(self, client: Any, experiment: str) -> None:
        self._client, self._experiment, self._ends = client, experiment, dict[str, int]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for run, end in reversed(self._ends.items()):
            if failure:
                self._client.delete_run(run)
            else:
                self._client.set_terminated(run, end_time=end)

    def add(self, results: Results, above: dict[str, str]) -> str:
        facts, data = results.facts, results.facts.get("data", {})
        tags = {"mlflow.source.git.commit": facts["commit"], "mlflow.source.name": facts["command"]}
        tags |= {"dataset": data.get("label"), **dict(_flattened(data.get("checksums", {}), "sha256."))}
        failed = dict(_flattened(facts.get("failed", {}), "failed."))
        name = ": ".join(filter(None, [facts["experiment"], facts.get("swept") or data.get("label")]))
        started = int(1000 * datetime.fromisoformat(facts["started"]).timestamp())
        span = started, started + int(1000 * facts.get("seconds", 0))
        run = self._record(name, tags | failed | above, dict(_flattened(facts["settings"])), [], span)
        if results.kind != "sweep" and "metrics" in results.tables:
            chosen = results.tables.get("parameters", pd.DataFrame(columns=["method", "name", "value"]))
            seconds = total_seconds(results) * facts["split"]["repeats"] if "costs" in results.tables else pd.Series()
            for method, rows in results["metrics"].groupby("method", sort=False):
                by_name = chosen[chosen["method"] == method].groupby("name")["value"]
                settings = {key: _each(each) for key, each in by_name} | _conditions(facts)
                span = started, started + int(1000 * seconds.get(method, 0))
                points = [*_scores(rows), *_curve(results, str(method))]
                self._record(str(method), tags | {_PARENT: run}, settings, points, span)
        return run

    def _record(
        self, name: str, tags: dict[str, str], settings: dict[Any, Any], points: list[Point], span: tuple[int, int]
    ) -> str:
        from mlflow.entities import Metric, Param

        metrics = [
            Metric(_legal(key), float(value), span[1], int(step)) for key, value, step in points if pd.notna(value)
        ]
        tags = {_legal(key): value[:5000] for key, value in tags.items() if value}
        run = self._client.create_run(self._experiment, span[0], tags, name).info.run_id
        self._ends[run] = span[1]
        self._client.set_terminated(run, "FAILED")  # what stands if the server or this process dies, and not RUNNING
        self._client.log_batch(run, metrics, [Param(_legal(key), str(value)[:6000]) for key, value in settings.items()])
        return run


def _conditions(facts: dict[str, Any]) -> dict[str, Any]:
    """As parameters, so that the UI's comparison of runs shows at once where two are unlike."""
    split = {"fingerprint": "-".join(facts["fingerprints"])} if "fingerprints" in facts else {}
    data = {"dataset": facts["data"]["label"]} if "data" in facts else {}
    return data | dict(_flattened({"protocol": facts.get("protocol", {}), "split": split}))


def _scores(rows: pd.DataFrame) -> Iterator[Point]:
    for row in rows.to_dict("records"):
        for column, suffix in ("value", ""), ("ci_low", "_ci_low"), ("ci_high", "_ci_high"):
            yield row["metric"] + suffix, row[column], 0 if pd.isna(row["k"]) else row["k"]


def _curve(results: Results, method: str) -> Iterator[Point]:
    curves = results.tables.get("learning_curves", pd.DataFrame(columns=["method"]))
    for row in curves[curves["method"] == method].drop(columns="method").to_dict("records"):
        repeat, epoch = row.pop("repeat"), row.pop("epoch")
        yield from ((f"epoch_{name}" + f"_repeat_{repeat}" * bool(repeat), value, epoch) for name, value in row.items())


def _active_experiment(client: Any, name: str, artifacts: str | None) -> str:
    """A deleted experiment keeps its name, and restoring it would restore its runs, so the next gets a number."""
    from mlflow import MlflowException

    numbered, number = name, 1
    while (found := client.get_experiment_by_name(numbered)) and found.lifecycle_stage == "deleted":
        numbered = f"{name} ({(number := number + 1)})"
    try:
        return found.experiment_id if found else client.create_experiment(numbered, artifacts, _NOT_GENERATIVE)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
        return client.get_experiment_by_name(numbered).experiment_id  # another run has just made it


def _shareable(results: Results, folder: Path) -> list[Path]:
    """A server is shared, so files that quote the user's data stay here. Nearly all of an export or of lists does."""
    files = [file for file in RunFolder(folder).files() if file.stem not in RAW_ID_TABLES]
    quoting = results.kind in ("export", "recommend")
    return [file for file in files if not quoting or file.name in ("run.json", "parameters.csv")]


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
