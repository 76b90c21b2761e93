"""An approval or a plan that waits, with what one needs to know of its run."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from api.access import Caller
from api.parameters import Page
from api.views import tasks
from api.views.ballots import Ballot, Ballots
from api.views.base import Shown
from api.views.runs import RunName, parent_name, run_name
from store.authority.manifest import Manifest, manifest_of
from store.people.roles import MAY_RUN
from store.resources.revisions import graph_of
from store.runs import children, executions, inbox, runs, waits
from store.tasks import rows
from store.transaction import Row, Tx


class WaitingApproval(Ballot):
    project_name: str
    workflow_template_id: int
    workflow_name: str
    title: str | None = Field(default=None, description="Of its node.")
    version: str | None = None
    started_by: str | None = Field(default=None, description="The username of whoever started the run.")
    schedule_id: int | None = None
    trigger_name: str | None = Field(default=None, description="Of the schedule or webhook that started it.")
    parent: RunName | None = Field(default=None, description="The run that its run is a subflow of.")
    environment: dict[str, Any] = Field(description="The run's inputs.")
    manifest: Manifest
    deadline: datetime | None = Field(default=None, description="When it is rejected if nobody has decided.")


class WaitingPlan(tasks.Task):
    project_name: str
    run: RunName | None = None
    parent: RunName | None = Field(default=None, description="The run that its run is a subflow of.")


class Waiting(Shown):
    approvals: list[WaitingApproval]
    plans: list[WaitingPlan]


def approvals_for(tx: Tx, caller: Caller, page: Page) -> list[WaitingApproval]:
    roles = None if caller.user.admin else MAY_RUN
    return _approvals(tx, caller, inbox.open_approvals(tx, caller.user.id, roles, page.limit, page.before))


def plans_for(tx: Tx, caller: Caller, page: Page) -> list[WaitingPlan]:
    roles = None if caller.user.admin else MAY_RUN
    return [_plan(tx, row) for row in inbox.open_plans(tx, caller.user.id, roles, page.limit, page.before)]


def in_subflows(tx: Tx, caller: Caller, run_id: int) -> Waiting:
    approvals, plans = inbox.open_in_runs(tx, waits.waiting_subflows(tx, run_id))
    return Waiting(approvals=_approvals(tx, caller, approvals), plans=[_plan(tx, row) for row in plans])


def _approvals(tx: Tx, caller: Caller, found: Sequence[Row]) -> list[WaitingApproval]:
    ballots = Ballots(tx, caller.user.id)
    of_runs = {run_id: _of_run(tx, runs.by_id(tx, run_id)) for run_id in {row.run_id for row in found}}
    return [
        WaitingApproval(
            **{**row._mapping, **vars(ballots.of(row.project_id, row)), "deadline": executions.expiry(row)},
            **of_runs[row.run_id],
            workflow_template_id=row.workflow_id,
            title=graph_of(tx, row).nodes[row.node_id].title or None,
            started_by=row.username,
        )
        for row in found
    ]


def _of_run(tx: Tx, run: Row) -> dict[str, Any]:
    outermost = children.outermost(tx, run)
    origin = {"schedule_id": outermost.schedule_id, "trigger_name": outermost.trigger_name}
    return {**origin, "parent": parent_name(tx, run), "manifest": manifest_of(tx, run)}


def _plan(tx: Tx, row: Row) -> WaitingPlan:
    task = tasks.explained(tx, rows.by_id(tx, row.id))
    run = runs.by_id(tx, task.workflow_run_id) if task.workflow_run_id else None
    place = {"run": run_name(tx, run), "parent": parent_name(tx, run)} if run else {}
    return WaitingPlan(**vars(task), **place, project_name=row.project_name)
