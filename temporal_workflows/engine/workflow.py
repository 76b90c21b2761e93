"""The one Temporal workflow. It gets a run's id, and the store has everything else."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from temporal_workflows import limits
from temporal_workflows.engine.flow import Frame
from temporal_workflows.engine.interpreter import Interpreter
from temporal_workflows.engine.messages import WAKE_SIGNAL, WORKFLOW, RunEnding
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.stopping import stop_all
from temporal_workflows.nodes.contract import NodeTypes

_CANCEL_ARRIVAL_SECONDS = 30


@workflow.defn(name=WORKFLOW)
class RunWorkflow:
    node_types: ClassVar[NodeTypes] = {}
    """Temporal makes the instances, so the worker hands the registry over here."""

    @workflow.init
    def __init__(self, run_id: int) -> None:
        self._run = RunState(run_id)

    @workflow.run
    async def run(self, run_id: int) -> str:
        # Temporal's cancel interrupts this task alone. The work notices it, and ends in order.
        work = asyncio.create_task(self._run_to_its_end())
        while not work.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(work)
        status = work.result()
        if status == "stopped" and _cancel_requested():
            raise asyncio.CancelledError
        if status != "success":
            raise ApplicationError(str(self._run.error or f"The run is {status}."), non_retryable=True)
        return status

    @workflow.signal(dynamic=True)
    def on_signal(self, name: str, arguments: Sequence[RawValue]) -> None:
        """Anyone who reaches Temporal can send anything, and an exception here would wedge the run."""
        if name == WAKE_SIGNAL:
            with suppress(Exception):
                for path in workflow.payload_converter().from_payload(arguments[0].payload):
                    self._run.waiters.wake(path)

    async def _run_to_its_end(self) -> str:
        run = self._run
        interpreter = Interpreter(run, await run.store.load(), self.node_types)
        main = asyncio.create_task(interpreter.run_pass(Frame()))
        await workflow.wait_condition(lambda: main.done() or run.is_over_for(cleanup=False))
        await self._wind_down(main)
        status = await run.store.finish(RunEnding(run.store.run_id, run.error, run.output))
        if status == "stopped":
            # Stop commits in SQL first. Its cancel follows, and lets Temporal show the run as cancelled.
            with suppress(TimeoutError):
                await workflow.wait_condition(_cancel_requested, timeout=_CANCEL_ARRIVAL_SECONDS)
        return status

    async def _wind_down(self, main: asyncio.Task[object]) -> None:
        run = self._run
        main.cancel()
        if _cancel_requested():
            await run.store.stop_run()
        # The clock of the clean-up starts with its first branch, after the stopped tasks have had their grace.
        await workflow.wait_condition(lambda: main.done() or bool(run.cleanups))
        if not main.done():
            await workflow.wait([main], timeout=limits.CLEANUP_SECONDS)
            run.cleanup_expired = True
            await stop_all([*run.cleanups, main])
        if not main.cancelled():
            main.result()


def _cancel_requested() -> bool:
    return workflow.cancellation_reason() is not None
