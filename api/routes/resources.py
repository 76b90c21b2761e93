"""The five calls of every plain resource."""

from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response

from api.access import Caller, MayManageResources, Member
from api.answers import PROJECT, created, new_router, show
from api.bodies import body, check_ids
from api.edits import Edit, edit_of
from api.parameters import Ordered, PathId
from api.views import resources as views
from api.views.triggers import ShownIntegration, ShownSchedule
from store.resources import crud
from store.resources.base import Resource
from store.resources.catalog import MODELS
from store.resources.sources import WORKSPACE_TYPES
from store.resources.templates import TERRAFORM_FAMILY, App
from store.transaction import Tx
from store.triggers.schedule import NewSchedule

Filter = Callable[[dict[str, Any]], bool]
"""Whether a list has the resource with this spec."""


async def _no_filter() -> Filter:
    return lambda _: True


async def _template_filter(app: App | None = None) -> Filter:
    return lambda spec: app in (None, spec["app"])


async def _key_filter(wanted: Annotated[str | None, Query(alias="Key type")] = None) -> Filter:
    return lambda spec: wanted in (None, spec["type"])


async def _inventory_filter(app: App | None = None, template_id: int | None = None) -> Filter:
    def suits(spec: dict[str, Any]) -> bool:
        return app is None or (app in TERRAFORM_FAMILY) == (spec["type"] in WORKSPACE_TYPES)

    return lambda spec: suits(spec) and template_id in (None, spec["template_id"])


def _crud_router(
    path: str, shown: type[views.Stored], new: type[Resource] | None = None, filters: Callable[..., Any] = _no_filter
) -> APIRouter:
    """`new` is the model of a creation, where that is stricter."""
    router = new_router(f"{PROJECT}/{path}", path)
    kind, model = shown.kind, MODELS[shown.kind]

    def one(tx: Tx, caller: Caller, resource_id: int) -> views.Stored:
        return shown.of(tx, caller, crud.get(tx, caller.project_id, kind, resource_id))

    @router.get("", name=f"list_{path}", response_model=GenericAlias(list, shown))
    async def list_all(caller: Member, ordered: Ordered, wanted: Annotated[Filter, Depends(filters)]) -> Response:
        def listed(tx: Tx) -> list[views.Stored]:
            found = crud.all_of(tx, caller.project_id, kind)
            return ordered(shown.of(tx, caller, row) for row in found if wanted(row.spec))

        return await show(caller, listed)

    @router.post("", name=f"create_{kind}", status_code=201, response_model=shown)
    async def create(caller: MayManageResources, resource: Annotated[Resource, body(new or model)]) -> Response:
        resource_id = await caller.db.write(crud.create, caller.actor, resource)
        return created(await show(caller, one, caller, resource_id))

    @router.get("/{resource_id}", name=f"get_{kind}", response_model=shown)
    async def get(caller: Member, resource_id: PathId) -> Response:
        return await show(caller, one, caller, resource_id)

    @router.put("/{resource_id}", name=f"update_{kind}", status_code=204)
    async def update(caller: MayManageResources, resource_id: PathId, edit: Annotated[Edit, edit_of(model)]) -> None:
        def store(tx: Tx) -> None:
            crud.update(tx, caller.actor, kind, resource_id, edit.applied(lambda: one(tx, caller, resource_id)))

        check_ids(edit.sent, id=resource_id, project_id=caller.project_id)
        await caller.db.write(store)

    @router.delete("/{resource_id}", name=f"delete_{kind}", status_code=204)
    async def delete(caller: MayManageResources, resource_id: PathId) -> None:
        await caller.db.write(crud.delete, caller.actor, kind, resource_id)

    return router


_in_view = new_router(f"{PROJECT}/views", "views")


@_in_view.get("/{view_id}/templates", response_model=list[views.ShownTemplate])
async def list_templates_of_view(caller: Member, view_id: PathId, ordered: Ordered) -> Response:
    def templates(tx: Tx) -> list[views.Stored]:
        crud.get(tx, caller.project_id, "view", view_id)
        found = crud.all_of(tx, caller.project_id, "template")
        return ordered(views.ShownTemplate.of(tx, caller, row) for row in found if row.spec["view_id"] == view_id)

    return await show(caller, templates)


routers = (
    _crud_router("templates", views.ShownTemplate, filters=_template_filter),
    _crud_router("keys", views.ShownKey, filters=_key_filter),
    _crud_router("repositories", views.ShownRepository),
    _crud_router("inventory", views.ShownInventory, filters=_inventory_filter),
    _crud_router("environment", views.ShownEnvironment),
    _crud_router("views", views.ShownView),
    _crud_router("channels", views.ShownChannel),
    _in_view,
    _crud_router("schedules", ShownSchedule, NewSchedule),
    _crud_router("integrations", ShownIntegration),
)
