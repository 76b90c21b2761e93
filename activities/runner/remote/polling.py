"""Asks the API for orders, one poll at a time. That is what keeps a job that has ended from arriving again."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx

from activities.runner import caches
from activities.runner.checks.examination import examine
from activities.runner.checks.needs import Needs
from activities.runner.following import Follower
from activities.runner.lookups import CommitFinder
from activities.runner.protocol import Findings, Order, Orders, Poll, Receipt, Station
from activities.runner.remote.link import Dismissed, Link, Refused
from activities.runner.remote.reporter import RemoteReporter
from activities.runner.runner import Runner
from temporal_workflows.findings import Finding

logger = logging.getLogger(__name__)

_ANSWER_SECONDS = 10


class RemoteRunner:
    def __init__(self, link: Link, runner: Runner, station: Station) -> None:
        self._link, self._station, self._process = link, station, uuid.uuid4().hex
        self._runner, self._outdated = runner, asyncio.Event()
        self._follower = Follower(runner, self._reporter, self._outdated.set)
        self._finder = CommitFinder(
            runner, lambda id_, found: link.call(f"/lookups/{id_}", found, Receipt), self._outdated.set
        )
        self._examining: dict[int, asyncio.Task[None]] = {}

    async def run(self, on_ready: Callable[[], None]) -> None:
        """Ends only when it is turned away. Cancelling detaches from the running tasks, which go on."""
        sweeping = asyncio.create_task(_sweep(self._runner.directory))
        try:
            await self._poll(is_first=True)
            on_ready()
            while True:
                await self._poll(is_first=False)
        except Dismissed as dismissed:
            if dismissed.details.get("revoked"):
                await self._follower.discard_all()
            raise
        finally:
            for work in (sweeping, *self._examining.values()):
                work.cancel()
            await self._finder.close()
            await self._follower.detach()

    def _reporter(self, order: Order) -> RemoteReporter:
        return RemoteReporter(self._link, order, self._follower.stop)

    async def _poll(self, *, is_first: bool) -> None:
        """It is given up when a job is let go, because the server takes that one to be followed still."""
        self._outdated.clear()
        follower = self._follower
        poll = Poll(
            station=self._station,
            process=self._process,
            following=follower.following,
            held=follower.held(),
            examining=set(self._examining),
            looking_up=set(self._finder.working),
            is_first=is_first,
        )
        timeout = httpx.Timeout(_ANSWER_SECONDS, read=self._station.contact_seconds + _ANSWER_SECONDS)
        asking = asyncio.create_task(self._link.call("/poll", poll, Orders, timeout=timeout))
        outdated = asyncio.create_task(self._outdated.wait())
        try:
            await asyncio.wait([asking, outdated], return_when=asyncio.FIRST_COMPLETED)
            if asking.done():
                self._obey(asking.result())
        finally:
            asking.cancel()
            outdated.cancel()

    def _obey(self, answer: Orders) -> None:
        self._runner.close_ports(answer.closed_ports)
        for order in answer.orders:
            if order.job and order.job.deadline:
                order.job.deadline += time.time() - answer.time
            if order.job and not order.job.received:
                self._runner.expect(order.key)
        self._follower.discard(answer.discard)
        self._follower.take_up(answer.orders)
        self._finder.take_up(answer.lookups)
        for checkup_id, needs in answer.checkups.items():
            self._examining[checkup_id] = asyncio.create_task(self._examine(checkup_id, needs))

    async def _examine(self, checkup_id: int, needs: Needs) -> None:
        try:
            findings = await examine(self._runner, needs)
        except Exception:
            logger.exception("The checks of project #%s failed.", needs.project_id)
            message, fix = "Its checks met a fault of their own.", "Look at its log."
            findings = [Finding(status="failed", check="runner", subject=self._station.host, message=message, fix=fix)]
        # A checkup whose answer was turned away stays listed, or the next poll would bring it again at once.
        with suppress(Dismissed, Refused):
            await self._link.call(f"/checkups/{checkup_id}", Findings(findings=findings), Receipt)
            del self._examining[checkup_id]


async def _sweep(directory: Path) -> None:
    while True:
        try:
            await asyncio.to_thread(caches.drop_unused_mirrors, directory)
        except OSError as error:
            logger.warning("The unused mirrors could not be removed yet: %s", error)
        await asyncio.sleep(caches.SWEEP_SECONDS)
