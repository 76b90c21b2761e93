"""Tasks."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import Field

from api.views.base import Shown
from api.views.runs import StopRecord
from store.resources.catalog import load_snapshot
from store.resources.sources import Inventory
from store.resources.templates import Template
from store.runners.holdups import Holdups
from store.runs import listing
from store.tasks import rows
from store.tasks.statuses import TaskStatus
from store.transaction import Row, Tx
from temporal_workflows.nodes.contract import Reason
from temporal_workflows.values.json_values import compact

_AS_REQUESTED = ("arguments", "playbook", "git_branch", "inventory_id", "message", "params")


class Task(Shown):
    id: int
    project_id: int
    template_id: int
    status: TaskStatus
    why: str | None = Field(default=None, description="If it has no runner, or its runner is unreachable.")
    reason: Reason | None = None
    exit_code: int | None = None
    log_size: int = Field(description="In bytes.")
    created: datetime
    start: datetime | None = None
    end: datetime | None = None
    user_id: int | None = None
    user_name: str | None = None
    started_by: str | None = Field(default=None, description="A username, or its run's trigger, as it was then.")
    stops: list[StopRecord] | None = Field(default=None, description="The first Stop, and a forced one after it.")
    schedule_id: int | None = None
    integration_id: int | None = None
    trigger_name: str | None = Field(default=None, description="Of that schedule or webhook, as it was then.")
    version: str | None = None
    commit_hash: str | None = None
    commit_message: str | None = None
    workflow_template_id: int | None = Field(default=None, description="In lists.")
    workflow_run_id: int | None = None
    workflow_node_id: int | None = None
    build_task_id: int | None = None
    build_task: "Task | None" = Field(default=None, description="In lists.")
    environment: str = Field(description="Its variables, as a JSON object in a string.")
    arguments: str | None = None
    playbook: str | None = None
    git_branch: str | None = None
    inventory_id: int | None = None
    inventory_name: str | None = Field(default=None, description="Of the one that it uses. Not in lists.")
    message: str | None = None
    params: dict[str, Any] | None = None
    artifacts: str | None = Field(default=None, description='{"values": ..., "skipped": ...} in a string.')
    tpl_alias: str
    tpl_playbook: str
    tpl_type: str | None = None
    tpl_app: str


def task(row: Row, why: str | None = None, build: Task | None = None, workflow_id: int | None = None) -> Task:
    spec, label, artifacts = row.spec, row.label, row.artifacts
    return Task(
        **dict(row._mapping)
        | {name: spec.get(name) or None for name in _AS_REQUESTED}
        | {f"tpl_{name}": value for name, value in label.items()}
        | {
            "why": why,
            "tpl_type": label["type"] or None,
            "user_name": row.user_name or row.username,
            "commit_hash": row.commit_hash or spec.get("commit_hash"),
            "workflow_template_id": workflow_id,
            "workflow_run_id": row.run_id,
            "workflow_node_id": row.node_id,
            "build_task": build,
            "environment": compact(spec.get("variables", {})),
            "artifacts": compact(artifacts) if artifacts and any(artifacts.values()) else None,
        }
    )


def explained(tx: Tx, row: Row) -> Task:
    shown, snapshot = task(row, Holdups(tx).of(row)), load_snapshot(tx, row.snapshot)
    inventory_id = shown.inventory_id or snapshot.find(Template.kind, row.template_id).inventory_id
    if inventory := snapshot.find(Inventory.kind, inventory_id):
        shown.inventory_name = inventory.name
    return shown


def listed(tx: Tx, found: Sequence[Row]) -> list[Task]:
    ids = list({row.build_task_id for row in found if row.build_task_id})
    builds = {row.id: task(row) for row in rows.with_ids(tx, ids)} if ids else {}
    workflow_ids = listing.workflow_ids(tx, {row.run_id for row in found if row.run_id})
    holdups = Holdups(tx)
    return [task(row, holdups.of(row), builds.get(row.build_task_id), workflow_ids.get(row.run_id)) for row in found]
