"""Keeps an alarm set in Temporal for the next schedule that is due, and fires schedules when it rings."""

import asyncio
from datetime import UTC, datetime, timedelta

from temporalio import activity
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from activities.engine.courier import RPC_TIMEOUT, is_workflow_gone
from activities.loops import on_each_change
from store import changes, clock_correction
from store.database import Database
from store.triggers import due
from temporal_workflows.alarm import FIRE_SCHEDULES, Alarm

# Temporal's timers can stand still after its clock was set back.
_ALARM_IS_LATE = timedelta(seconds=10)


class Clock:
    def __init__(self, db: Database, client: Client, task_queue: str) -> None:
        self._db, self._client, self._task_queue = db, client, task_queue
        self._set_for: datetime | None = None
        self._last_reading: datetime | None = None

    async def run(self) -> None:
        await asyncio.gather(
            on_each_change(self._db, "look at the clock", self._correct_stored_times),
            on_each_change(self._db, changes.SCHEDULES, self._set_alarm),
        )

    @activity.defn(name=FIRE_SCHEDULES)
    async def fire_schedules(self) -> None:
        """Each is a write of its own, so that a fault in one does not hold back the others."""
        await asyncio.gather(*(self._db.write(due.fire, schedule_id) for schedule_id in await self._db.read(due.ids)))

    async def _correct_stored_times(self) -> None:
        """When this machine's clock has gone back, or may have since the worker last ran."""
        now = datetime.now(UTC)
        if self._last_reading is None or now < self._last_reading - clock_correction.SKEW:
            await self._db.write(clock_correction.correct)
        self._last_reading = now

    async def _set_alarm(self) -> None:
        """On every round, which replaces an alarm that was terminated or lost. Workers agree on its id."""
        earliest = await self._db.read(due.earliest)
        if earliest and earliest < datetime.now(UTC) - _ALARM_IS_LATE:
            await self.fire_schedules()
        elif earliest:
            await self._client.start_workflow(
                Alarm.run,
                earliest,
                id=self._id(earliest),
                task_queue=self._task_queue,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                static_summary="Starts the schedules that are due",
                rpc_timeout=RPC_TIMEOUT,
            )
        if self._set_for and self._set_for != earliest and self._set_for > datetime.now(UTC):
            await self._cancel(self._set_for)
        self._set_for = earliest

    async def _cancel(self, moment: datetime) -> None:
        try:
            await self._client.get_workflow_handle(self._id(moment)).cancel(rpc_timeout=RPC_TIMEOUT)
        except RPCError as error:
            if not is_workflow_gone(error):
                raise

    def _id(self, moment: datetime) -> str:
        return f"{self._task_queue}-alarm-{moment.isoformat()}"
