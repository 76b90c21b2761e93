"""Workflows and their revisions."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from pydantic import Field

from api.access import Caller
from api.views import runs as run_views
from api.views.base import Shown, without_blanks
from store.resources.revisions import graph_of
from store.runs import runs
from store.transaction import Row, Tx
from temporal_workflows.graph.model import Edge, Node, Problem, Workflow

Part = TypeVar("Part", Node, Edge)


class ShownWorkflow(Workflow):
    id: int
    project_id: int
    revision_id: int
    revision: int
    last_node_id: int = Field(
        description="The highest id that any of its nodes has had. A new node takes a higher one."
    )
    permissions: int
    last_run: run_views.Run | None = None
    missing_node_types: list[str] | None = Field(default=None, description="It cannot start until they are installed.")


class Revision(Shown):
    id: int
    project_id: int
    workflow_template_id: int
    number: int
    created: datetime
    created_by_user_id: int | None = None
    has_runs: bool


class Problems(Shown):
    problems: list[Problem]


def owned(parts: Sequence[Part], workflow_id: int) -> list[Part]:
    """Copies, because a cached graph is shared by every workflow with the same text."""
    return [part.model_copy(update={"workflow_template_id": workflow_id}) for part in parts]


def workflow(tx: Tx, caller: Caller, head: Row) -> ShownWorkflow:
    saved = graph_of(tx, head).workflow
    fields = without_blanks(Workflow, vars(saved))
    fields.update(nodes=owned(saved.nodes, head.id), edges=owned(saved.edges, head.id))
    return ShownWorkflow.model_construct(
        **fields,
        id=head.id,
        project_id=head.project_id,
        revision_id=head.revision_id,
        revision=head.number,
        last_node_id=head.last_node_id,
        missing_node_types=sorted({node.kind for node in saved.nodes} - tx.node_types.keys()) or None,
        permissions=int(caller.permissions),
        last_run=next((run_views.run(caller.site, run) for run in runs.newest(tx, head.id, 1)), None),
    )


def revision(project_id: int, workflow_id: int, row: Row) -> Revision:
    return Revision(
        **row._mapping,
        project_id=project_id,
        workflow_template_id=workflow_id,
        created_by_user_id=row.user_id,
    )
