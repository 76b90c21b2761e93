"""Reads revisions, which never change once they are saved."""

from collections.abc import Sequence

from sqlalchemy import and_, bindparam, exists, select

from store.tables import revisions, runs, workflows
from store.transaction import Row, Tx
from temporal_workflows.errors import NotFound
from temporal_workflows.graph.model import Workflow
from temporal_workflows.graph.stored import Graph

CURRENT_REVISION = and_(revisions.c.workflow_id == workflows.c.id, revisions.c.number == workflows.c.revision)
_BODY = select(revisions.c.body).where(revisions.c.id == bindparam("id"))
_NUMBER = select(revisions.c.number).where(revisions.c.id == bindparam("id"))
_HEADS = select(
    workflows,
    revisions.c.id.label("revision_id"),
    revisions.c.number,
    revisions.c.digest.label("revision_digest"),
).where(workflows.c.project_id == bindparam("project_id"))
_CURRENT = _HEADS.join(revisions, CURRENT_REVISION)
_ONE_CURRENT = _CURRENT.where(workflows.c.id == bindparam("id"))


def graph_of(tx: Tx, row: Row) -> Graph:
    """`row` is a run or a workflow's head: anything with `revision_id` and `revision_digest`."""
    return tx.cache.get(
        row.revision_digest,
        lambda: tx.scalar(_BODY, id=row.revision_id),
        lambda body: Graph(Workflow.model_validate_json(body), tx.node_types),
    )


def number_of(tx: Tx, revision_id: int) -> int:
    return int(tx.scalar(_NUMBER, id=revision_id))


def is_stored(tx: Tx, revision_id: int) -> bool:
    """A run that has ended outlives the workflows that it called, and with them their revisions."""
    return tx.scalar(_NUMBER, id=revision_id) is not None


def heads(tx: Tx, project_id: int) -> Sequence[Row]:
    return tx.all(_CURRENT.order_by(workflows.c.id), project_id=project_id)


def head(tx: Tx, project_id: int, workflow_id: int) -> Row:
    """The workflow's row, with its current revision."""
    if row := tx.first(_ONE_CURRENT, project_id=project_id, id=workflow_id):
        return row
    raise NotFound(f"This project has no workflow with the id {workflow_id}.")


def head_at(tx: Tx, project_id: int, workflow_id: int, revision_id: int) -> Row:
    statement = _HEADS.join(revisions).where(workflows.c.id == workflow_id, revisions.c.id == revision_id)
    if row := tx.first(statement, project_id=project_id):
        return row
    raise NotFound(f"The workflow with the id {workflow_id} has no revision with the id {revision_id}.")


def history(tx: Tx, project_id: int, workflow_id: int) -> Sequence[Row]:
    head(tx, project_id, workflow_id)
    has_runs = exists().where(runs.c.revision_id == revisions.c.id).label("has_runs")
    statement = select(revisions.c.id, revisions.c.number, revisions.c.created, revisions.c.user_id, has_runs)
    return tx.all(statement.where(revisions.c.workflow_id == workflow_id).order_by(revisions.c.number.desc()))
