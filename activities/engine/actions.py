"""Runs actions, so that nothing an action does can wedge its run."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from temporalio import activity

from activities.engine.context import Services
from activities.engine.invocation import invoke
from activities.engine.turns import Turn, progress_of, take_turn
from activities.loops import cancel_all, write_at_last
from store import changes, secrets
from store.changes import Watch
from store.runs import ending, executions, restarting, stopping
from store.transaction import Row, Tx
from temporal_workflows import limits
from temporal_workflows.engine.messages import Progress, Step
from temporal_workflows.errors import Unavailable
from temporal_workflows.nodes.contract import Action, Failed, Suspend, as_failed
from temporal_workflows.nodes.results import timed_out

_SHUTDOWN_GRACE_SECONDS = 60
_CANCEL_GRACE_SECONDS = 5


@dataclass
class _Step:
    work: asyncio.Task[Progress]
    may_be_left: asyncio.Event
    """Set once another worker could take the step up without losing it."""


class ActionHost:
    """A step's work is not tied to its activity. When Temporal retries one that is alive here, it joins it."""

    def __init__(self, services: Services) -> None:
        self._services, self._db = services, services.db
        self._steps: dict[tuple[str, str, int], _Step] = {}

    async def advance(self, step: Step, caller: str) -> Progress:
        key = caller, step.path, step.attempt
        if (running := self._steps.get(key)) is None:
            may_be_left = asyncio.Event()
            work = asyncio.create_task(self._advance(step, caller, may_be_left))
            work.add_done_callback(lambda _: self._steps.pop(key).may_be_left.set())
            running = self._steps[key] = _Step(work, may_be_left)
        try:
            return await asyncio.shield(running.work)
        except asyncio.CancelledError:
            # Held until then, because the worker that got the next try would find the action lost.
            if activity.is_worker_shutdown():
                await _leave(running)
            raise

    async def close(self) -> None:
        await asyncio.gather(*map(_leave, list(self._steps.values())))
        await self._services.evaluator.close()

    async def _advance(self, step: Step, caller: str, may_be_left: asyncio.Event) -> Progress:
        with self._db.changes.watch(changes.ended_from_outside(step.run_id, step.path)) as watch:
            is_new = step.new_in_graph is not None and activity.info().attempt == 1
            turn = await self._db.write(_first_turn, self._services, step, caller, is_new=is_new)
            while isinstance(turn, Turn):
                if not issubclass(turn.node_type, Action):
                    return await self._open_control(turn)
                if turn.node_type.is_repeatable(turn.config):
                    may_be_left.set()
                outcome = await self._outcome(turn, turn.node_type, watch)
                is_over = isinstance(outcome, Progress)
                turn = outcome if is_over else await write_at_last(self._db, _record, turn, outcome)
        may_be_left.set()
        if turn.error and turn.error.reason == "timeout":
            # A subflow that ran out of time is only being stopped, and nothing may follow it until it has ended.
            await self._db.until(changes.run_changed(step.run_id), _is_quiet, step)
        return turn

    async def _open_control(self, turn: Turn) -> Progress:
        try:
            _ = turn.parsed_config
        except Exception as error:
            return await self._db.write(_fail, turn.execution, as_failed(error))
        token = turn.execution.callback_token
        return Progress("running", value=turn.config, callback_url=token and self._services.links.callback(token))

    async def _outcome(self, turn: Turn, action: type[Action[Any]], watch: Watch) -> Any:
        """The action's result, `Suspend` or `Failed`. It is cancelled when it is late, or when its row has ended."""
        execution = turn.execution
        work = asyncio.create_task(invoke(action, turn))
        work.add_done_callback(lambda _: watch.set())
        try:
            while True:
                await watch.changed(min(_seconds_left(execution), changes.POLL_SECONDS))
                if work.done():
                    return work.result()
                if _seconds_left(execution) <= 0:
                    return timed_out((execution.deadline - execution.start).total_seconds())
                with suppress(Unavailable):
                    if ended := await self._db.read(_progress_if_ended, execution.id):
                        return ended
        finally:
            if work.cancel():
                await asyncio.wait([work], timeout=_CANCEL_GRACE_SECONDS)


async def _leave(step: _Step) -> None:
    """An action that cannot be repeated gets time to end, since it would otherwise be lost."""
    with suppress(TimeoutError):
        await asyncio.wait_for(step.may_be_left.wait(), _SHUTDOWN_GRACE_SECONDS)
    await cancel_all([step.work])


def _first_turn(tx: Tx, services: Services, step: Step, caller: str, *, is_new: bool) -> Turn | Progress:
    """A workflow that is behind its run is left waiting until a new one replaces it."""
    if is_new and restarting.restart_if_begun(tx, step, caller):
        return Progress("waiting")
    return take_turn(tx, services, step, caller)


def _progress_if_ended(tx: Tx, execution_id: int) -> Progress | None:
    execution = executions.by_id(tx, execution_id)
    return None if execution and execution.end is None else progress_of(tx, execution)


def _seconds_left(execution: Row) -> float:
    return (execution.deadline - datetime.now(UTC)).total_seconds() if execution.deadline else limits.SECONDS


def _is_quiet(tx: Tx, step: Step) -> bool:
    execution = executions.by_step(tx, step)
    return execution is None or ending.are_quiet(tx, [execution.id])


def _fail(tx: Tx, execution: Row, failed: Failed) -> Progress:
    return progress_of(tx, stopping.give_up(tx, execution, failed))


def _record(tx: Tx, turn: Turn, outcome: Any) -> Turn | Progress:
    ctx, execution = turn.ctx, turn.execution
    if isinstance(outcome, Failed):
        return _fail(tx, execution, outcome)
    if not isinstance(outcome, Suspend):
        return progress_of(tx, executions.succeed(tx, execution.id, outcome))
    waiting = executions.suspend(tx, execution.id, outcome)
    if ctx.revealed and waiting and waiting.end is None:
        secrets.masks(tx, secrets.of_run(ctx.run.project_id, ctx.run.id), str(execution.id), adding=ctx.revealed)
    if waiting and waiting.has_event:
        return take_turn(tx, ctx.services, ctx.step, ctx.run.temporal_workflow_id)
    return progress_of(tx, waiting)
