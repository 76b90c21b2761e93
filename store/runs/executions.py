"""The life of one execution: running, perhaps waiting for events, then final for good."""

import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, func, select

from store import changes
from store.runs import outbox
from store.tables import executions, runs, tasks
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Step
from temporal_workflows.nodes.contract import Failed, Suspend

UNFINISHED = executions.c.end.is_(None)
ORIGIN = func.coalesce(executions.c.kept_from_execution_id, executions.c.id)
"""The execution that did the work, and so has the task or the subflow."""
SUBFLOW = select(runs.c.id).where(runs.c.parent_execution_id == ORIGIN).scalar_subquery()

_BY_ID = select(executions).where(executions.c.id == bindparam("id"))
_AT_PATH = executions.c.run_id == bindparam("run_id"), executions.c.path == bindparam("path")
_BY_STEP = select(executions).where(*_AT_PATH, executions.c.attempt == bindparam("attempt"))
_INSERT = executions.insert().returning(executions)
_UPDATE = executions.update().where(executions.c.id == bindparam("execution_id"), UNFINISHED)
_UPDATE_ROW = _UPDATE.returning(executions)
_DELIVER = _UPDATE.returning(executions.c.run_id, executions.c.path, executions.c.status)
_ATTEMPTS = (
    select(
        *executions.c["id", "node_id", "path", "attempt", "status", "user_id", "after_task_id", "producers"],
        tasks.c.id.label("task_id"),
    )
    .outerjoin(tasks, tasks.c.execution_id == executions.c.id)
    .where(executions.c.run_id == bindparam("run_id"))
    .order_by(executions.c.path, executions.c.attempt)
)
_AT_ONE_PATH = _ATTEMPTS.where(executions.c.path == bindparam("path"))
_AT_PATHS = _ATTEMPTS.where(executions.c.path.in_(bindparam("paths", expanding=True)))


def by_id(tx: Tx, execution_id: int) -> Row | None:
    return tx.first(_BY_ID, id=execution_id)


def by_step(tx: Tx, step: Step) -> Row | None:
    return tx.first(_BY_STEP, run_id=step.run_id, path=step.path, attempt=step.attempt)


def at_paths(tx: Tx, run_id: int, paths: Sequence[str]) -> dict[str, Row]:
    """The last attempt at each path, without its large columns."""
    if len(paths) == 1:
        return {row.path: row for row in tx.all(_AT_ONE_PATH, run_id=run_id, path=paths[0])}
    return {row.path: row for row in tx.all(_AT_PATHS, run_id=run_id, paths=paths)}


def is_over(tx: Tx, execution_id: int) -> bool:
    execution = by_id(tx, execution_id)
    return execution is None or execution.end is not None


def create(tx: Tx, step: Step, *, timeout_seconds: int | None = None, callback: bool = False, **columns: Any) -> Row:
    tx.announce(changes.run_changed(step.run_id))
    return tx.one(
        _INSERT,
        run_id=step.run_id,
        node_id=step.node_id,
        path=step.path,
        attempt=step.attempt,
        cleanup=step.cleanup,
        status="running",
        start=tx.now,
        deadline=tx.now + timedelta(seconds=timeout_seconds) if timeout_seconds else None,
        callback_token=secrets.token_urlsafe(32) if callback else None,
        called_back=False,
        has_event=False,
        resumed=False,
        is_call=step.call is not None,
        **columns,
    )


def update(tx: Tx, execution_id: int, **values: Any) -> Row:
    """Changes nothing once the execution is final. Returns it as it now is."""
    if execution := tx.first(_UPDATE_ROW, execution_id=execution_id, **values):
        tx.announce(changes.run_changed(execution.run_id))
        return execution
    return by_id(tx, execution_id)


def succeed(tx: Tx, execution_id: int, result: Any) -> Row:
    return update(tx, execution_id, status="success", end=tx.now, result=result)


def fail(tx: Tx, execution_id: int, failed: Failed) -> Row:
    cause = {"reason": failed.reason, "message": failed.message, "failed_path": failed.origin}
    return update(tx, execution_id, status="failed", end=tx.now, result=failed.result, **cause)


def suspend(tx: Tx, execution_id: int, suspension: Suspend) -> Row:
    """Times are stored absolute, so a restart neither shortens nor extends them."""
    execution = by_id(tx, execution_id)
    if execution is None or execution.status != "running":
        return execution
    timeout = None if suspension.timeout is None else tx.now + suspension.timeout
    return update(
        tx,
        execution_id,
        status="waiting",
        state=suspension.state,
        why=suspension.why,
        wait_until=timeout,
        resume_at=None if suspension.resume_after is None else tx.now + suspension.resume_after,
    )


def expiry(execution: Row) -> datetime | None:
    """When a waiting execution times out: by its node's timeout or by its own wait's, whichever is first."""
    return min(filter(None, (execution.deadline, execution.wait_until)), default=None)


def has_expired(tx: Tx, execution: Row) -> bool:
    return (time := expiry(execution)) is not None and time <= tx.now


def deliver(tx: Tx, execution_id: int, event: Any, **columns: Any) -> None:
    """An event that comes before the wait begins is kept, and the wait then ends at once."""
    execution = tx.first(_DELIVER, execution_id=execution_id, has_event=True, event=event, **columns)
    if execution and execution.status == "waiting":
        outbox.send(tx, execution.run_id, "wake", execution.path)


def resume(tx: Tx, execution: Row) -> Row:
    """Take up a waiting execution's event, or with none, its timer."""
    event = execution.event if execution.has_event else None
    return update(tx, execution.id, status="running", resumed=True, has_event=False, event=event, why=None)
