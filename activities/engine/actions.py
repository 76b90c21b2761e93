"""Runs actions, so that nothing an action does can wedge its run."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta
from typing import Any

from activities.engine.context import EngineContext
from activities.engine.turns import Turn, progress_of, take_turn
from activities.links import Links
from activities.loops import cancel_all
from store import changes
from store.database import Database
from store.runs import executions, stopping
from store.transaction import Row, Tx
from temporal_workflows import limits
from temporal_workflows.engine.messages import Progress, Step
from temporal_workflows.errors import Unavailable
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.contract import Action, Failed, Suspend, as_failed
from temporal_workflows.nodes.results import storable, storable_or_none, timed_out

logger = logging.getLogger(__name__)

_SHUTDOWN_GRACE_SECONDS = 10
_CANCEL_GRACE_SECONDS = 5


class ActionHost:
    """A step's work is not tied to its activity. When Temporal retries one that is alive here, it joins it."""

    def __init__(self, db: Database, links: Links) -> None:
        self._db, self._links = db, links
        self._steps: dict[tuple[str, str, int], asyncio.Task[Progress]] = {}
        self._unrepeatable: set[asyncio.Task[Any] | None] = set()

    async def advance(self, step: Step, caller: str) -> Progress:
        key = caller, step.path, step.attempt
        if key not in self._steps:
            self._steps[key] = asyncio.create_task(self._advance(step, caller))
            self._steps[key].add_done_callback(lambda _: self._steps.pop(key))
        return await asyncio.shield(self._steps[key])

    async def close(self) -> None:
        """An action that cannot be repeated gets a moment to end, since it would otherwise be lost."""
        if unfinished := [task for task in self._steps.values() if task in self._unrepeatable]:
            await asyncio.wait(unfinished, timeout=_SHUTDOWN_GRACE_SECONDS)
        await cancel_all(list(self._steps.values()))

    async def _advance(self, step: Step, caller: str) -> Progress:
        turn = await self._db.write(take_turn, step, caller)
        while isinstance(turn, Turn):
            if not issubclass(turn.node_type, Action):
                return Progress("running", value=turn.config)
            if not turn.node_type.idempotent:
                self._unrepeatable.add(asyncio.current_task())
            try:
                outcome = await self._act(turn, turn.node_type, step)
                turn = await self._db.write(_record, step, turn, outcome)
            finally:
                self._unrepeatable.discard(asyncio.current_task())
        return turn

    async def _act(self, turn: Turn, action: type[Action[Any]], step: Step) -> Any:
        """Returns the action's result, its `Suspend` or a `Failed`. Cancels it when its row ends or it is late."""
        execution = turn.execution
        context = EngineContext(self._db, self._links, turn.run, turn.graph, step, execution)
        with self._db.changes.watch(changes.execution_cut_off(execution.id)) as cut_off:
            work = asyncio.create_task(_call(action, context, turn))
            work.add_done_callback(lambda _: cut_off.set())
            try:
                while True:
                    left = _seconds_left(execution)
                    await cut_off.changed(min(left, changes.POLL_SECONDS))
                    if work.done():
                        return work.result()
                    if _seconds_left(execution) <= 0:
                        return timed_out((execution.deadline - execution.start).total_seconds())
                    if await self._db.read(executions.is_over, execution.id):
                        return None
            finally:
                if work.cancel():
                    await asyncio.wait([work], timeout=_CANCEL_GRACE_SECONDS)


def _seconds_left(execution: Row) -> float:
    return (execution.deadline - datetime.now(UTC)).total_seconds() if execution.deadline else limits.SECONDS


async def _call(action: type[Action[Any]], context: EngineContext, turn: Turn) -> Any:
    execution = turn.execution
    try:
        config = parsed_config(action, turn.config)
        if execution.resumed:
            outcome = await action().resume(context, config, execution.state, execution.event)
        else:
            outcome = await action().run(context, config)
        return _checked_suspension(action, outcome) if isinstance(outcome, Suspend) else storable(outcome)
    except Unavailable:
        # The store's fault is not the node's. Temporal tries the activity again.
        raise
    except BaseException as error:
        current = asyncio.current_task()
        if current and current.cancelling():
            raise
        if not isinstance(error, Failed):
            logger.info('The node "%s" of run #%s raised %s.', execution.path, turn.run.id, type(error).__name__)
        failed = as_failed(error)
        failed.result = storable_or_none(failed.result)
        return failed


def _checked_suspension(action: type[Action[Any]], suspension: Suspend) -> Suspend:
    if action.resume is Action.resume:
        raise Failed(f'The node type "{action.kind}" suspended, and has no `resume` method.', reason="error")
    for duration in (suspension.timeout, suspension.resume_after):
        if duration is not None and abs(duration) > timedelta(seconds=limits.SECONDS):
            raise Failed("A node cannot wait for more than ten years.", reason="error")
    state = storable(suspension.state, "The node's state")
    return Suspend(state, suspension.timeout, suspension.resume_after, str(suspension.why))


def _record(tx: Tx, step: Step, turn: Turn, outcome: Any) -> Turn | Progress:
    execution = turn.execution
    if isinstance(outcome, Failed):
        return progress_of(tx, stopping.give_up(tx, execution, outcome))
    if not isinstance(outcome, Suspend):
        return progress_of(tx, executions.succeed(tx, execution.id, outcome))
    waiting = executions.suspend(tx, execution.id, outcome)
    if waiting and waiting.has_event:
        return take_turn(tx, step, turn.run.temporal_workflow_id)
    return progress_of(tx, waiting)
