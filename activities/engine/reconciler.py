"""Looks after the runs whose workflows Temporal has ended, lost or set back, where no code of ours gets to run."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from temporalio.client import Client, WorkflowExecutionStatus, WorkflowFailureError, WorkflowHandle
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from activities.engine.courier import RPC_TIMEOUT, is_workflow_gone, repeat_last_wake
from activities.loops import on_each_change
from store.database import Database
from store.people.events import Actor
from store.runs import outbox, restarting, runs, stopping
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import WORKFLOW

logger = logging.getLogger(__name__)

_RECENT_SECONDS = 3
# Temporal's lists lag behind its workflows, so each look reaches back past the last.
_OVERLAP = timedelta(seconds=30)
# Far more often than closed workflows are forgotten, and slowly enough not to be felt.
_ROUND_SECONDS = 120
# The more runs are open, the less the round rests, and it must leave the server idle.
_PAUSE_SECONDS_PER_RUN, _LONGEST_PAUSE_SECONDS = 0.02, 3
_STALLED_AFTER_ATTEMPTS = 3
_BATCH = 1000
_ROUND = "round of open runs"


class Reconciler:
    def __init__(self, db: Database, client: Client) -> None:
        self._db, self._client = db, client
        self._looked = datetime.now(UTC) - timedelta(days=1)

    async def run(self) -> None:
        await asyncio.gather(
            on_each_change(self._db, "look at closed workflows", self._check_recently_closed, _RECENT_SECONDS),
            on_each_change(self._db, _ROUND, self._check_each_open_run, _ROUND_SECONDS),
        )

    async def check(self, temporal_ids: list[str]) -> None:
        """Look after the runs of these workflows, if they are open here."""
        await self._check_sample(await self._db.read(runs.started_and_unfinished, temporal_ids))

    async def _check_sample(self, sample: Sequence[Row]) -> None:
        for run in sample:
            if not await self._check(run):
                # Temporal seldom loses one workflow alone.
                self._db.changes.announce([_ROUND])

    async def _check_recently_closed(self) -> None:
        now = datetime.now(UTC)
        # The last look lies in the future if the clock was set back.
        closed = await closed_since(self._client, min(self._looked, now) - _OVERLAP)
        for start in range(0, len(closed), _BATCH):
            await self.check(closed[start : start + _BATCH])
        self._looked = now
        # A workflow that Temporal has lost is in no list.
        await self._check_sample(await self._db.read(runs.started_and_unfinished, limit=1))

    async def _check_each_open_run(self) -> None:
        await self._db.write(restarting.wake_overdue)
        open_runs = await self._db.read(runs.started_and_unfinished)
        for run in open_runs:
            if await self._check(run):
                await asyncio.sleep(min(_PAUSE_SECONDS_PER_RUN * len(open_runs), _LONGEST_PAUSE_SECONDS))
        await self._terminate_leftovers()

    async def _terminate_leftovers(self) -> None:
        """An older copy of Temporal's data has open workflows whose runs have ended since."""
        query = f"WorkflowType = '{WORKFLOW}' AND ExecutionStatus = 'Running'"
        ids = [found.id async for found in self._client.list_workflows(query, rpc_timeout=RPC_TIMEOUT)]
        for start in range(0, len(ids), _BATCH):
            await self._db.write(restarting.terminate_leftovers, ids[start : start + _BATCH])

    async def _check(self, run: Row) -> bool:
        """Returns whether Temporal has the workflow. It asks for the latest, since a reset opens another."""
        handle = self._client.get_workflow_handle(run.temporal_workflow_id)
        try:
            found = await handle.describe(rpc_timeout=RPC_TIMEOUT)
        except RPCError as error:
            if not is_workflow_gone(error):
                raise
            await self._db.write(restarting.restart, run.id, "Temporal no longer knows its workflow.", is_fault=False)
            return False
        if found.status == WorkflowExecutionStatus.RUNNING:
            failing = found.raw_description.pending_workflow_task.attempt > _STALLED_AFTER_ATTEMPTS
            stalled = "Its workflow keeps failing; Temporal's Web UI shows why." if failing else None
            if stalled != run.stalled:
                await self._db.write(runs.update, run.id, stalled=stalled)
            await self._repeat_messages(handle, run)
        elif found.status in (WorkflowExecutionStatus.TERMINATED, WorkflowExecutionStatus.CANCELED):
            await self._db.write(_stop_by_force, run.id)
        else:
            status = found.status.name.lower().replace("_", " ") if found.status else "closed"
            cause = f"Temporal reports the run's workflow as {status}."
            if await _has_finished_its_run(self._client.get_workflow_handle(handle.id, run_id=found.run_id)):
                # The database must be an older copy, in which tasks that have run look as if they had not.
                await self._db.write(stopping.lose_run, run.id, cause)
            else:
                await self._db.write(restarting.restart, run.id, cause, is_fault=True)
        return True

    async def _repeat_messages(self, handle: WorkflowHandle[Any, Any], run: Row) -> None:
        """An older copy of the workflow would wait for ever for them. To any other, they add nothing."""
        try:
            await repeat_last_wake(self._client, run)
            if run.status == "stopped":
                await handle.cancel(rpc_timeout=RPC_TIMEOUT)
        except RPCError as error:
            if not is_workflow_gone(error):
                raise


async def _has_finished_its_run(closed: WorkflowHandle[Any, Any]) -> bool:
    """The workflow of a run that has failed ends with an `ApplicationError`. Any other failure is its own."""
    try:
        await closed.result(follow_runs=False, rpc_timeout=RPC_TIMEOUT)
    except WorkflowFailureError as failure:
        return isinstance(failure.cause, ApplicationError)
    return True


async def closed_since(client: Client, since: datetime) -> list[str]:
    """In any way but by completing. To a Temporal on SQL, an open workflow closes in the year 9999."""
    times = f"CloseTime BETWEEN '{since.isoformat()}' AND '2200-01-01T00:00:00Z'"
    query = f"WorkflowType = '{WORKFLOW}' AND {times} AND ExecutionStatus != 'Completed'"
    return [found.id async for found in client.list_workflows(query, rpc_timeout=RPC_TIMEOUT)]


def _stop_by_force(tx: Tx, run_id: int) -> None:
    run = runs.by_id(tx, run_id)
    if run and run.end is None and not run.abandoned and not outbox.is_owed(tx, run_id, "restart"):
        stopping.stop_run(tx, Actor(project_id=run.project_id), run, force=True)
