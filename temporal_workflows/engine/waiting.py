"""Wake-ups for waiting nodes. A wake-up carries no decision: the node reads that from the store."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from temporalio import workflow


class Waiters:
    def __init__(self) -> None:
        self._events: dict[str, asyncio.Event] = {}

    @contextmanager
    def listening(self, path: str) -> Iterator[asyncio.Event]:
        """Enter before the node opens its row, because a wake-up can come from that moment on."""
        self._events[path] = asyncio.Event()
        try:
            yield self._events[path]
        finally:
            del self._events[path]

    def wake(self, path: str) -> None:
        if event := self._events.get(path):
            event.set()


async def wait_for_wake(woken: asyncio.Event, seconds: float | None, summary: str) -> None:
    """A `wait_condition` for each node would be checked on every event, which is quadratic."""
    if woken.is_set() or seconds is None:
        await woken.wait()
        return
    timer = asyncio.create_task(workflow.sleep(max(seconds, 0.001), summary=summary[-200:]))
    timer.add_done_callback(lambda done: None if done.cancelled() else woken.set())
    try:
        await woken.wait()
    finally:
        timer.cancel()
