"""The executions of a run and its subflows, as a flat list."""

from datetime import datetime

from pydantic import Field

from api.views.base import Shown
from api.views.node_states import ApprovalStatus, KeptFrom, NodeStatus, shown_fields
from store.runs import steps
from store.tasks.statuses import TaskStatus
from temporal_workflows.nodes.contract import Reason


class Step(Shown):
    id: int
    run_id: int = Field(description="A subflow's steps have its own.")
    workflow_template_id: int
    node_id: int
    path: str = Field(description="Within its own run.")
    place: str = Field(description="The path, after those of the subflow nodes that lead to it.")
    attempt: int
    status: NodeStatus
    reason: Reason | None = None
    error: str | None = None
    why: str | None = None
    start: datetime
    end: datetime | None = None
    kept_from_run_id: KeptFrom = None
    task_id: int | None = None
    task_status: TaskStatus | None = None
    log_size: int | None = None
    approval_id: int | None = None
    approval_status: ApprovalStatus = None


def step(found: steps.Step) -> Step:
    where = {"workflow_template_id": found.workflow_id, "place": found.place}
    return Step.model_validate(shown_fields(found.attempt) | where)
