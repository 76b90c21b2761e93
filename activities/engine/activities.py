"""The activities that the workflow calls. Each takes ids, trusts only the store, and is safe to repeat."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from activities.engine.actions import ActionHost
from activities.engine.turns import progress_of
from activities.log_context import logging_about
from store import changes
from store.authority import steps as authority
from store.database import Database
from store.people.events import Actor
from store.resources.revisions import graph_of
from store.runs import executions, restarting, runs, stopping
from store.runs.ending import are_quiet, finish, is_quiet
from store.transaction import Row, Tx
from temporal_workflows.engine import messages
from temporal_workflows.engine.messages import Closing, Progress, RunEnding, Step, Topology
from temporal_workflows.engine.runtime import HEARTBEAT_TIMEOUT, HEARTBEATS_PER_TIMEOUT
from temporal_workflows.errors import Unavailable
from temporal_workflows.nodes.contract import Failed


@contextmanager
def _working_on(run_id: int) -> Iterator[None]:
    """The first heartbeat comes after a delay, so a quick activity costs Temporal no extra write."""
    logging_about(run_id=run_id)
    loop = asyncio.get_running_loop()
    pause = (activity.info().heartbeat_timeout or HEARTBEAT_TIMEOUT).total_seconds() / HEARTBEATS_PER_TIMEOUT
    timer: asyncio.TimerHandle

    def beat() -> None:
        nonlocal timer
        activity.heartbeat()
        timer = loop.call_later(pause, beat)

    timer = loop.call_later(pause, beat)
    try:
        yield
    except asyncio.CancelledError:
        # The worker is shutting down, or Temporal gave this try up. Neither is a fault, and the next try goes on.
        raise ApplicationError("The worker let go of it.", category=ApplicationErrorCategory.BENIGN) from None
    except Unavailable as error:
        # The worker's loops log an outage. A traceback for each try of each activity would bury that.
        raise ApplicationError(str(error), category=ApplicationErrorCategory.BENIGN) from None
    finally:
        timer.cancel()


def _caller() -> str:
    return activity.info().workflow_id or ""


class RunActivities:
    def __init__(self, db: Database, host: ActionHost) -> None:
        self._db, self._host = db, host

    def all(self) -> Sequence[Callable[..., Any]]:
        steps = self.advance_node, self.close_control, self.cut_off
        return self.load_run, *steps, self.stop_run, self.reach_store, self.finish_run

    @activity.defn(name=messages.LOAD_RUN)
    async def load_run(self, run_id: int) -> Topology:
        """For a run that an earlier release started."""
        with _working_on(run_id):
            return await self._db.read(_load, run_id, _caller())

    @activity.defn(name=messages.ADVANCE_NODE)
    async def advance_node(self, step: Step) -> Progress:
        with _working_on(step.run_id):
            return await self._host.advance(step, _caller())

    @activity.defn(name=messages.CLOSE_CONTROL)
    async def close_control(self, closing: Closing) -> Progress:
        with _working_on(closing.step.run_id):
            return await self._db.write(_close_control, closing, _caller())

    @activity.defn(name=messages.CUT_OFF)
    async def cut_off(self, steps: list[Step]) -> None:
        run_id = steps[0].run_id
        with _working_on(run_id):
            ids = await self._db.write(_cut_off, steps, _caller())
            await self._db.until(changes.run_changed(run_id), are_quiet, ids)

    @activity.defn(name=messages.STOP_RUN)
    async def stop_run(self, run_id: int) -> None:
        with _working_on(run_id):
            await self._db.write(_stop_from_temporal, run_id, _caller())

    @activity.defn(name=messages.REACH_STORE)
    async def reach_store(self, run_id: int) -> None:
        with _working_on(run_id):
            await self._db.read(runs.by_id, run_id)

    @activity.defn(name=messages.FINISH_RUN)
    async def finish_run(self, ending: RunEnding) -> str:
        with _working_on(ending.run_id):
            known = ending.executions
            if known is not None and await self._db.write(
                restarting.restart_if_further, ending.run_id, known, _caller()
            ):
                raise Unavailable("A new workflow takes the run over.")
            while not (status := await self._db.write(_finish, ending, _caller())):
                await self._db.until(changes.run_changed(ending.run_id), is_quiet, ending.run_id)
            return status


def _load(tx: Tx, run_id: int, caller: str) -> Topology:
    if (run := runs.driven_by(tx, run_id, caller)) is None:
        raise ApplicationError(f"The store has no run #{run_id} for this workflow.", non_retryable=True)
    return graph_of(tx, run).topology


def _close_control(tx: Tx, closing: Closing, caller: str) -> Progress:
    run = runs.driven_by(tx, closing.step.run_id, caller)
    execution: Row = run and executions.by_step(tx, closing.step)
    if execution is None or execution.end is not None:
        return progress_of(tx, execution)
    if not authority.admits_closing(tx, run, execution, succeeded=closing.error is None, result=closing.result):
        return progress_of(tx, None)
    if closing.error is None:
        return progress_of(tx, executions.succeed(tx, execution.id, closing.result))
    return progress_of(tx, executions.fail(tx, execution.id, Failed(closing.error, result=closing.result)))


def _cut_off(tx: Tx, steps: list[Step], caller: str) -> list[int]:
    """Stopping a step that has not begun leaves a row, from which a clean-up could follow, so it must be due."""
    if (run := runs.driven_by(tx, steps[0].run_id, caller)) is None:
        return []
    graph = graph_of(tx, run)
    own = [step for step in steps if step.run_id == run.id and authority.may_be_stopped(tx, run, graph, step)]
    return stopping.cut_off_steps(tx, run, own)


def _stop_from_temporal(tx: Tx, run_id: int, caller: str) -> None:
    run = runs.driven_by(tx, run_id, caller)
    if run and run.status in runs.ACTIVE:
        stopping.stop_run(tx, Actor(project_id=run.project_id), run, force=False)


def _finish(tx: Tx, ending: RunEnding, caller: str) -> str | None:
    """None means that it must be asked again, once no process of the run is alive."""
    if (run := runs.driven_by(tx, ending.run_id, caller)) is None:
        return "stopped"
    if run.status in runs.ACTIVE and ending.error is None and not authority.admits_success(tx, run):
        return None
    stopping.cut_off_leftovers(tx, run.id)
    return finish(tx, run, ending.error, ending.output) if is_quiet(tx, run.id) else None
