"""All that differs between databases: how to connect, and how a write gets to be the only one."""

import os
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from temporal_workflows.errors import Invalid, Unavailable

_SQLITE_PRAGMAS = (
    "busy_timeout=30000",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "journal_size_limit=67108864",
)


def connect(url: str | URL, connections: int) -> Engine:
    try:
        parsed = make_url(url)
    except ArgumentError as error:
        raise Invalid("The database URL is not of the form sqlite:////path/to/file.") from error
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise Invalid("The database URL must name an SQLite file: sqlite:////path/to/file.")
    # SQLite gives its journal files the mode of the database's own.
    os.close(os.open(Path(str(parsed.database)), os.O_CREAT | os.O_RDONLY, 0o600))
    engine = create_engine(parsed, pool_size=connections, hide_parameters=True)
    event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: Any, _record: Any) -> None:
    connection.isolation_level = None
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def erase_deleted(connection: Connection) -> None:
    """Rewrite the file and empty its log, since both keep the bytes of deleted and replaced rows."""
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise Unavailable("Another program is reading the database; close it, and try again.")


def begin(connection: Connection, *, write: bool) -> None:
    """A read sees one moment. Writes run one at a time, so a store function needs no locks of its own."""
    connection.begin()
    driver: Any = connection.connection.driver_connection
    driver.execute("BEGIN IMMEDIATE" if write else "BEGIN")
