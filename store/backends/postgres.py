"""PostgreSQL, for any number of processes. An advisory lock orders their writes, and NOTIFY wakes their waiters."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import URL, Connection, create_engine, event

from store.backends.base import Backend, driver
from temporal_workflows.errors import Invalid

logger = logging.getLogger(__name__)

_WRITE_LOCK = int.from_bytes(b"signalbx")
# Each statement of a write takes a new snapshot, so it sees all that committed before it got the lock.
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_SESSION = """
    SET TIME ZONE 'UTC';
    SET lock_timeout = '45s';
    SET idle_in_transaction_session_timeout = '30s';  -- A frozen process must not hold up the others for ever.
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# The URL's own go before these.
_CONNECTION = {
    "client_encoding": "utf8",
    # After a failover the name may still lead to the old primary, and a connection to that would be kept for good.
    "target_session_attrs": "read-write",
    # Without these, a server that vanishes holds a thread for a quarter of an hour.
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_PROCESS = f"signalbox {secrets.token_hex(4)}"
_OTHERS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, 'signalbox ') AND application_name <> %s
"""
_LAST_IDS = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema AND last_value > 0"
_CHANNEL = "signalbox"
_PAYLOAD_BYTES = 7_900
_RECONNECT_SECONDS = 1
_OUTAGES = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.ReadOnlySqlTransaction,
)
_POOLED = (
    "The database URL leads to a pooler that shares sessions between clients, such as PgBouncer in transaction mode. "
    "Connect to PostgreSQL directly, or set pool_mode = session."
)
_PAST_A_LIMIT = "54"


class Postgres(Backend):
    is_shared = True

    def __init__(self, url: URL, connections: int) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query, "application_name": _PROCESS})
        self.engine = create_engine(url, pool_size=connections, hide_parameters=True)
        self._origin = secrets.token_hex(8)
        _, self._options = self.engine.dialect.create_connect_args(url)
        event.listen(self.engine, "first_connect", self._refuse_shared_sessions)
        event.listen(self.engine, "connect", _tune)

    def is_outage(self, error: BaseException | None) -> bool:
        """psycopg counts a statement that is past a limit, and so can never work, as operational."""
        return isinstance(error, _OUTAGES) and not (error.sqlstate or "").startswith(_PAST_A_LIMIT)

    def expect_bulk(self, connection: Connection) -> None:
        """It needs no preparation."""

    def begin(self, connection: Connection, *, write: bool) -> None:
        try:
            _begin(connection, write)
        except _OUTAGES:
            if not driver(connection).closed:
                raise
            # The server has restarted since this connection's last use. Nothing has been done yet.
            _begin_anew(connection, write)
        if self._is_superseded(connection):
            _begin_anew(connection, write)

    def _is_superseded(self, connection: Connection) -> bool:
        """Whether its session is read-only while a new one would not be, as after a failover. Reads go on till then."""
        if driver(connection).info.parameter_status("default_transaction_read_only") != "on":
            return False
        if time.monotonic() < connection.info.get("next_probe", 0):
            return False
        probe: dict[str, Any] = {**self._options, "target_session_attrs": "read-write", "connect_timeout": 2}
        try:
            with psycopg.connect(**probe):
                return True
        except psycopg.OperationalError:
            connection.info["next_probe"] = time.monotonic() + _RECONNECT_SECONDS
            return False

    def _refuse_shared_sessions(self, one: Any, _record: Any) -> None:
        """Settings, prepared statements and notices need a server process that is the connection's own.

        A pooler gives both clients the same process, or gives one client several in turn.
        """
        with psycopg.connect(**self._options) as other:
            pairs = {(client, _server_process(client)) for client in (one, one, other, other, one, other)}
        if len(pairs) != 2 or len({process for _, process in pairs}) != 2:
            raise Invalid(_POOLED)

    def publish(self, connection: Connection, topics: Collection[str]) -> None:
        for payload in _payloads(self._origin, topics):
            driver(connection).execute("SELECT pg_notify(%s, %s)", (_CHANNEL, payload))

    async def listen(self, heard: Callable[[list[str]], None]) -> None:
        """What is published between two connections is missed, and waiters find it by polling."""
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(autocommit=True, **self._options) as connection:
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    async for notice in connection.notifies():
                        origin, *topics = notice.payload.split("\n")
                        if origin != self._origin:
                            heard(topics)
            except psycopg.Error as error:
                logger.warning("The database's notices will be asked for again: %s", " ".join(str(error).split()))
                await asyncio.sleep(_RECONNECT_SECONDS)

    def is_alone(self, connection: Connection) -> bool:
        return not driver(connection).execute(_OTHERS, (_PROCESS,)).fetchone()

    def last_ids(self, connection: Connection) -> dict[str, int]:
        found = driver(connection).execute(_LAST_IDS)
        return {name.removesuffix("_id_seq"): last for name, last in found}

    def continue_ids(self, connection: Connection, last_ids: Mapping[str, int]) -> None:
        for entry in last_ids.items():
            driver(connection).execute("SELECT setval(pg_get_serial_sequence(quote_ident(%s), 'id'), %s)", entry)

    def erase_deleted(self, connection: Connection) -> None:
        connection.exec_driver_sql("VACUUM FULL")


class _TextDumper(StrDumperUnknown):
    """PostgreSQL refuses NUL in text. A node whose message had one could then never record its end."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def _begin(connection: Connection, write: bool) -> None:
    connection.begin()
    driver(connection).execute(_BEGIN_WRITE if write else _BEGIN_READ, prepare=False)


def _begin_anew(connection: Connection, write: bool) -> None:
    connection.invalidate()
    connection.rollback()
    _begin(connection, write)


def _server_process(connection: Any) -> int:
    connection.autocommit = True
    return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()[0])


def _tune(connection: Any, _record: Any) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise Invalid(f"The database's encoding is {encoding}; create it with UTF8.")
    connection.rollback()
    connection.autocommit = True
    connection.adapters.register_dumper(str, _TextDumper)
    connection.execute(_SESSION)


def _payloads(origin: str, topics: Collection[str]) -> Iterator[str]:
    """Lines: the sender, then topics. A topic that would not fit is cut, so its waiter falls back on polling."""
    lines, size = [origin], len(origin)
    for topic in (topic[:1500] for topic in topics):
        if size + (length := len(topic.encode()) + 1) > _PAYLOAD_BYTES:
            yield "\n".join(lines)
            lines, size = [origin], len(origin)
        lines.append(topic)
        size += length
    if len(lines) > 1:
        yield "\n".join(lines)
