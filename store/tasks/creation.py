"""Puts a task in the queue, for a person or for a node."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select

from store import changes, secrets
from store.resources.catalog import Snapshot, keep_snapshot
from store.resources.templates import Template
from store.tables import log_chunks, tasks
from store.transaction import Tx
from temporal_workflows.graph.model import AppParams
from temporal_workflows.graph.versions import next_version
from temporal_workflows.wire import Wire


class TaskSpec(Wire):
    """What one task sets over its template. Survey values are checked and complete."""

    variables: dict[str, Any] = {}
    arguments: str | None = None
    playbook: str | None = None
    git_branch: str | None = None
    commit_hash: str | None = None
    inventory_id: int | None = None
    message: str | None = None
    params: AppParams = AppParams()
    keeps_plan: bool | None = None
    applies: int | None = None
    """The task whose plan this one applies."""


@dataclass
class NewTask:
    project_id: int
    snapshot: Snapshot
    template_id: int
    spec: TaskSpec
    user_id: int | None
    build_task_id: int | None = None
    version: str | None = None
    secrets: Mapping[str, str] = field(default_factory=dict)
    log: Sequence[str] = ()
    """The first lines of its log."""


def enqueue(tx: Tx, new: NewTask, **columns: Any) -> int:
    template: Template = new.snapshot.find(Template.kind, new.template_id)
    log = "".join(f"{line}\n" for line in new.log).encode()
    task_id: int = tx.insert(
        tasks,
        key=uuid.uuid4().hex,
        project_id=new.project_id,
        template_id=new.template_id,
        snapshot=keep_snapshot(tx, new.snapshot),
        exclusive=not template.allow_parallel_tasks,
        user_id=new.user_id,
        build_task_id=new.build_task_id,
        status="waiting",
        runner_tag=template.runner_tag or None,
        state_repository_id=template.repository_id if template.is_terraform else None,
        has_secrets=bool(new.secrets),
        numbered=not new.version,
        version=new.version or _next_build(tx, new.template_id, template),
        created=tx.now,
        log_size=len(log),
        log_shipped=0,
        label={
            "alias": template.name,
            "playbook": template.playbook,
            "type": template.type,
            "app": template.app,
        },
        spec=new.spec.model_dump(exclude_none=True),
        **columns,
    )
    if log:
        tx.insert(log_chunks, task_id=task_id, position=0, time=tx.now, data=log)
    for name, value in new.secrets.items():
        secrets.add(tx, secrets.Owner(new.project_id, "task", task_id), "var", name, value)
    tx.announce(changes.RUNNERS if template.runner_tag else changes.QUEUE)
    return task_id


def _next_build(tx: Tx, template_id: int, template: Template) -> str | None:
    """Versions that a workflow gave its tasks are the workflow's own count, so they do not reset this one."""
    if template.type != "build" or not template.start_version:
        return None
    statement = select(tasks.c.version).where(tasks.c.template_id == template_id, tasks.c.numbered)
    return next_version(template.start_version, tx.scalar(statement.order_by(tasks.c.id.desc()).limit(1)))
