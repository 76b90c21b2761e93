"""What schedules and webhooks have beyond the five calls of every resource."""

from datetime import UTC, datetime
from itertools import islice
from types import GenericAlias
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from api.access import MayManageResources, Member
from api.answers import PROJECT, json_answer, new_router, show
from api.bodies import Sent, body, check_ids
from api.parameters import Paged, PathId
from api.views import triggers as views
from store.resources import crud
from store.transaction import Tx
from store.triggers import aliases, firings, parts, resuming, times
from store.triggers.integration import ExtractedValue, Matcher
from store.triggers.schedule import Timing
from temporal_workflows.wire import Wire

_PREVIEWED = 5

_schedules = new_router(PROJECT, "schedules")


class Activity(Wire):
    active: bool


@_schedules.post("/schedules/validate")
def validate_schedule(_: Member, timing: Annotated[Timing, body(Timing)]) -> views.Preview:
    """The next five starts."""
    now = datetime.now(UTC)
    timing.refuse_if_past(now)
    description = times.in_words(timing.cron_format) if timing.cron_format else None
    return views.Preview(description=description, next_runs=list(islice(timing.times_after(now), _PREVIEWED)))


@_schedules.put("/schedules/{schedule_id}/active", status_code=204)
async def set_schedule_active(
    caller: MayManageResources, schedule_id: PathId, sent: Annotated[Activity, body(Activity)]
) -> None:
    await caller.db.write(crud.update, caller.actor, "schedule", schedule_id, sent.model_dump())


@_schedules.get("/templates/{template_id}/schedules", response_model=list[views.ShownSchedule])
async def list_schedules_of_template(caller: Member, template_id: PathId) -> Response:
    def schedules(tx: Tx) -> list[BaseModel]:
        crud.get(tx, caller.project_id, "template", template_id)
        found = crud.all_of(tx, caller.project_id, "schedule")
        return [views.ShownSchedule.of(tx, caller, row) for row in found if row.spec["template_id"] == template_id]

    return await show(caller, schedules)


@_schedules.post("/triggers/resume")
async def resume_triggers(caller: MayManageResources) -> views.Resumed:
    """Resumes the schedules and webhooks that a restore paused, and no others."""
    return views.Resumed.model_validate(await caller.db.write(resuming.resume_project, caller.actor))


def _log_router(kind: str, path: str) -> APIRouter:
    router = new_router(f"{PROJECT}/{kind}s", f"{kind}s")

    @router.get(f"/{{resource_id}}/{path}", name=f"list_{path}", response_model=list[views.Firing])
    async def list_all(
        caller: Member, resource_id: PathId, page: Paged, outcome: firings.Outcome | None = None
    ) -> Response:
        def newest(tx: Tx) -> list[views.Firing]:
            crud.get(tx, caller.project_id, kind, resource_id)
            found = firings.newest(tx, kind, resource_id, page.limit, page.before, [outcome] if outcome else ())
            return [views.Firing.model_validate(row) for row in found]

        return await show(caller, newest)

    return router


def _parts_router(path: str, field: str, model: type[Wire], shown: type[views.Part], created: int) -> APIRouter:
    router = new_router(f"{PROJECT}/integrations/{{integration_id}}/{path}", "integrations")

    def view(integration_id: int, part_id: int, part: parts.Part) -> views.Part:
        return shown(**part, id=part_id, integration_id=integration_id)

    @router.get("", name=f"list_{path}", response_model=GenericAlias(list, shown))
    async def list_all(caller: Member, integration_id: PathId) -> Response:
        found = await caller.db.read(parts.of, caller.project_id, integration_id, field)
        return json_answer([view(integration_id, *each) for each in found.items()])

    @router.post("", name=f"add_to_{path}", status_code=created, response_model=shown)
    async def add(caller: MayManageResources, integration_id: PathId, sent: Annotated[Wire, body(model)]) -> BaseModel:
        part = sent.model_dump()
        return view(integration_id, await caller.db.write(parts.add, caller.actor, integration_id, field, part), part)

    @router.get("/{part_id}", name=f"get_from_{path}", response_model=shown)
    async def get(caller: Member, integration_id: PathId, part_id: PathId) -> views.Part:
        part = await caller.db.read(parts.get, caller.project_id, integration_id, field, part_id)
        return view(integration_id, part_id, part)

    @router.put("/{part_id}", name=f"update_in_{path}", status_code=204)
    async def update(
        caller: MayManageResources, integration_id: PathId, part_id: PathId, sent: Annotated[Sent, body(model, dict)]
    ) -> None:
        check_ids(sent, id=part_id, integration_id=integration_id)
        await caller.db.write(parts.update, caller.actor, integration_id, field, part_id, sent)

    @router.delete("/{part_id}", name=f"delete_from_{path}", status_code=204)
    async def delete(caller: MayManageResources, integration_id: PathId, part_id: PathId) -> None:
        await caller.db.write(parts.remove, caller.actor, integration_id, field, part_id)

    return router


async def _no_integration() -> None:
    return None


async def _own_integration(caller: MayManageResources, integration_id: PathId) -> int:
    await caller.db.read(crud.get, caller.project_id, "integration", integration_id)
    return integration_id


def _aliases_router(path: str, whose: str, owner: object) -> APIRouter:
    """An alias can start work, so only those who manage webhooks see one."""
    router = new_router(f"{PROJECT}/integrations{path}/aliases", "integrations")

    @router.get("", name=f"list_{whose}_aliases")
    async def list_all(caller: MayManageResources, owner_id: Annotated[int | None, owner]) -> list[views.Alias]:
        return [views.alias(caller.site, row) for row in await caller.db.read(aliases.of, caller.project_id, owner_id)]

    @router.post("", name=f"add_{whose}_alias")
    async def add(caller: MayManageResources, owner_id: Annotated[int | None, owner]) -> views.Alias:
        return views.alias(caller.site, await caller.db.write(aliases.add, caller.project_id, owner_id))

    @router.delete("/{alias_id}", name=f"delete_{whose}_alias", status_code=204)
    async def delete(caller: MayManageResources, owner_id: Annotated[int | None, owner], alias_id: PathId) -> None:
        await caller.db.write(aliases.remove, caller.project_id, owner_id, alias_id)

    return router


routers = (
    _schedules,
    _log_router("schedule", "firings"),
    _log_router("integration", "deliveries"),
    _parts_router("matchers", "matchers", Matcher, views.ShownMatcher, 200),
    _parts_router("values", "extract_values", ExtractedValue, views.ShownExtractedValue, 201),
    _aliases_router("", "project", Depends(_no_integration)),
    _aliases_router("/{integration_id}", "integration", Depends(_own_integration)),
)
