"""How a run gets its `end`: only when no task and no subflow of it is left running."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import bindparam, select

from store import changes, milestones, secrets
from store.chat import messages
from store.runs import executions, locks, runs
from store.tables import executions as execution_table
from store.tables import runs as run_table
from store.tables import tasks
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import CUT_SHORT
from temporal_workflows.nodes.contract import Failure

_LIVE_TASKS = select(tasks.c.execution_id).where(tasks.c.run_id == bindparam("run_id"), tasks.c.end.is_(None))
_LIVE_CHILDREN = select(execution_table.c.id).where(
    execution_table.c.run_id == bindparam("run_id"),
    select(run_table.c.id)
    .where(run_table.c.parent_execution_id == execution_table.c.id, run_table.c.end.is_(None))
    .exists(),
)
_LIVE = _LIVE_TASKS.union_all(_LIVE_CHILDREN).limit(1)
_IDS = bindparam("ids", expanding=True, type_=execution_table.c.id.type)
_ENDS_OF_CHOSEN = (
    select(tasks.c.end)
    .where(tasks.c.execution_id.in_(_IDS))
    .union_all(select(run_table.c.end).where(run_table.c.parent_execution_id.in_(_IDS)))
)


def is_quiet(tx: Tx, run_id: int) -> bool:
    """Whether nothing is left running of the run."""
    return not tx.scalars(_LIVE, run_id=run_id)


def are_quiet(tx: Tx, execution_ids: Sequence[int]) -> bool:
    """The same for some executions. A loop may ask in each pass, so it reads nothing else of the run."""
    return all(tx.scalars(_ENDS_OF_CHOSEN, ids=execution_ids))


def finish(tx: Tx, run: Row, error: Failure | None, output: Any) -> str:
    """Returns the final status. Stop wins over whatever the workflow concluded."""
    status: str = ("failed" if error else "success") if run.status in runs.ACTIVE else run.status
    if run.end is None:
        stored = error and {**asdict(error), "message": _whole_message(tx, run.id, error)}
        _end(tx, run, status=status, error=run.error or stored, output=output, stalled=None)
    return status


def end_if_abandoned(tx: Tx, run_id: int) -> None:
    run = runs.by_id(tx, run_id)
    if run and run.abandoned and run.end is None and is_quiet(tx, run_id):
        _end(tx, run)


def _end(tx: Tx, run: Row, **values: Any) -> None:
    runs.update(tx, run.id, end=tx.now, **values)
    secrets.forget(tx, secrets.of_run(run.project_id, run.id))
    locks.give_up_all(tx, run)
    status, error = values.get("status", run.status), values.get("error", run.error)
    messages.run_ended(tx, run, status)
    milestones.run_ended(tx, run, status, error and error["reason"])
    if run.parent_execution_id and (parent := executions.by_id(tx, run.parent_execution_id)):
        # The ending travels as the event, so the parent does not depend on this row being kept.
        ending = {
            "id": run.id,
            **{name: values.get(name, getattr(run, name)) for name in ("status", "error", "output")},
        }
        executions.deliver(tx, parent.id, ending)
        if parent.end is not None and error and error["message"].startswith(CUT_SHORT):
            _hand_up(tx, parent.run_id, {**error, "message": f"{CUT_SHORT} in a subflow, run #{run.id}."})
        tx.announce(changes.run_changed(parent.run_id))
        end_if_abandoned(tx, parent.run_id)


def _hand_up(tx: Tx, run_id: int, error: dict[str, Any]) -> None:
    """The subflow's node was stopped, so it cannot fail with the error."""
    if (run := runs.by_id(tx, run_id)) and run.end is None and run.error is None:
        runs.update(tx, run_id, error=error)


def _whole_message(tx: Tx, run_id: int, error: Failure) -> str:
    """Temporal's history holds only the start of a long message."""
    here = execution_table.c.run_id == run_id, execution_table.c.path == error.path
    message: str | None = tx.scalar(
        select(execution_table.c.message).where(*here).order_by(execution_table.c.attempt.desc())
    )
    return message if message and message.startswith(error.message) else error.message
