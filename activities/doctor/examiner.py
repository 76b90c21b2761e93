"""Answers each request for a checkup, for this worker's machine."""

import asyncio
import logging
import socket
from collections.abc import Awaitable
from dataclasses import dataclass, field

from temporalio.client import Client

from activities.doctor import channels, machine
from activities.doctor.needs import needs_of
from activities.links import Links
from activities.loops import cancel_all, on_each_change
from activities.runner.checks.examination import examine
from activities.runner.runner import Runner
from store import checkups
from store.database import Database
from store.transaction import Row
from temporal_workflows.findings import Finding

logger = logging.getLogger(__name__)

_CHECKS_AT_ONCE = 16


@dataclass
class Examiner:
    db: Database
    runner: Runner
    client: Client
    task_queue: str
    links: Links
    runs_tasks: bool
    random_ports: frozenset[int]
    """Those that the embedded Temporal chose by itself."""
    _host: str = field(default_factory=socket.gethostname)
    _turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_CHECKS_AT_ONCE))
    _working: set[asyncio.Task[None]] = field(default_factory=set)

    async def run(self) -> None:
        try:
            await on_each_change(self.db, checkups.ASKED, self._look)
        finally:
            await cancel_all(self._working)

    async def _look(self) -> None:
        if await self.db.read(checkups.open_for, self.runner.name):
            for checkup in await self.db.write(checkups.begin, self.runner.name, self._host):
                self._working.add(task := asyncio.create_task(self._answer(checkup)))
                task.add_done_callback(self._working.discard)

    async def _answer(self, checkup: Row) -> None:
        try:
            findings = await self._examine(checkup.project_id)
        except Exception:
            logger.exception("The checks of project #%s failed.", checkup.project_id)
            message, fix = "Its checks met a fault of their own.", "Look at its log."
            findings = [Finding(status="failed", check="worker", subject=self._host, message=message, fix=fix)]
        await self.db.write(checkups.answer, checkup.id, self.runner.name, findings)

    async def _examine(self, project_id: int) -> list[Finding]:
        chats = await self.db.read(channels.of_project, project_id)
        checks = [
            machine.check_worker(self.client, self.task_queue, self._host),
            machine.check_ports(self.random_ports, self._host),
            *(await self._checks_for_tasks(project_id) if self.runs_tasks else ()),
            *(channels.check(chat, self.links) for chat in chats),
        ]
        return [finding for found in await asyncio.gather(*map(self._in_turn, checks)) for finding in found]

    async def _checks_for_tasks(self, project_id: int) -> list[Awaitable[list[Finding]]]:
        needs = await self.db.read(needs_of, project_id, None)
        return [machine.check_runner(self.runner, self._host), examine(self.runner, needs)]

    async def _in_turn(self, check: Awaitable[list[Finding]]) -> list[Finding]:
        async with self._turns:
            return await check
