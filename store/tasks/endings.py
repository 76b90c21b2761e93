"""How a task pauses, is stopped, and ends. A final status never changes."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select

from store import changes, milestones, secrets
from store.people.events import Actor, record
from store.runs import executions, outbox, runs, waits
from store.runs.ending import end_if_abandoned
from store.tables import tasks
from store.tasks import logs, rows
from store.tasks.statuses import QUEUED, UNFINISHED, status_in
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.contract import Failed, Reason

_LOG_TAIL_BYTES = 4096
_ANY_QUEUED = select(tasks.c.id).where(status_in(*QUEUED)).limit(1)


@dataclass(frozen=True)
class Ending:
    reason: Reason | None = None
    """None is success."""
    message: str = ""
    """The last line of the log."""
    exit_code: int | None = None
    artifacts: dict[str, Any] | None = None
    caveat: str = ""
    """What to add if the task was stopped."""


def finish(tx: Tx, task_id: int, ending: Ending, log_offset: int = 0, log: bytes = b"") -> Row | None:
    """The status commits with the outputs and the end of the log. Returns the task if it has now succeeded."""
    task = rows.brief(tx, task_id)
    if task is None or task.end is not None:
        return None
    if task.stop:
        ending = Ending("failed", f"The task was stopped.{ending.caveat}", ending.exit_code)
    status = "stopped" if task.stop else "error" if ending.reason else "success"
    milestones.task_ended(tx, task, status, ending.reason)
    _move(
        tx,
        task,
        status,
        start=task.start or tx.now,
        end=tx.now,
        reason=ending.reason,
        exit_code=ending.exit_code,
        artifacts=None if ending.reason else ending.artifacts,
        **logs.extend(tx, task, log_offset, log, ending.message),
    )
    if task.has_secrets:
        secrets.forget(tx, secrets.Owner(task.project_id, "task", task.id))
        secrets.forget(tx, secrets.of_launch(task.project_id, task.id))
    if task.execution_id:
        _end_node(tx, task, ending)
    if task.run_id and task.stop:
        end_if_abandoned(tx, task.run_id)
    _make_room(tx)
    return None if ending.reason else task


def _move(tx: Tx, task: Row, status: str, **values: Any) -> None:
    rows.update(tx, task, status=status, **values)
    if task.run_id and "waiting_confirmation" in (task.status, status):
        waits.update(tx, task.run_id)


def _make_room(tx: Tx) -> None:
    if tx.first(_ANY_QUEUED):
        tx.announce(changes.QUEUE, changes.RUNNERS)


def _end_node(tx: Tx, task: Row, ending: Ending) -> None:
    if ending.reason is None:
        execution = executions.succeed(tx, task.execution_id, ending.artifacts["values"] if ending.artifacts else {})
    else:
        tail = logs.tail(tx, rows.brief(tx, task.id), _LOG_TAIL_BYTES).decode(errors="replace").replace("\0", "")
        failed = Failed(ending.message, result={"exit_code": ending.exit_code, "log_tail": tail}, reason=ending.reason)
        execution = executions.fail(tx, task.execution_id, failed)
    tx.announce(changes.ended_from_outside(execution.run_id, execution.path))
    # Only an execution that has given up its activity has a reason to wait.
    if execution.why and execution.status != "stopped":
        outbox.send(tx, execution.run_id, "wake", execution.path)


def request_stop(tx: Tx, task: Row, *, force: bool, username: str | None = None) -> None:
    """A task that no runner has claimed ends here. Any other ends once its runner knows it to be dead."""
    if task.end is not None:
        return
    how = "force" if force or task.stop == "force" else "graceful"
    _move(tx, task, "stopping", stop=how, stops=with_stop(task.stops, username, force=force))
    if task.runner is None:
        finish(tx, task.id, Ending())
    tx.announce(changes.QUEUE, changes.RUNNERS)


def with_stop(stops: list[dict[str, Any]] | None, username: str | None, *, force: bool) -> list[dict[str, Any]]:
    """The record of who stopped a task or a run: the first Stop, and a forced one after it."""
    if stops and (stops[-1]["force"] or not force):
        return stops
    return [*(stops or []), {"user": username, "force": force}]


def stop_unheard(tx: Tx, task_id: int, cause: str) -> None:
    """End a task that was asked to stop, without its runner's word that it has."""
    finish(tx, task_id, Ending(caveat=f" {cause}, so its process may run on until the runner hears of that."))


def stop(tx: Tx, actor: Actor, task: Row, *, force: bool) -> None:
    if task.end is None:
        request_stop(tx, task, force=force, username=actor.username)
        _audit(tx, actor, task, "stopped by force" if force else "stopped")


def stop_all_of_template(tx: Tx, actor: Actor, template_id: int, *, force: bool) -> None:
    own = tasks.c.project_id == actor.project_id, tasks.c.template_id == template_id
    for task in tx.all(select(tasks).where(*own, UNFINISHED)):
        stop(tx, actor, task, force=force)


def pause(tx: Tx, task_id: int, log_offset: int, log: bytes) -> None:
    """The plan commits to the log with the status, so nobody confirms what they cannot read."""
    if (task := rows.brief(tx, task_id)) and task.end is None:
        # A repeat may arrive after the answer.
        status = "waiting_confirmation" if task.status == "running" and task.confirmed is None else task.status
        _move(tx, task, status, **logs.extend(tx, task, log_offset, log))
        tx.announce(changes.QUEUE, changes.RUNNERS)


def answer(tx: Tx, actor: Actor, task: Row, *, confirmed: bool) -> None:
    if task.status != "waiting_confirmation":
        raise Invalid(f'The task is not waiting for a confirmation: its status is "{task.status}".')
    status = "confirmed" if confirmed else "rejected"
    notice = f"The plan was {status} by {actor.username}."
    _move(tx, task, status, confirmed=confirmed, **logs.extend(tx, task, notice=notice))
    _audit(tx, actor, task, status)
    tx.announce(changes.QUEUE, changes.RUNNERS)


def delete(tx: Tx, actor: Actor, task: Row) -> None:
    run = task.run_id and runs.by_id(tx, task.run_id)
    if task.end is None or (run and run.end is None):
        raise Invalid(f"The task cannot be deleted while {'it' if task.end is None else 'its run'} is unfinished.")
    rows.delete(tx, [task.id])
    _audit(tx, actor, task, "deleted")


def _audit(tx: Tx, actor: Actor, task: Row, what_happened: str) -> None:
    record(tx, actor, "task", task.id, f"{task.label['alias']} #{task.id}", what_happened)
