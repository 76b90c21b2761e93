"""Follows the jobs that the queue has given to this machine, for a worker and for a remote runner alike."""

import asyncio
import logging
from collections.abc import Callable, Iterable

from activities.log_context import logging_about
from activities.runner.job import Disowned, Job, Reporter
from activities.runner.protocol import Order, Stop
from activities.runner.runner import Runner

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1


class Follower:
    def __init__(self, runner: Runner, reporter: Callable[[Order], Reporter], ask_again: Callable[[], None]) -> None:
        """`ask_again` is called when a job is let go that has not ended, so that the queue may give it back."""
        self._runner, self._reporter, self._ask_again = runner, reporter, ask_again
        self.following: dict[str, Stop | None] = {}
        """By key, with the Stop that each was told. One leaves only after its last report has committed."""
        self._work: dict[str, asyncio.Task[None]] = {}
        self._discarding: dict[str, asyncio.Task[None]] = {}

    def held(self) -> set[str]:
        """Every job that is here, also from before a restart."""
        return {*self.following, *self._runner.job_keys()} - self._discarding.keys()

    def take_up(self, orders: Iterable[Order]) -> None:
        for order in orders:
            if order.job and order.key not in self.following and order.key not in self._discarding:
                self.following[order.key] = None
                self._work[order.key] = asyncio.create_task(self._follow(order, order.job))
            self.stop(order.key, order.stop)

    def stop(self, key: str, how: Stop | None) -> None:
        if how and key in self.following:
            self.following[key] = "force" if self.following[key] == "force" else how
            try:
                self._runner.stop(key, force=how == "force")
            except OSError as error:
                logger.warning("The job %s could not be told to stop yet: %s", key, error)
                asyncio.get_running_loop().call_later(_RETRY_SECONDS, self.stop, key, how)

    def discard(self, keys: Iterable[str]) -> None:
        """End and remove jobs whose tasks have ended without us, or were never ours."""
        for key in self.held().intersection(keys) if keys else ():
            self.following.pop(key, None)
            self._discarding[key] = asyncio.create_task(self._discard(key, self._work.pop(key, None)))

    async def discard_all(self) -> None:
        self.discard(self.held())
        await asyncio.gather(*self._discarding.values())

    async def detach(self) -> None:
        """The running commands go on."""
        cancelled = [task for task in (*self._work.values(), *self._discarding.values()) if task.cancel()]
        await asyncio.gather(*cancelled, return_exceptions=True)

    async def _follow(self, order: Order, job: Job) -> None:
        logging_about(run_id=order.run_id, task_id=order.task_id)
        reporter, ended = self._reporter(order), True
        try:
            if not job.received:
                await reporter.acknowledge()
            ended = await self._runner.run(job, reporter)
        except Disowned:
            self.discard([job.key])
            return
        except Exception:
            logger.exception("The task will be picked up again.")
            await asyncio.sleep(_RETRY_SECONDS)
            ended = False
        del self.following[job.key], self._work[job.key]
        if not ended:
            self._ask_again()

    async def _discard(self, key: str, work: asyncio.Task[None] | None) -> None:
        try:
            if work and work.cancel():
                await asyncio.wait([work])
            await self._runner.discard(key)
        except OSError as error:
            logger.warning("The job %s could not be removed yet: %s", key, error)
            await asyncio.sleep(_RETRY_SECONDS)
        finally:
            del self._discarding[key]
