"""Runs store functions off the event loop, each in a transaction."""

import asyncio
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import URL, Connection

from store.backends import connect
from store.cache import Cache
from store.changes import Changes
from store.encryption import Cipher
from store.schema import migrate
from store.transaction import Audited, Tx
from temporal_workflows.errors import Unavailable
from temporal_workflows.nodes.registry import Registry

P = ParamSpec("P")
T = TypeVar("T")

_READERS = 4
_LARGEST_BATCH = 64


class _Write(NamedTuple):
    work: Callable[[Tx], Any]
    future: asyncio.Future[Any]


class _Heard(NamedTuple):
    """Another process changed the topic, so its follow-up is due here. If that fails, the follower polls."""

    topic: str


class _FollowUp(NamedTuple):
    work: Callable[[Tx], Any]
    then: Callable[[Any], None]


class Database:
    """Writes that arrive together share one commit, so a slow disk costs a sync for each batch."""

    def __init__(self, url: str | URL, cipher: Cipher, node_types: Registry) -> None:
        self.cipher, self.node_types = cipher, node_types
        self.changes = Changes()
        self._cache = Cache()
        self._backend = connect(url, _READERS + 1)
        self.is_shared = self._backend.is_shared
        self._follow_ups: dict[str, _FollowUp] = {}
        self._local = threading.local()
        self._connections: list[Connection] = []
        migrate(self._backend)
        self._loop = asyncio.get_running_loop()
        self._readers = ThreadPoolExecutor(_READERS, "store-read")
        self._writes: SimpleQueue[_Write | _Heard | None] = SimpleQueue()
        self._writer = threading.Thread(target=self._write_until_closed, name="store-write", daemon=True)
        self._writer.start()
        self._listener = self._loop.create_task(self._backend.listen(self._hear))

    async def read(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def in_transaction() -> T:
            with self._transaction(write=False) as tx:
                return work(tx, *args, **kwargs)

        return await self._loop.run_in_executor(self._readers, in_transaction)

    async def write(self, work: Callable[Concatenate[Tx, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the change is on disk. A caller that is cancelled does not take it back."""
        future: asyncio.Future[T] = self._loop.create_future()
        self._writes.put(_Write(lambda tx: work(tx, *args, **kwargs), future))
        try:
            return await future
        except Audited as refusal:
            await self.write(refusal.record)
            raise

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

    async def is_alone(self) -> bool:
        return await self.read(lambda tx: self._backend.is_alone(tx.connection))

    def erase_deleted(self) -> None:
        """Blocks, and needs the database to itself."""
        with self._backend.maintaining() as connection:
            self._backend.erase_deleted(connection)

    def close(self) -> None:
        self._listener.cancel()
        self._writes.put(None)
        self._writer.join()
        self._readers.shutdown()
        for connection in self._connections:
            connection.close()
        self._backend.engine.dispose()

    def _hear(self, topics: list[str]) -> None:
        self.changes.announce(topics)
        for topic in self._follow_ups.keys() & topics:
            self._writes.put(_Heard(topic))

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Tx]:
        with self._backend.translating_outages():
            if not (connection := getattr(self._local, "connection", None)):
                connection = self._local.connection = self._backend.engine.connect()
                self._connections.append(connection)
            try:
                self._backend.begin(connection, write=write)
                tx = Tx(connection, self.cipher, self.node_types, self._cache)
                tx.room_for_logs = partial(self._backend.room_for_logs, connection)
                yield tx
                self._backend.publish(connection, tx.topics)
                connection.commit()
            finally:
                connection.rollback()

    def _write_until_closed(self) -> None:
        while True:
            batch = [self._writes.get()]
            while len(batch) < _LARGEST_BATCH and not self._writes.empty():
                batch.append(self._writes.get())
            writes = [each for each in batch if isinstance(each, _Write)]
            heard = {each.topic for each in batch if isinstance(each, _Heard)}
            if writes or heard:
                self._commit(writes, heard)
            if None in batch:
                return

    def _commit(self, writes: Sequence[_Write], heard: Collection[str]) -> None:
        is_in_doubt = True
        try:
            with self._transaction(write=True) as tx:
                is_in_doubt = False
                results = [write.work(tx) for write in writes]
                followed = self._follow_up(tx, heard)
                is_in_doubt = True
        except Exception as error:
            # A commit whose answer was lost may have happened, so it is never made again.
            if len(writes) + bool(heard) == 1 or (is_in_doubt and isinstance(error, Unavailable)):
                for write in writes:
                    self._loop.call_soon_threadsafe(_fail, write.future, error)
            else:
                # One refusal must not undo its neighbours.
                for write in writes:
                    self._commit([write], ())
                if heard:
                    self._commit([], heard)
        else:
            self._loop.call_soon_threadsafe(self._acknowledge, writes, results, tx, followed)

    def _follow_up(self, tx: Tx, heard: Collection[str]) -> dict[str, Any]:
        """One follow-up may make another due."""
        waiting, followed = dict(self._follow_ups), {}
        while topic := next((topic for topic in waiting if topic in tx.topics or topic in heard), None):
            followed[topic] = waiting.pop(topic).work(tx)
        return followed

    def _acknowledge(self, writes: Sequence[_Write], results: list[Any], tx: Tx, followed: dict[str, Any]) -> None:
        for write, result in zip(writes, results, strict=True):
            if not write.future.done():
                write.future.set_result(result)
        self.changes.announce(tx.topics)
        for topic in followed.keys() & self._follow_ups.keys():
            self._follow_ups[topic].then(followed[topic])
        for report in tx.after_commit:
            report()


def _fail(future: asyncio.Future[Any], error: Exception) -> None:
    if not future.done():
        future.set_exception(error)
