"""Notes on a run, and on the runs around it, that it waits for a person."""

from typing import Literal

from sqlalchemy import bindparam, select

from store.resources.revisions import graph_of
from store.runs import children, runs
from store.tables import approvals, executions, tasks
from store.tables import runs as run_table
from store.transaction import Row, Tx

WaitsFor = Literal["approval", "confirmation"]

_ANY_APPROVAL = (
    select(approvals.c.id).where(approvals.c.run_id == bindparam("run_id"), approvals.c.status == "pending").limit(1)
)
_ANY_PLAN = (
    select(tasks.c.id).where(tasks.c.run_id == bindparam("run_id"), tasks.c.status == "waiting_confirmation").limit(1)
)
_WAITING_SUBFLOWS = (
    select(*run_table.c["id", "waits_for"])
    .join(executions, executions.c.id == run_table.c.parent_execution_id)
    .where(executions.c.run_id == bindparam("run_id"), run_table.c.waits_for.is_not(None))
)


def update(tx: Tx, run_id: int) -> Row:
    """Call it when an approval or a plan of the run begins or ends its wait. Returns the run as it was."""
    if run := runs.by_id(tx, run_id):
        has_approval = bool(tx.scalar(_ANY_APPROVAL, run_id=run_id))
        waits_for = "approval" if has_approval else _other_wait(tx, run)
        # The status tells only of the run's own approvals, which a client then finds in its list.
        status = ("approval" if has_approval else "running") if run.status in runs.ACTIVE else run.status
        runs.update(tx, run_id, status=status, waits_for=waits_for)
        if waits_for != run.waits_for and (parent := children.parent_of(tx, run)):
            update(tx, parent.id)
    return run


def waiting_subflows(tx: Tx, run_id: int) -> list[int]:
    """The ids of those that wait for a person, at any depth."""
    ids = tx.scalars(_WAITING_SUBFLOWS, run_id=run_id)
    return [each for subflow_id in ids for each in (subflow_id, *waiting_subflows(tx, subflow_id))]


def _other_wait(tx: Tx, run: Row) -> WaitsFor | None:
    has_subflows = any(kind == "workflow" for kind, _ in graph_of(tx, run).references)
    inside = {row.waits_for for row in tx.all(_WAITING_SUBFLOWS, run_id=run.id)} if has_subflows else set()
    if "approval" in inside:
        return "approval"
    return "confirmation" if inside or tx.scalar(_ANY_PLAN, run_id=run.id) else None
