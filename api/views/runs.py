"""Runs and their approvals."""

from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from api.site import Site
from api.views.base import Shown
from store.resources.revisions import graph_of
from store.runs import children
from store.runs.approvals import Verdict
from store.runs.electorate import Rules
from store.runs.reruns import RerunMode
from store.runs.waits import WaitsFor
from store.transaction import Row, Tx
from temporal_workflows.nodes.contract import Failure

RunStatus = Literal["running", "approval", "success", "failed", "stopped"]


class StopRecord(Shown):
    user: str | None = Field(default=None, description="A username, as it was then.")
    force: bool


class RunName(Shown):
    id: int
    workflow_template_id: int
    workflow_name: str
    version: str | None = None


class RunState(Shown):
    id: int
    status: RunStatus
    waits_for: WaitsFor | None = Field(default=None, description="From a person, in the run itself or in a subflow.")
    start: datetime
    end: datetime | None = Field(default=None, description="Set once nothing is left running.")
    error: Failure | None = Field(default=None, description="The first failure.")
    stopped_by: int | None = None
    stops: list[StopRecord] | None = Field(default=None, description="The first Stop, and a forced one after it.")
    stalled: str | None = Field(default=None, description="Why it cannot go on for now.")


class Run(RunState):
    project_id: int
    workflow_template_id: int
    revision_id: int
    version: str | None = None
    root_task_id: int | None = None
    parent_execution_id: int | None = None
    rerun_of_run_id: int | None = None
    rerun_mode: RerunMode | None = None
    user_id: int | None = None
    username: str | None = Field(default=None, description="Of the user who started it, as it was then.")
    trigger: str
    schedule_id: int | None = None
    integration_id: int | None = None
    trigger_name: str | None = Field(default=None, description="Of that schedule or webhook, as it was then.")
    environment: dict[str, Any]
    output: Any = None
    temporal_workflow_id: str
    temporal_url: str | None = None


class Decision(Shown):
    user: str
    user_id: int | None = None
    status: Verdict
    comment: str
    channel: str
    time: datetime


class Approval(Shown):
    id: int
    project_id: int
    workflow_run_id: int
    workflow_node_id: int
    path: str
    status: Literal["pending", "approved", "rejected"]
    nonce: str
    message: str | None = None
    created: datetime
    resolved: datetime | None = None
    resolved_by_user_id: int | None = None
    quorum: int
    decisions: list[Decision]


def run(site: Site, row: Row) -> Run:
    page = f"namespaces/{quote(site.temporal_namespace, safe='')}/workflows/{row.temporal_workflow_id}"
    url = f"{site.temporal_ui_url.rstrip('/')}/{page}" if site.temporal_ui_url else None
    return Run(**row._mapping, workflow_template_id=row.workflow_id, temporal_url=url)


def run_name(tx: Tx, row: Row) -> RunName:
    name = graph_of(tx, row).workflow.name
    return RunName(id=row.id, workflow_template_id=row.workflow_id, workflow_name=name, version=row.version)


def parent_name(tx: Tx, row: Row) -> RunName | None:
    return run_name(tx, parent) if (parent := children.parent_of(tx, row)) else None


def approval(project_id: int, row: Row) -> Approval:
    return Approval(
        **{**row._mapping, "project_id": project_id},
        workflow_run_id=row.run_id,
        workflow_node_id=row.node_id,
        resolved_by_user_id=row.resolved_by,
        quorum=Rules.of(row).quorum,
    )
