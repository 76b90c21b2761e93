"""Reads a run for showing it, without its large columns."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import bindparam, select

from store.runs.executions import ORIGIN
from store.runs.runs import run_of
from store.tables import executions, runs, tasks
from store.transaction import Row, Tx

_STATE = select(
    *runs.c["id", "project_id", "workflow_id", "revision_id", "revision_digest"],
    *runs.c["status", "waits_for", "stalled", "stopped_by", "stops", "start", "end", "error"],
).where(runs.c.id == bindparam("id"))
_ARTIFACTS = (
    select(tasks.c.artifacts)
    .join(executions, tasks.c.execution_id == ORIGIN)
    .where(executions.c.run_id == bindparam("run_id"), tasks.c.status == "success", tasks.c.artifacts.is_not(None))
    .order_by(tasks.c.end, tasks.c.id)
)


def state(tx: Tx, project_id: int, workflow_id: int, run_id: int) -> Row:
    return run_of(tx.first(_STATE, id=run_id), project_id, workflow_id, run_id)


def workflow_ids(tx: Tx, run_ids: Collection[int]) -> dict[int, int]:
    """The workflow of each run."""
    found = tx.all(select(runs.c.id, runs.c.workflow_id).where(runs.c.id.in_(run_ids))) if run_ids else ()
    return {run.id: run.workflow_id for run in found}


def rerun_ids(tx: Tx, run_id: int) -> Sequence[int]:
    return tx.scalars(select(runs.c.id).where(runs.c.rerun_of_run_id == run_id).order_by(runs.c.id))


def outputs(tx: Tx, run_id: int) -> dict[str, Any]:
    """Of all its tasks, and those that it kept. The one that finished later wins."""
    stored = tx.scalars(_ARTIFACTS, run_id=run_id)
    return {name: value for artifacts in stored for name, value in artifacts.get("values", {}).items()}
