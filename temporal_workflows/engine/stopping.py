"""Stopping is asyncio's cancellation. These let the tidying that follows it run to its end."""

import asyncio
from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")


async def uninterrupted(work: asyncio.Future[T]) -> T:
    """Wait for `work` whatever happens. A cancellation that came meanwhile is raised afterwards."""
    interrupted = False
    while not work.done():
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError:
            interrupted = True
    if interrupted:
        raise asyncio.CancelledError
    return work.result()


async def stop_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel in the given order, and return once each has finished stopping."""
    unfinished = [task for task in tasks if not task.done()]
    for task in unfinished:
        task.cancel()
    if unfinished:
        await uninterrupted(asyncio.gather(*unfinished, return_exceptions=True))
