"""Background work that must outlast any fault of the database or of Temporal."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from store.changes import POLL_SECONDS
from store.database import Database

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1


async def on_each_change(
    db: Database, topic: str, work: Callable[[], Awaitable[None]], seconds: float = POLL_SECONDS
) -> None:
    """Do `work` now, after each change of the topic, and at least this often."""
    with db.changes.watch(topic) as watch:
        while True:
            try:
                await work()
            except Exception as error:
                logger.warning("The %s will be tried again: %r", topic, error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                await watch.changed(seconds)


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    cancelled = [task for task in tasks if task.cancel()]
    await asyncio.gather(*cancelled, return_exceptions=True)
