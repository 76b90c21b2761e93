"""Every way in which work is cut short. SQL decides at once; processes and Temporal follow."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import ColumnElement, select

from store import changes
from store.people.events import Actor, record
from store.resources.revisions import graph_of
from store.runs import approvals, children, ending, executions, outbox, runs
from store.tables import executions as execution_table
from store.tables import tasks as task_table
from store.tasks import endings
from store.tasks.statuses import UNFINISHED as TASK_UNFINISHED
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import CUT_SHORT, Step
from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.contract import Failed, Failure


def stop_run(tx: Tx, actor: Actor, run: Row, *, force: bool) -> None:
    if run.abandoned and run.end is None:
        # Only its tasks are left, and force can still cut their grace short.
        if force:
            runs.update(tx, run.id, stops=endings.with_stop(run.stops, actor.username, force=True))
        abandon(tx, run.id, force=force)
        return
    if run.status not in (*runs.ACTIVE, "stopped"):
        raise Invalid(f'The run has already ended with the status "{run.status}".')
    if run.end is not None or (run.status == "stopped" and not force):
        return
    if run.status != "stopped":
        runs.update(tx, run.id, status="stopped", stopped_by=actor.user_id)
    runs.update(tx, run.id, stops=endings.with_stop(run.stops, actor.username, force=force))
    if force:
        _note_cleanup_under_way(tx, run)
        abandon(tx, run.id, force=True)
    else:
        _cut_off(tx, run.id, ~execution_table.c.cleanup)
    outbox.send(tx, run.id, "terminate" if force else "cancel")
    name = f"{graph_of(tx, run).workflow.name} #{run.id}"
    record(tx, actor, "workflow_run", run.id, name, "stopped by force" if force else "stopped")


def _note_cleanup_under_way(tx: Tx, run: Row) -> None:
    under_way = execution_table.c.run_id == run.id, execution_table.c.cleanup, ~execution_table.c.is_call
    newest = (
        select(execution_table.c.path).where(*under_way, executions.UNFINISHED).order_by(execution_table.c.id.desc())
    )
    if not run.error and (path := tx.scalar(newest.limit(1))):
        runs.update(tx, run.id, error=asdict(Failure("", "error", f'{CUT_SHORT} by a forced Stop, at "{path}".')))


def abandon(tx: Tx, run_id: int, *, force: bool) -> None:
    """Stop all that the run has, clean-up included. Its workflow will not be there to finish it."""
    runs.update(tx, run_id, abandoned=True, stalled=None)
    _cut_off(tx, run_id, force=force)
    ending.end_if_abandoned(tx, run_id)


def lose_run(tx: Tx, run_id: int, cause: str) -> None:
    """For a run that no workflow can take further. Its tasks get their grace."""
    run = runs.by_id(tx, run_id)
    if run and run.end is None and not run.abandoned:
        status = "failed" if run.status in runs.ACTIVE else run.status
        runs.update(tx, run_id, status=status, error=run.error or asdict(Failure("", "lost", cause)))
        abandon(tx, run_id, force=False)


def refuses_work(run: Row | None, *, cleanup: bool) -> bool:
    return run is None or run.end is not None or run.abandoned or (run.status == "stopped" and not cleanup)


def cut_off_steps(tx: Tx, run: Row, steps: Sequence[Step]) -> list[int]:
    """Returns the ids of the executions, whose processes may take a while to die."""
    ids = []
    for step in steps:
        execution = executions.by_step(tx, step)
        # Its activity may still be on its way. A stopped row keeps it from starting anything.
        if execution is None and not refuses_work(run, cleanup=step.cleanup):
            execution = executions.create(tx, step)
        if execution is not None:
            ids.append(execution.id)
    _cut_off(tx, run.id, execution_table.c.id.in_(ids))
    return ids


def cut_off_leftovers(tx: Tx, run_id: int) -> None:
    _cut_off(tx, run_id)


def give_up(tx: Tx, execution: Row, failed: Failed) -> Row:
    """Fail an execution from outside, as its timeout does."""
    _release(tx, execution.run_id, [execution.id], force=False)
    return executions.fail(tx, execution.id, failed)


def _cut_off(tx: Tx, run_id: int, *chosen: ColumnElement[bool], force: bool = False) -> None:
    statement = execution_table.update().where(execution_table.c.run_id == run_id, executions.UNFINISHED, *chosen)
    stopped = tx.all(statement.values(status="stopped", end=tx.now).returning(*execution_table.c["id", "path"]))
    tx.announce(changes.run_changed(run_id), *(changes.ended_from_outside(run_id, row.path) for row in stopped))
    ids: Sequence[int] = [row.id for row in stopped]
    if force:
        # What an earlier Stop cut off may still be within its grace.
        ids = tx.scalars(select(execution_table.c.id).where(execution_table.c.run_id == run_id))
    if ids:
        _release(tx, run_id, ids, force=force)


def _release(tx: Tx, run_id: int, execution_ids: Sequence[int], *, force: bool) -> None:
    """End what these executions opened."""
    approvals.reject_pending(tx, run_id, execution_ids)
    for task in tx.all(select(task_table).where(task_table.c.execution_id.in_(execution_ids), TASK_UNFINISHED)):
        endings.request_stop(tx, task, force=force)
    for child in children.of_executions(tx, execution_ids):
        if child.end is None:
            stop_run(tx, Actor(project_id=child.project_id), child, force=force)
