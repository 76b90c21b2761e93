"""Reads a log page by page. Each page is worked on in a thread, off the event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from typing import TypeVar

from fastapi.sse import ServerSentEvent

from activities.plain_text import PlainText
from api.access import Caller
from api.answers import encode
from api.logs.lines import LineCutter, OutputLine, Part
from api.waiting import rest, wakings
from store import changes
from store.database import Database
from store.tasks import logs, rows
from store.transaction import Row
from temporal_workflows.limits import KB

T = TypeVar("T")

# A page of nothing but newlines grows some 300 times on its way to JSON.
_PAGE = 128 * KB
_TAIL_REST = 0.05


async def json_lines(db: Database, task: Row, after: int, limit: int | None) -> AsyncIterator[bytes]:
    """One JSON array, in pieces."""
    left = limit or task.log_size

    def take(lines: list[OutputLine]) -> bytes:
        nonlocal left
        taken = lines[:left]
        left -= len(taken)
        return encode(taken)[1:-1]

    yield b"["
    comma = b""
    async for items in _lines(db, task, LineCutter(task.id, after), take):
        yield comma + items
        comma = b","
        if not left:
            break
    yield b"]"


async def plain_text(db: Database, task: Row) -> AsyncIterator[bytes]:
    text = PlainText()
    async for page in _pages(db, task, 0, lambda parts: text.feed(b"".join(part.data for part in parts))):
        yield page
    if task.end:
        yield text.feed(b"", final=True)


async def live_tail(caller: Caller, task_id: int, after: int, *, unfinished: bool) -> AsyncIterator[ServerSentEvent]:
    cutter, told_up_to = LineCutter(task_id, after), 0
    async with aclosing(wakings(caller, changes.log_grew(task_id))) as wakes:
        async for _ in wakes:
            if (task := await caller.db.read(rows.by_id, task_id)) is None:
                return
            async for event in _lines(caller.db, task, cutter, _lines_event):
                yield event
                if caller.site.closing.is_set():
                    return
            if task.end:
                yield ServerSentEvent(event="end", data={"status": task.status})
                return
            if unfinished and cutter.position > told_up_to and cutter.unfinished:
                told_up_to = cutter.position
                yield ServerSentEvent(event="unfinished", data={"output": cutter.unfinished})
            await rest(caller.site, _TAIL_REST)


def _lines_event(lines: list[OutputLine]) -> ServerSentEvent:
    return ServerSentEvent(event="lines", id=str(lines[-1]["id"]), raw_data=encode(lines).decode())


async def _lines(
    db: Database, task: Row, cutter: LineCutter, pack: Callable[[list[OutputLine]], T]
) -> AsyncIterator[T]:
    """A running task's unfinished line is held back, or whoever resumes after it would lose its end."""

    def cut(parts: list[Part]) -> T | None:
        return pack(lines) if (lines := cutter.feed(parts)) else None

    async for packed in _pages(db, task, cutter.position, cut):
        if packed:
            yield packed
    if task.end and (last := cutter.finish()):
        yield pack(last)


async def _pages(db: Database, task: Row, start: int, convert: Callable[[list[Part]], T]) -> AsyncIterator[T]:
    """A stored chunk may hold many pages, and is fetched once for all of them."""

    def page(chunks: Sequence[Row], first: int, end: int) -> T:
        return convert([Part(c.time, c.data[max(first - c.position, 0) : end - c.position]) for c in chunks])

    while start < task.log_size:
        chunks = await db.read(logs.chunks, task.id, start, min(_PAGE, task.log_size - start))
        stop = min(max((chunk.position + len(chunk.data) for chunk in chunks), default=0), task.log_size)
        if stop <= start:  # The log has been deleted meanwhile.
            return
        for first in range(start, stop, _PAGE):
            yield await asyncio.to_thread(page, chunks, first, min(first + _PAGE, stop))
        start = stop
