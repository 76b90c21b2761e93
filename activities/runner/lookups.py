"""Answers lookups of commits, for a worker and for a remote runner alike."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping

from activities.runner.git.heads import ANSWER_SECONDS, list_heads, what_git_said
from activities.runner.job import Job, JobFailed
from activities.runner.protocol import Found, Lookup
from activities.runner.runner import Runner

logger = logging.getLogger(__name__)

_AT_ONCE = 16
_RETRY_SECONDS = 5


class CommitFinder:
    def __init__(
        self, runner: Runner, report: Callable[[int, Found], Awaitable[object]], ask_again: Callable[[], None]
    ) -> None:
        """`ask_again` is called when a lookup that failed is let go, so that the server may give it back."""
        self._runner, self._report, self._ask_again = runner, report, ask_again
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.working: dict[int, asyncio.Task[None]] = {}

    def take_up(self, lookups: Mapping[int, Lookup]) -> None:
        for lookup_id in lookups.keys() - self.working.keys():
            self.working[lookup_id] = asyncio.create_task(self._answer(lookup_id, lookups[lookup_id]))

    async def close(self) -> None:
        cancelled = [task for task in self.working.values() if task.cancel()]
        await asyncio.gather(*cancelled, return_exceptions=True)

    async def _answer(self, lookup_id: int, lookup: Lookup) -> None:
        is_settled = False
        try:
            async with self._slots:
                found = await self._find(lookup)
            await self._report(lookup_id, found)
            is_settled = found.commit is not None
        except Exception as error:
            logger.warning("The lookup of a commit will be tried again: %r", error)
        if not is_settled:
            await asyncio.sleep(_RETRY_SECONDS)
        del self.working[lookup_id]
        if not is_settled:
            self._ask_again()

    async def _find(self, lookup: Lookup) -> Found:
        if (source := lookup.source) is None:
            return Found(fault=lookup.refusal)
        job = Job(key="", project_id=lookup.project_id, source=source, deadline=time.time() + ANSWER_SECONDS)
        try:
            async with self._runner.trial(job) as session:
                if (heads := await list_heads(session, source, [source.branch])) is None:
                    return Found(fault=f"Git cannot read it: {what_git_said(session)}")
        except (JobFailed, OSError) as error:
            is_late = isinstance(error, JobFailed) and error.reason == "timeout"
            return Found(
                fault=f"Its host did not answer within {ANSWER_SECONDS} seconds." if is_late else str(error)[:1000]
            )
        return Found(commit=heads[source.branch]) if heads else Found(fault="It has no such branch or tag.")
