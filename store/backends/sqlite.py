"""SQLite: one file, for one process."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event

from store.backends.base import Backend, driver
from temporal_workflows import limits
from temporal_workflows.errors import Unavailable

_OLDEST = (3, 35)  # The first with RETURNING.
_PRAGMAS = (
    "busy_timeout=30000",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "journal_size_limit=67108864",
)


class Sqlite(Backend):
    is_shared = False

    def __init__(self, url: URL, connections: int) -> None:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise Unavailable(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Signalbox needs {_OLDEST[0]}.{_OLDEST[1]} or "
                "later; use another Python, or PostgreSQL."
            )
        try:
            # SQLite gives its journal files the mode of the database's own. One that exists is never opened here,
            # because closing it would drop every lock that this process has on it.
            with suppress(FileExistsError):
                os.close(os.open(os.path.realpath(str(url.database)), os.O_CREAT | os.O_EXCL, 0o600))
        except OSError as error:
            raise Unavailable(f"Cannot open the database {url.database} ({error.strerror}).") from error
        self.engine = create_engine(url, pool_size=connections, hide_parameters=True)
        event.listen(self.engine, "connect", _tune)

    def is_outage(self, error: BaseException | None) -> bool:
        """Python counts a statement that can never work, such as one with too many parameters, as operational."""
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        return isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR

    @contextmanager
    def maintaining(self) -> Iterator[Connection]:
        with super().maintaining() as connection:
            # alembic alters a table by copying and dropping it, and the drop would cascade to the rows that it owns.
            driver(connection).execute("PRAGMA foreign_keys=OFF")
            yield connection

    def expect_bulk(self, connection: Connection) -> None:
        """The write-ahead log would take each page twice, and as much room again. The next connection restores it."""
        if not driver(connection).execute("SELECT 1 FROM sqlite_master").fetchone():
            driver(connection).execute("PRAGMA journal_mode=DELETE")

    def begin(self, connection: Connection, *, write: bool) -> None:
        connection.begin()
        driver(connection).execute("BEGIN IMMEDIATE" if write else "BEGIN")

    def publish(self, connection: Connection, topics: Collection[str]) -> None:
        """There is no other process."""

    async def listen(self, heard: Callable[[list[str]], None]) -> None:
        """There is no other process."""

    def is_alone(self, connection: Connection) -> bool:
        return True

    def room_for_logs(self, connection: Connection) -> float:
        """Unlike a task's files, a log stays when its task has ended, so logs leave a part of the disk free."""
        disk = shutil.disk_usage(str(self.engine.url.database))
        unused = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        reusable: int = driver(connection).execute(unused).fetchone()[0]
        return reusable + max(disk.free - min(disk.total / 5, limits.FREE_OF_LOGS_BYTES), 0)

    def last_ids(self, connection: Connection) -> dict[str, int]:
        return {
            name: last for name, last in connection.exec_driver_sql("SELECT name, seq FROM sqlite_sequence") if last
        }

    def continue_ids(self, connection: Connection, last_ids: Mapping[str, int]) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence")
        for entry in last_ids.items():
            connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", entry)

    def erase_deleted(self, connection: Connection) -> None:
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise Unavailable("Another program is reading the database; close it, and try again.")


def _tune(connection: Any, _record: Any) -> None:
    connection.isolation_level = None
    # Its own knows only ASCII, and would let in two usernames that PostgreSQL takes for one.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
