"""An approval that waits, with what one needs to know of its run."""

from datetime import datetime
from typing import Any

from pydantic import Field

from api.access import Caller
from api.parameters import Page
from api.views.ballots import Ballot, Ballots
from store.authority.manifest import Manifest, manifest_of
from store.people.roles import MAY_RUN
from store.resources.revisions import graph_of
from store.runs import executions, inbox, runs
from store.transaction import Row, Tx


class WaitingApproval(Ballot):
    project_name: str
    workflow_template_id: int
    workflow_name: str
    title: str | None = Field(default=None, description="Of its node.")
    version: str | None = None
    started_by: str | None = Field(default=None, description="The username of whoever started the run.")
    environment: dict[str, Any] = Field(description="The run's inputs.")
    manifest: Manifest
    deadline: datetime | None = Field(default=None, description="When it is rejected if nobody has decided.")


def waiting(tx: Tx, caller: Caller, page: Page) -> list[WaitingApproval]:
    roles = None if caller.user.admin else MAY_RUN
    found = inbox.open_approvals(tx, caller.user.id, roles, page.limit, page.before)
    ballots = Ballots(tx, caller.user.id)
    manifests = {run_id: manifest_of(tx, runs.by_id(tx, run_id)) for run_id in {row.run_id for row in found}}
    return [_shown(tx, row, ballots.of(row.project_id, row), manifests[row.run_id]) for row in found]


def _shown(tx: Tx, row: Row, ballot: Ballot, manifest: Manifest) -> WaitingApproval:
    return WaitingApproval(
        **{**row._mapping, **vars(ballot), "deadline": executions.expiry(row)},
        workflow_template_id=row.workflow_id,
        title=graph_of(tx, row).nodes[row.node_id].title or None,
        started_by=row.username,
        manifest=manifest,
    )
