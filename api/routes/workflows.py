"""Workflows and their revisions."""

from typing import Annotated

from fastapi import Response

from api.access import Caller, MayManageResources, MayRun, Member
from api.answers import PROJECT, created, new_router, show
from api.bodies import body, check_ids
from api.parameters import Ordered, PathId
from api.views import workflows as views
from api.workflow_body import WorkflowBody, workflow_or_problems, workflow_or_refusal
from store.resources import revisions, workflows
from store.transaction import Tx
from temporal_workflows.graph.model import Problem

router = new_router(f"{PROJECT}/workflows", "workflows")

Saved = Annotated[WorkflowBody, body(WorkflowBody, workflow_or_refusal, checks_fields=False)]
Draft = Annotated[WorkflowBody | list[Problem], body(WorkflowBody, workflow_or_problems, checks_fields=False)]


@router.get("", response_model=list[views.ShownWorkflow])
async def list_workflows(caller: Member, ordered: Ordered) -> Response:
    return await show(
        caller,
        lambda tx: ordered(views.workflow(tx, caller, head) for head in revisions.heads(tx, caller.project_id)),
    )


@router.post("", status_code=201, response_model=views.ShownWorkflow)
async def create_workflow(caller: MayManageResources, workflow: Saved) -> Response:
    checked = await caller.db.read(workflows.check, caller.project_id, workflow)
    workflow_id = await caller.db.write(workflows.save_checked, caller.actor, checked)
    return created(await show(caller, _current, caller, workflow_id))


@router.post("/validate", response_model=views.Problems)
async def validate_workflow(caller: MayRun, draft: Draft) -> Response:
    """Lists the problems, and saves nothing. Warnings do not block a save."""

    def problems(tx: Tx) -> list[Problem]:
        if isinstance(draft, list):
            return draft
        current = next((head for head in revisions.heads(tx, caller.project_id) if head.id == draft.id), None)
        return workflows.examine_edit(tx, caller.project_id, draft, current)[1]

    return await show(caller, lambda tx: views.Problems(problems=problems(tx)))


@router.get("/{workflow_id}", response_model=views.ShownWorkflow)
async def get_workflow(caller: Member, workflow_id: PathId) -> Response:
    return await show(caller, _current, caller, workflow_id)


@router.put("/{workflow_id}", status_code=204)
async def update_workflow(caller: MayManageResources, workflow_id: PathId, workflow: Saved) -> None:
    """Saves a new revision. A stale `revision` gets 409."""
    check_ids(vars(workflow), required=True, id=workflow_id, project_id=caller.project_id)
    checked = await caller.db.read(workflows.check, caller.project_id, workflow, workflow_id, workflow.revision)
    await caller.db.write(workflows.save_checked, caller.actor, checked)


@router.delete("/{workflow_id}", status_code=204)
async def delete_workflow(caller: MayManageResources, workflow_id: PathId) -> None:
    await caller.db.write(workflows.delete, caller.actor, workflow_id)


@router.get("/{workflow_id}/problems", response_model=views.Problems)
async def list_problems(caller: Member, workflow_id: PathId) -> Response:
    """Of the current revision: its warnings, and errors that have come since, such as a plugin that is gone."""

    def problems(tx: Tx) -> views.Problems:
        saved = _current(tx, caller, workflow_id)
        return views.Problems(problems=workflows.examine(tx, caller.project_id, saved, workflow_id)[1])

    return await show(caller, problems)


@router.get("/{workflow_id}/revisions")
async def list_revisions(caller: Member, workflow_id: PathId) -> list[views.Revision]:
    found = await caller.db.read(revisions.history, caller.project_id, workflow_id)
    return [views.revision(caller.project_id, workflow_id, row) for row in found]


@router.get("/{workflow_id}/revisions/{revision_id}", response_model=views.ShownWorkflow)
async def get_revision(caller: Member, workflow_id: PathId, revision_id: PathId) -> Response:
    address = caller.project_id, workflow_id, revision_id
    return await show(caller, lambda tx: views.workflow(tx, caller, revisions.head_at(tx, *address)))


def _current(tx: Tx, caller: Caller, workflow_id: int) -> views.ShownWorkflow:
    return views.workflow(tx, caller, revisions.head(tx, caller.project_id, workflow_id))
