"""What every store function takes first."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Executable, Table

from store.cache import Cache
from store.encryption import Cipher
from temporal_workflows.nodes.contract import NodeTypes

Row = Any
"""A SQLAlchemy row, whose columns are attributes."""


class Audited(Exception):
    """A refusal that belongs in the audit log. The write that raised it is rolled back, so it gets one of its own."""

    def record(self, tx: "Tx") -> None:
        raise NotImplementedError


@dataclass
class Tx:
    """A write may be rolled back and run again, so a store function changes nothing but SQL."""

    connection: Connection
    cipher: Cipher
    node_types: NodeTypes
    cache: Cache
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    room_for_logs: Callable[[], float] = lambda: math.inf
    """How many more bytes of logs the database's disk can spare."""
    topics: set[str] = field(default_factory=set)
    after_commit: list[Callable[[], None]] = field(default_factory=list)
    """For counters and log lines. Each is called on the event loop, and never for a write that was rolled back."""

    def first(self, statement: Executable, /, **parameters: Any) -> Row | None:
        return self.connection.execute(statement, parameters).first()

    def one(self, statement: Executable, /, **parameters: Any) -> Row:
        return self.connection.execute(statement, parameters).one()

    def all(self, statement: Executable, /, **parameters: Any) -> Sequence[Row]:
        return self.connection.execute(statement, parameters).all()

    def scalar(self, statement: Executable, /, **parameters: Any) -> Any:
        return self.connection.scalar(statement, parameters)

    def scalars(self, statement: Executable, /, **parameters: Any) -> Sequence[Any]:
        return self.connection.scalars(statement, parameters).all()

    def run(self, statement: Executable, /, **parameters: Any) -> int:
        """Returns how many rows were changed."""
        return self.connection.execute(statement, parameters).rowcount

    def insert(self, table: Table, /, **values: Any) -> Any:
        """Returns the new row's id."""
        key = self.connection.execute(self.cache.inserts[table], values).inserted_primary_key
        assert key is not None
        return key[0]

    def announce(self, *topics: str) -> None:
        """Wake these topics' waiters once the transaction has committed."""
        self.topics.update(topics)
