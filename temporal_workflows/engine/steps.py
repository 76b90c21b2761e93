"""Drives one step through its activity, and through any waits, to its end."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from temporal_workflows.engine.catch_up import NEW_WORK, StoredStep
from temporal_workflows.engine.messages import Progress, Step
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.stopping import uninterrupted
from temporal_workflows.engine.waiting import Wait
from temporal_workflows.graph.paths import is_in_branch
from temporal_workflows.nodes.contract import Failure

_CUT_OFF = "It was cut off before the run's workflow was started again, and the run cannot go on without it."


class StepDriver:
    def __init__(self, run: RunState, step: Step, lane: asyncio.Semaphore) -> None:
        self._run, self._step, self._lane = run, step, lane
        self._activity: asyncio.Future[Progress] | None = None
        self._stored = run.catch_up.stored(step.path, step.attempt)

    async def drive(self) -> Progress:
        """Returns once an action has ended, or a control node is open and ready to run."""
        if self._stored and self._stored.state != "unsettled":
            return await self._recall(self._stored)
        await self._run.catch_up.wait_for(NEW_WORK)
        waiters = self._run.waiters
        with waiters.listening(self._step.path) as woken:
            while (progress := await self._advance()).status == "waiting":
                waiters.note_wait(self._step.path, wait := Wait(**progress.value or {}))
                await self._wait(woken, progress.wait_seconds)
                if wait.nonce:
                    # After an outage, a vote that came in time arrives together with the timeout.
                    await waiters.signals_heard()
                woken.clear()
        self._run.halted |= progress.run_over
        if self._stored and progress.status == "stopped" and not progress.run_over:
            # The stored results gave no cause to cancel it again. A limit of the earlier workflow is such a case.
            self._run.halt(Failure(self._step.path, "lost", _CUT_OFF))
        # Stop commits in SQL before its cancel arrives, so the step's processes may still be alive. An opener
        # must not clean up until they are dead. For a node of the main flow, the run's end waits for that.
        if progress.status == "stopped" and (self._step.call or is_in_branch(self._step.path)):
            raise asyncio.CancelledError
        return progress

    async def _recall(self, stored: StoredStep) -> Progress:
        store, catch_up = self._run.store, self._run.catch_up
        with catch_up.asking():
            async with self._lane:
                is_entered = stored.state == "entered"
                self._activity = store.reenter(self._step) if is_entered else store.advance(self._step, self._lane)
                progress = await asyncio.shield(self._activity)
        if not is_entered:
            await catch_up.wait_for(stored.turn)
        return progress

    async def _advance(self) -> Progress:
        async with self._lane:
            self._run.admit(self._step)
            is_new = self._activity is None and self._stored is None
            step = replace(self._step, new_in_graph=self._run.graph_key) if is_new else self._step
            self._activity = self._run.store.advance(step, self._lane)
            return await asyncio.shield(self._activity)

    async def _wait(self, woken: asyncio.Event, seconds: float | None) -> None:
        """A `wait_condition` for each node would be checked on every event, which is quadratic."""
        if woken.is_set() or seconds is None:
            await woken.wait()
            return
        timer = asyncio.create_task(self._run.runtime.sleep(max(seconds, 0.001), self._step.path))
        timer.add_done_callback(lambda done: None if done.cancelled() else woken.set())
        try:
            await woken.wait()
        finally:
            timer.cancel()

    @asynccontextmanager
    async def cut_off_if_stopped(self) -> AsyncIterator[None]:
        """A cancellation leaves this block only when nothing of the step is left running."""
        try:
            yield
        except asyncio.CancelledError:
            if self._activity is not None:
                await uninterrupted(asyncio.gather(self._run.store.cut_off(self._step), self._activity))
            elif self._stored:
                await uninterrupted(self._run.store.cut_off(self._step))
            raise
