"""Feeds the runner on this machine from the task queue.

A task's process follows its row in SQL and nothing else. So no retry, cancel, reset or termination on
Temporal's side can launch a task twice or leave one running.
"""

import asyncio
from collections.abc import Container, Sequence
from dataclasses import dataclass

from activities.links import Links
from activities.loops import on_each_change, write_at_last
from activities.runner import caches
from activities.runner.following import Follower
from activities.runner.job import LogPart, Source, Verdict
from activities.runner.lookups import CommitFinder
from activities.runner.protocol import Order, Station
from activities.runner.runner import Runner
from activities.tasks.jobs import lookups_for, orders_for
from store import changes
from store.authority import lookups
from store.database import Database
from store.runners import local_state, registry, stations
from store.runners.absence import Absences
from store.tasks import autorun, commits, endings, logs, plans, queue, requirements
from store.transaction import Row, Tx

_LOOK = "look at the queue"


@dataclass(frozen=True)
class _StoreReporter:
    db: Database
    task_id: int
    run_id: int | None

    async def acknowledge(self) -> None:
        """The claim has done that."""

    async def log(self, part: LogPart) -> None:
        await write_at_last(self.db, logs.append, self.task_id, part.offset, part.data)

    async def pin_commit(self, source: Source, commit: str) -> str:
        if self.run_id is None:
            return commit
        return await write_at_last(self.db, commits.pin, self.run_id, source.repository_id, source.branch, commit)

    async def pin_requirement(self, name: str, version: str) -> str:
        if self.run_id is None:
            return version
        return await write_at_last(self.db, requirements.pin, self.run_id, name, version)

    async def checked_out(self, commit: str, message: str) -> None:
        await write_at_last(self.db, commits.record_checkout, self.task_id, commit, message)

    async def settle_state(self, *, is_local: bool) -> str | None:
        return await write_at_last(self.db, local_state.settle, self.task_id, is_local)

    async def keep_plan(self, plan: str) -> None:
        await write_at_last(self.db, plans.keep, self.task_id, plan)

    async def fetch_plan(self) -> str | None:
        return await self.db.read(plans.made_for, self.task_id)

    async def pause(self, last: LogPart) -> None:
        await write_at_last(self.db, endings.pause, self.task_id, last.offset, last.data)

    async def finish(self, verdict: Verdict, last: LogPart) -> None:
        ending = endings.Ending(**dict(verdict))
        await write_at_last(self.db, autorun.finish_and_deploy, self.task_id, ending, last.offset, last.data)


class LocalRunner:
    def __init__(self, db: Database, runner: Runner, links: Links, station: Station) -> None:
        self._db, self._links, self._station, self._directory = db, links, station, runner.directory
        self._runner = runner
        self._claimant = stations.Claimant(station.name, station.state_store, station.capacity)
        self._absences = Absences()
        self._follower = Follower(
            runner, lambda order: _StoreReporter(db, order.task_id, order.run_id), lambda: db.changes.announce([_LOOK])
        )
        self._finder = CommitFinder(
            runner,
            lambda id_, found: db.write(lookups.answer, self._claimant, id_, found.commit, found.fault),
            lambda: db.changes.announce([lookups.ASKED]),
        )

    async def report_for_duty(self) -> None:
        """Before any request is served, since what people may do depends on this station's isolation."""
        await self._db.write(stations.note_contact, None, dict(self._station))

    async def run(self) -> None:
        """Cancelling detaches from the running tasks, which go on."""
        seconds = min(changes.POLL_SECONDS, self._station.contact_seconds)
        try:
            # The claim commits with whatever made room for it, which spares each task a sync of the disk.
            with self._db.following_up(changes.QUEUE, self._claim, self._follower.take_up):
                await asyncio.gather(
                    on_each_change(self._db, _LOOK, self._look, seconds),
                    on_each_change(self._db, lookups.ASKED, self._look_up_commits),
                    on_each_change(self._db, "removal of unused caches", self._sweep, caches.SWEEP_SECONDS),
                )
        finally:
            await self._finder.close()
            await self._follower.detach()

    async def _look(self) -> None:
        """Picks up what an earlier worker left and what another process has queued, and drops what has ended."""
        held = self._follower.held()
        orders, ended = await self._db.write(self._unfinished, held)
        self._follower.discard(ended)
        self._follower.take_up(orders)
        await self._absences.end_unheard_stops(self._db)

    async def _look_up_commits(self) -> None:
        self._finder.take_up(await self._db.read(lookups_for, self._claimant, set(self._finder.working)))

    async def _sweep(self) -> None:
        cached = await asyncio.to_thread(caches.project_ids, self._directory)
        deleted = await self._db.read(registry.unknown_projects, cached)
        await asyncio.to_thread(caches.drop_projects, self._directory, deleted)
        await asyncio.to_thread(caches.drop_unused_mirrors, self._directory)

    def _unfinished(self, tx: Tx, held: set[str]) -> tuple[list[Order], set[str]]:
        stations.note_contact(tx, None, dict(self._station))
        tx.announce(changes.QUEUE)
        begun = queue.begun_at(tx, self._station.name)
        others = held - {task.key for task in begun}
        # A claim that was rolled back has left a file, and may be made again at any moment.
        return self._orders(tx, queue.resume(tx, begun)), others - queue.still_waiting(tx, others)

    def _claim(self, tx: Tx) -> list[Order]:
        claimed = queue.claim(tx, self._claimant)
        new = {task.key for task in claimed if task.start is None}
        for key in new:
            self._runner.expect(key)
        return self._orders(tx, claimed, new)

    def _orders(self, tx: Tx, tasks: Sequence[Row], new: Container[str] = ()) -> list[Order]:
        orders = orders_for(tx, tasks, self._links, self._follower.following)
        for order in orders:
            if order.job:
                order.job.received = order.key not in new
        return orders
