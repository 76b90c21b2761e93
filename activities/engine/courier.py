"""The sweeper: tells Temporal what the store has committed, until Temporal has confirmed it."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta

from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from activities.loops import RETRY_SECONDS, cancel_all, on_each_change
from store import changes
from store.database import Database
from store.resources.revisions import graph_of
from store.runs import outbox
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import WAKE_SIGNAL, WORKFLOW
from temporal_workflows.graph.stored import Graph

logger = logging.getLogger(__name__)

RPC_TIMEOUT = timedelta(seconds=10)
_MOST_AT_ONCE = 200
# After a restart, a run's whole history is replayed within one workflow task. If that does not fit, the run never
# goes on. A longer timeout only lengthens the pause after a crash in the middle of such a task.
_TASK_TIMEOUT = timedelta(seconds=10)
_REPLAY_PER_EXECUTION = timedelta(milliseconds=6)


def is_workflow_gone(error: RPCError) -> bool:
    """A missing namespace has the same status, and says nothing about the workflow."""
    return error.status == RPCStatusCode.NOT_FOUND and "namespace" not in error.message.lower()


def _owed(tx: Tx, busy_runs: set[int]) -> list[tuple[list[Row], Graph]]:
    by_run: dict[int, list[Row]] = defaultdict(list)
    for message in outbox.pending(tx, busy_runs):
        by_run[message.run_id].append(message)
    chosen = list(by_run.values())[: _MOST_AT_ONCE - len(busy_runs)]
    return [(messages, graph_of(tx, messages[0])) for messages in chosen]


class Courier:
    """Each run's messages go in order. Runs do not wait for each other."""

    def __init__(
        self, db: Database, client: Client, task_queue: str, reconcile: Callable[[list[str]], Awaitable[None]]
    ) -> None:
        self._db, self._client, self._task_queue, self._reconcile = db, client, task_queue, reconcile
        self._deliveries: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            await on_each_change(self._db, changes.OUTBOX, self._dispatch)
        finally:
            await cancel_all(self._deliveries.values())

    async def _dispatch(self) -> None:
        for messages, graph in await self._db.read(_owed, set(self._deliveries)):
            run_id = messages[0].run_id
            self._deliveries[run_id] = asyncio.create_task(self._deliver(run_id, messages, graph))

    async def _deliver(self, run_id: int, messages: Sequence[Row], graph: Graph) -> None:
        try:
            await self._send(messages, graph)
            await self._db.write(outbox.confirm, [message.id for message in messages])
        except Exception as error:
            logger.warning("Temporal will be told again about run #%s: %r", run_id, error)
            await asyncio.sleep(RETRY_SECONDS)
        del self._deliveries[run_id]
        self._db.changes.announce([changes.OUTBOX])

    async def _send(self, messages: Sequence[Row], graph: Graph) -> None:
        actions = {message.action for message in messages}
        if "start" in actions:
            await self._start(messages[0], graph)
        handle = self._client.get_workflow_handle(messages[0].temporal_workflow_id)
        try:
            if "terminate" in actions:
                return await handle.terminate(reason="Stopped by force.", rpc_timeout=RPC_TIMEOUT)
            if "cancel" in actions:
                await handle.cancel(rpc_timeout=RPC_TIMEOUT)
            if paths := [message.path for message in messages if message.action == "wake"]:
                await handle.signal(WAKE_SIGNAL, paths, rpc_timeout=RPC_TIMEOUT)
        except RPCError as error:
            if not is_workflow_gone(error):
                raise
            # Its run may still be open. A deleted workflow is in no list, so only the slow round would find it.
            await self._reconcile([handle.id])

    async def _start(self, message: Row, graph: Graph) -> None:
        try:
            await self._client.start_workflow(
                WORKFLOW,
                message.run_id,
                id=message.temporal_workflow_id,
                task_queue=self._task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                static_summary=f"Run #{message.run_id}",
                task_timeout=_TASK_TIMEOUT + _REPLAY_PER_EXECUTION * graph.most_executions,
                request_eager_start=True,
                rpc_timeout=RPC_TIMEOUT,
            )
        except WorkflowAlreadyStartedError:
            logger.debug("Run #%s was started before.", message.run_id)
