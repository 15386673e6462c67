"""Look after a database that MLflow is given directly, with no server in between."""

import re
from pathlib import Path
from urllib.parse import unquote

import filelock
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from mlflow.store import db_migrations
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from bench.errors import BenchError


def prepare(uri: str, shown: str) -> None:
    """Make a new SQLite store, and refuse any that MLflow would migrate. It is safe to exit at any point of this."""
    if re.split("[+:]", uri)[0] not in DATABASE_ENGINES:
        return
    engine = _engine(uri)
    if engine.name == "sqlite":
        with filelock.FileLock(f"{engine.url.database}.lock"), engine.connect() as database:
            if not sqlalchemy.inspect(database).get_table_names():
                _create(database, artifact_root(uri))
    with engine.connect() as database:
        if sqlalchemy.inspect(database).has_table("experiments"):
            _refuse_other_versions(database, shown)


def artifact_root(uri: str) -> Path:
    """Where a SQLite store keeps its files."""
    return (Path(str(sqlalchemy.make_url(uri).database)).parent / "mlruns").resolve()


def follow_move(uri: str, experiment: str, location: str) -> None:
    """MLflow records absolute paths and has no call to change them, so a moved store would use its old folder."""
    name = re.fullmatch(r"file:.*/mlruns/([^/]+)", location)
    if not name or (folder := artifact_root(uri) / unquote(name[1])).as_uri() == location:
        return
    move_run = sqlalchemy.text("UPDATE runs SET artifact_uri = :uri WHERE run_uuid = :id")
    move_experiment = sqlalchemy.text("UPDATE experiments SET artifact_location = :uri WHERE experiment_id = :id")
    with _engine(uri).begin() as database:
        for files in folder.glob("*/artifacts"):  # a run whose files stayed behind still finds them there
            database.execute(move_run, {"uri": files.as_uri(), "id": files.parent.name})
        database.execute(move_experiment, {"uri": folder.as_uri(), "id": experiment})


def _engine(uri: str) -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool)


def _create(database: sqlalchemy.Connection, artifacts: Path) -> None:
    """Built in memory and copied in one transaction, since a store whose making is cut short never opens."""
    blank = SqlAlchemyStore("sqlite:///:memory:", artifacts.as_uri()).engine
    with blank.connect() as source:
        source.connection.backup(database.connection.driver_connection)
    blank.dispose()


def _refuse_other_versions(database: sqlalchemy.Connection, shown: str) -> None:
    migrations = ScriptDirectory(db_migrations.__path__[0])
    found = MigrationContext.configure(database).get_current_revision()
    if found == migrations.get_current_head():
        return
    if found in (None, *(step.revision for step in migrations.walk_revisions())):
        raise BenchError(f"an older MLflow wrote it; back it up, then run `mlflow db upgrade {shown}`")
    raise BenchError("a newer MLflow wrote it; run `pip install --upgrade mlflow`")
