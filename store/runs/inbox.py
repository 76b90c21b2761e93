"""The open approvals, and the plans that wait for a confirmation, of all projects."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, select

from store.tables import approvals, executions, members, projects, runs, tasks, workflows
from store.transaction import Row, Tx

# It walks the index of pending approvals, so a page costs the same however many wait or are past.
_OPEN = (
    select(
        approvals,
        *executions.c["node_id", "path", "deadline", "wait_until"],
        *runs.c["project_id", "workflow_id", "revision_id", "revision_digest", "version", "username", "environment"],
        projects.c.name.label("project_name"),
        workflows.c.name.label("workflow_name"),
    )
    .join(executions, executions.c.id == approvals.c.execution_id)
    .join(runs, runs.c.id == approvals.c.run_id)
    .join(workflows, workflows.c.id == runs.c.workflow_id)
    .join(projects, projects.c.id == runs.c.project_id)
    .where(approvals.c.status == "pending")
    .order_by(approvals.c.id.desc())
)
_PLANS = (
    select(tasks.c.id, projects.c.name.label("project_name"))
    .join(projects, projects.c.id == tasks.c.project_id)
    .where(tasks.c.status == "waiting_confirmation")
    .order_by(tasks.c.id.desc())
)


def open_approvals(
    tx: Tx, user_id: int, roles: Collection[str] | None, limit: int, before: int | None
) -> Sequence[Row]:
    """Newest first, in the projects where the user has one of `roles`. None means in every project."""
    statement = _OPEN.where(*_in_projects(runs.c.project_id, user_id, roles)).limit(limit)
    return tx.all(statement.where(approvals.c.id < before) if before else statement)


def open_plans(tx: Tx, user_id: int, roles: Collection[str] | None, limit: int, before: int | None) -> Sequence[Row]:
    """The ids of their tasks, chosen as in `open_approvals`."""
    statement = _PLANS.where(*_in_projects(tasks.c.project_id, user_id, roles)).limit(limit)
    return tx.all(statement.where(tasks.c.id < before) if before else statement)


def open_in_runs(tx: Tx, run_ids: Collection[int]) -> tuple[Sequence[Row], Sequence[Row]]:
    """Their approvals and their plans."""
    return tx.all(_OPEN.where(approvals.c.run_id.in_(run_ids))), tx.all(_PLANS.where(tasks.c.run_id.in_(run_ids)))


def _in_projects(project_id: ColumnElement[Any], user_id: int, roles: Collection[str] | None) -> list[Any]:
    if roles is None:
        return []
    own = select(members.c.project_id).where(members.c.account_id == user_id, members.c.role.in_(roles))
    return [(project_id + 0).in_(own)]  # Or SQLite would read all that those projects have.
