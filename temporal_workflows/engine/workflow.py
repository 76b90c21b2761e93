"""The one Temporal workflow. It gets a run's id and the shape of its graph, and the store has everything else."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from temporal_workflows.engine.console import Console
from temporal_workflows.engine.messages import RESTART_MEMO, WAKE_SIGNAL, WORKFLOW, Topology
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.runtime import TemporalRuntime
from temporal_workflows.engine.signal_messages import APPROVAL_SIGNAL, PENDING_APPROVALS_QUERY
from temporal_workflows.engine.signals import SignalQueue
from temporal_workflows.engine.whole_run import run_to_its_end
from temporal_workflows.nodes.contract import NodeTypes

_CANCEL_ARRIVAL_SECONDS = 30


@workflow.defn(name=WORKFLOW)
class RunWorkflow:
    node_types: ClassVar[NodeTypes] = {}
    """Temporal makes the instances, so the worker hands the registry over here."""

    @workflow.init
    def __init__(self, run_id: int, topology: Topology | None = None) -> None:
        self._run = RunState(run_id, TemporalRuntime())
        self._signals = SignalQueue(self._run)

    @workflow.run
    async def run(self, run_id: int, topology: Topology | None = None) -> str:
        # Temporal's cancel interrupts this task alone. The work notices it, and ends in order.
        work = asyncio.create_task(self._run_to_its_end(topology))
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(work)
        status = work.result()
        if status == "stopped" and self._run.runtime.is_cancelled():
            raise asyncio.CancelledError
        if status != "success":
            raise ApplicationError(str(self._run.error or f"The run is {status}."), non_retryable=True)
        return status

    @workflow.signal(dynamic=True)
    def on_signal(self, name: str, arguments: Sequence[RawValue]) -> None:
        """A typed handler would wedge the run on a signal with two arguments, or none."""
        self._signals.receive(name, [argument.payload for argument in arguments])

    @workflow.update(dynamic=True)
    def on_update(self, name: str, arguments: Sequence[RawValue]) -> None:
        """The way in for wake-ups once a flood has used up the signals that Temporal lets a workflow have."""
        self.on_signal(name, arguments)

    @on_update.validator
    def check_update(self, name: str, arguments: Sequence[RawValue]) -> None:
        if name != WAKE_SIGNAL:
            raise ApplicationError(f'A run takes no updates. Send the signal "{APPROVAL_SIGNAL}".')

    @workflow.query(name=PENDING_APPROVALS_QUERY, description="The path and nonce of each open approval.")
    def pending_approvals(self) -> list[dict[str, str]]:
        return [{"path": path, "nonce": nonce} for path, nonce in self._run.waiters.nonces.items()]

    async def _run_to_its_end(self, topology: Topology | None) -> str:
        console = Console(self._run.waiters)
        following = asyncio.create_task(console.follow())
        past = await self._run.store.recall() if workflow.memo_value(RESTART_MEMO, False) else None
        status = await run_to_its_end(self._run, topology or await self._run.store.load(), self.node_types, past)
        following.cancel()
        console.close(status)
        await self._run.waiters.signals_heard()
        if status == "stopped":
            # Stop commits in SQL first. Its cancel follows, and lets Temporal show the run as cancelled.
            with suppress(TimeoutError):
                await workflow.wait_condition(
                    self._run.runtime.is_cancelled,
                    timeout=_CANCEL_ARRIVAL_SECONDS,
                    timeout_summary="Wait for the cancel",
                )
        return status
