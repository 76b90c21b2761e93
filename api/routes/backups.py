"""Backup and restore of a project."""

import asyncio
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from api.access import Admin, MayManageResources
from api.answers import new_router, show
from api.bodies import body
from api.views.people import ShownProject
from store.backup.export import backup
from store.backup.plan import plan_of
from store.backup.reading import Backup
from store.backup.restore import restore
from store.people import projects
from store.triggers import resuming
from store.triggers.schedule import ZoneName
from temporal_workflows.wire import Name

router = new_router("/api", "backups")


class RestoredProject(ShownProject):
    not_restored: list[str] = Field(description="A sentence for each thing that was not carried over.")
    paused: int = Field(description="How many schedules and webhooks wait to be resumed.")


@router.get("/project/{project_id}/backup", response_model=Backup)
async def back_up_project(caller: MayManageResources) -> Response:
    """Resources and workflows, which refer to each other by name. No secret, member, task or run."""
    return await show(caller, lambda tx: backup(tx, projects.get(tx, caller.project_id)))


@router.post("/projects/restore")
async def restore_project(
    caller: Admin,
    sent: Annotated[Any, body(Backup)],
    name: Annotated[Name | None, Query(description="In place of the name in the backup.")] = None,
    timezone: Annotated[ZoneName | None, Query(description="For the schedules that name none. Or else UTC.")] = None,
) -> RestoredProject:
    """Makes a new project from a backup of Signalbox or of Semaphore. Its schedules and webhooks are paused."""
    plan = await asyncio.to_thread(plan_of, sent, caller.db.node_types, name, timezone)
    project, not_restored = await caller.db.write(restore, caller.actor, plan)
    paused = len(await caller.db.read(resuming.paused_in, project.id))
    return RestoredProject.model_validate({**project._mapping, "not_restored": not_restored, "paused": paused})
