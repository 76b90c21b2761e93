"""What the store needs of a database."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from temporal_workflows.errors import Unavailable


class Backend(ABC):
    engine: Engine
    is_shared: ClassVar[bool]
    """Whether several processes can work on it."""

    @abstractmethod
    def is_outage(self, error: BaseException | None) -> bool:
        """Whether the statement is not at fault, so that it is worth trying again."""

    @abstractmethod
    def expect_bulk(self, connection: Connection) -> None:
        """Before a transaction that fills an empty database."""

    @abstractmethod
    def begin(self, connection: Connection, *, write: bool) -> None:
        """A read sees one moment. Writes run one at a time, so a store function needs no locks of its own."""

    @abstractmethod
    def publish(self, connection: Connection, topics: Collection[str]) -> None:
        """Tell the other processes of these topics, if the transaction commits."""

    @abstractmethod
    async def listen(self, heard: Callable[[list[str]], None]) -> None:
        """Hand on what the other processes publish, until cancelled."""

    @abstractmethod
    def is_alone(self, connection: Connection) -> bool:
        """Whether no other process of Signalbox is connected."""

    @abstractmethod
    def last_ids(self, connection: Connection) -> dict[str, int]:
        """By table, the last id ever given. A deleted row may have had it, and its links must not open a new one."""

    @abstractmethod
    def continue_ids(self, connection: Connection, last_ids: Mapping[str, int]) -> None: ...

    @abstractmethod
    def erase_deleted(self, connection: Connection) -> None:
        """Rewrite the files, which keep the bytes of deleted and replaced rows."""

    def room_for_logs(self, connection: Connection) -> float:
        """A database server does not say how full its disk is."""
        return math.inf

    @contextmanager
    def translating_outages(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not self.is_outage(cause):
                raise
            raise _failure(cause) from error

    @contextmanager
    def maintaining(self) -> Iterator[Connection]:
        """A connection for work on the database as a whole, which is not used again.

        Whatever the database refuses here is the operator's to mend, such as a damaged file or a missing privilege.
        """
        try:
            with self.translating_outages(), self.engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise _failure(error.orig) from error
        finally:
            self.engine.dispose()


def driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _failure(cause: BaseException | None) -> Unavailable:
    reason = str(cause).strip().partition("\n")[0].rstrip(".")
    return Unavailable(f"The database failed: {reason}.")
