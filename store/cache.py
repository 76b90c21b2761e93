"""Keeps rows that never change, such as revisions and snapshots, in their parsed form."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlmodel import SQLModel

from temporal_workflows.limits import KB, MB

T = TypeVar("T")

# Counted in bytes of stored JSON. The parsed form takes about ten times as much.
_CAPACITY = 32 * MB


class Cache:
    def __init__(self) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_CAPACITY, lambda entry: entry[1])
        self._lock = Lock()
        self.inserts = {table: table.insert() for table in SQLModel.metadata.tables.values()}

    def get(self, key: Hashable, load: Callable[[], str], parse: Callable[[str], T]) -> T:
        """Key it by a digest of the text. An id would not do: a rolled-back write frees it for another row."""
        with self._lock:
            entry = self._entries.get(key)
        if entry is None:
            text = load()
            entry = parse(text), min(len(text) + KB, _CAPACITY)
            with self._lock:
                self._entries[key] = entry
        value: T = entry[0]
        return value

    def verdict(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """For something small that follows from rows that never change."""
        return self.get(key, str, lambda _: work_out())
