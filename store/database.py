"""Runs store functions off the event loop, each in a transaction."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import URL, Connection
from sqlalchemy.exc import OperationalError

from store.cache import Cache
from store.changes import Changes
from store.connections import begin, connect, erase_deleted
from store.encryption import Cipher
from store.schema import migrate
from store.transaction import Tx
from temporal_workflows.errors import Unavailable
from temporal_workflows.nodes.registry import Registry

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4
_LARGEST_BATCH = 64


class _Write(NamedTuple):
    work: Callable[[Tx], Any]
    future: asyncio.Future[Any]


class _FollowUp(NamedTuple):
    work: Callable[[Tx], Any]
    then: Callable[[Any], None]


class Database:
    """Writes that arrive together share one commit, so a slow disk costs a sync for each batch."""

    def __init__(self, url: str | URL, cipher: Cipher, node_types: Registry) -> None:
        self.cipher, self.node_types = cipher, node_types
        self.changes = Changes()
        self._cache = Cache()
        self._engine = connect(url, _READERS + 1)
        self._follow_ups: dict[str, _FollowUp] = {}
        self._local = threading.local()
        self._connections: list[Connection] = []
        with self._engine.connect() as connection:
            migrate(connection)
        self._loop = asyncio.get_running_loop()
        self._readers = ThreadPoolExecutor(_READERS, "store-read")
        self._writes: SimpleQueue[_Write | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write_until_closed, name="store-write", daemon=True)
        self._writer.start()

    async def read(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def in_transaction() -> T:
            with self._transaction(write=False) as tx:
                return work(tx, *args, **kwargs)

        return await self._loop.run_in_executor(self._readers, in_transaction)

    async def write(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the change is on disk. A caller that is cancelled does not take it back."""
        future: asyncio.Future[T] = self._loop.create_future()
        self._writes.put(_Write(lambda tx: work(tx, *args, **kwargs), future))
        return await future

    async def until(
        self, topic: str, work: Callable[Concatenate[Tx, P], T | None], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Read again after each change of the topic, until `work` gives something."""
        with self.changes.watch(topic) as watch:
            while not (found := await self.read(work, *args, **kwargs)):
                await watch.changed()
            return found

    @contextmanager
    def following_up(self, topic: str, work: Callable[[Tx], T], then: Callable[[T], None]) -> Iterator[None]:
        """Add `work` to each commit that changes the topic. `then` gets its results, in the order of the commits."""
        self._follow_ups[topic] = _FollowUp(work, then)
        try:
            yield
        finally:
            del self._follow_ups[topic]

    def erase_deleted(self) -> None:
        """Blocks, and needs the database to itself."""
        try:
            with self._engine.connect() as connection:
                erase_deleted(connection)
        except OperationalError as error:
            raise Unavailable(f"The database could not be rewritten: {error.orig}.") from error

    def close(self) -> None:
        self._writes.put(None)
        self._writer.join()
        self._readers.shutdown()
        for connection in self._connections:
            connection.close()
        self._engine.dispose()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Tx]:
        if not (connection := getattr(self._local, "connection", None)):
            connection = self._local.connection = self._engine.connect()
            self._connections.append(connection)
        try:
            begin(connection, write=write)
            yield Tx(connection, self.cipher, self.node_types, self._cache)
            connection.commit()
        except (OperationalError, sqlite3.OperationalError) as error:
            raise Unavailable(f"The database failed: {getattr(error, 'orig', error)}.") from error
        finally:
            connection.rollback()

    def _write_until_closed(self) -> None:
        while True:
            batch = [self._writes.get()]
            while len(batch) < _LARGEST_BATCH and not self._writes.empty():
                batch.append(self._writes.get())
            if writes := [write for write in batch if write]:
                self._commit(writes)
            if None in batch:
                return

    def _commit(self, writes: Sequence[_Write]) -> None:
        try:
            with self._transaction(write=True) as tx:
                results = [write.work(tx) for write in writes]
                due = [(topic, self._follow_ups.get(topic)) for topic in tx.topics]
                followed = {topic: follow_up.work(tx) for topic, follow_up in due if follow_up}
        except Exception as error:
            if len(writes) == 1:
                self._loop.call_soon_threadsafe(_fail, writes[0].future, error)
            else:
                # One refusal must not undo its neighbours.
                for write in writes:
                    self._commit([write])
        else:
            self._loop.call_soon_threadsafe(self._acknowledge, writes, results, tx.topics, followed)

    def _acknowledge(
        self, writes: Sequence[_Write], results: list[Any], topics: set[str], followed: dict[str, Any]
    ) -> None:
        for write, result in zip(writes, results, strict=True):
            if not write.future.done():
                write.future.set_result(result)
        self.changes.announce(topics)
        for topic in followed.keys() & self._follow_ups.keys():
            self._follow_ups[topic].then(followed[topic])


def _fail(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.done():
        future.set_exception(error)
