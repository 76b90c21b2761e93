"""The sweeper: tells Temporal what the store has committed, until Temporal has confirmed it."""

import asyncio
import logging
import secrets
import uuid
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta

from temporalio.api.common.v1 import Payloads, WorkflowExecution
from temporalio.api.workflowservice.v1 import SignalWorkflowExecutionRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from activities.log_context import logging_about
from activities.loops import RETRY_SECONDS, cancel_all, on_each_change
from store import changes
from store.database import Database
from store.runs import outbox
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import EVERY_PATH, WAKE_SIGNAL

logger = logging.getLogger(__name__)

RPC_TIMEOUT = timedelta(seconds=10)
_MOST_AT_ONCE = 200


def is_workflow_gone(error: RPCError) -> bool:
    """A missing namespace has the same status, and says nothing about the workflow."""
    return error.status == RPCStatusCode.NOT_FOUND and "namespace" not in error.message.lower()


def _owed(tx: Tx, courier: str, busy_runs: set[int]) -> list[list[Row]]:
    by_run: dict[int, list[Row]] = defaultdict(list)
    for message in outbox.pending(tx, courier, busy_runs):
        by_run[message.run_id].append(message)
    return list(by_run.values())[: _MOST_AT_ONCE - len(busy_runs)]


def _claim_owed(tx: Tx, courier: str, busy_runs: set[int]) -> list[list[Row]]:
    owed = _owed(tx, courier, busy_runs)
    outbox.claim(tx, courier, [message.id for messages in owed for message in messages])
    return owed


def _confirm(tx: Tx, messages: Sequence[Row], wake_id: str) -> None:
    outbox.confirm(tx, [message.id for message in messages])
    if any(message.action == "wake" for message in messages):
        outbox.note_wake(tx, messages[0].run_id, wake_id)


class Courier:
    """Each run's messages go in order. Runs do not wait for each other."""

    def __init__(
        self,
        db: Database,
        client: Client,
        start: Callable[[int, bool], Awaitable[None]],
        reconcile: Callable[[list[str]], Awaitable[None]],
    ) -> None:
        self._db, self._client, self._start, self._reconcile = db, client, start, reconcile
        self._deliveries: dict[int, asyncio.Task[None]] = {}
        self._name = secrets.token_hex(8)

    async def run(self) -> None:
        try:
            await on_each_change(self._db, changes.OUTBOX, self._dispatch)
        finally:
            await cancel_all(self._deliveries.values())

    async def _dispatch(self) -> None:
        owed = await self._db.read(_owed, self._name, set(self._deliveries))
        if owed and self._db.is_shared:
            owed = await self._db.write(_claim_owed, self._name, set(self._deliveries))
        for messages in owed:
            run_id = messages[0].run_id
            self._deliveries[run_id] = asyncio.create_task(self._deliver(run_id, messages))

    async def _deliver(self, run_id: int, messages: Sequence[Row]) -> None:
        logging_about(run_id=run_id)
        try:
            await self._send(messages, wake_id := str(uuid.uuid4()))
            await self._db.write(_confirm, messages, wake_id)
        except Exception as error:
            logger.warning("Temporal will be told again about run #%s: %r", run_id, error)
            await asyncio.sleep(RETRY_SECONDS)
        del self._deliveries[run_id]
        self._db.changes.announce([changes.OUTBOX])

    async def _send(self, messages: Sequence[Row], wake_id: str) -> None:
        actions = {message.action for message in messages}
        if actions & {"start", "restart"}:
            await self._start(messages[0].run_id, "restart" in actions)
        handle = self._client.get_workflow_handle(messages[0].temporal_workflow_id)
        try:
            if "terminate" in actions:
                return await handle.terminate(reason="Stopped by force.", rpc_timeout=RPC_TIMEOUT)
            if "cancel" in actions:
                await handle.cancel(rpc_timeout=RPC_TIMEOUT)
            if paths := [message.path for message in messages if message.action == "wake"]:
                await repeat_last_wake(self._client, messages[0])
                if not await _signal_wake(self._client, handle.id, paths, wake_id):
                    # Updates are counted apart from signals.
                    await asyncio.wait_for(handle.execute_update(WAKE_SIGNAL, paths), RPC_TIMEOUT.total_seconds())
        except RPCError as error:
            if not is_workflow_gone(error):
                raise
            # Its run may still be open. A deleted workflow is in no list, so only the slow round would find it.
            await self._reconcile([handle.id])


async def repeat_last_wake(client: Client, run: Row) -> None:
    """Temporal drops a signal whose request id it knows, so only a workflow that has lost wake-ups gets this one."""
    if run.last_wake:
        await _signal_wake(client, run.temporal_workflow_id, [EVERY_PATH], run.last_wake)


async def _signal_wake(client: Client, workflow_id: str, paths: list[str], request_id: str) -> bool:
    """False if a flood has used up the workflow's signals. The SDK's own call takes no request id."""
    request = SignalWorkflowExecutionRequest(
        namespace=client.namespace,
        workflow_execution=WorkflowExecution(workflow_id=workflow_id),
        signal_name=WAKE_SIGNAL,
        input=Payloads(payloads=await client.data_converter.encode([paths])),
        identity=client.identity,
        request_id=request_id,
    )
    try:
        await client.workflow_service.signal_workflow_execution(request, retry=True, timeout=RPC_TIMEOUT)
    except RPCError as error:
        if "limit for signal events" not in error.message:
            raise
        return False
    return True
