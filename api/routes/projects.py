"""Projects, their members and the audit log."""

from typing import Annotated

from fastapi import Response

from api.access import Admin, AnyUser, Caller, MayManageUsers, MayRun, MayUpdateProject, Member
from api.answers import new_router, show
from api.bodies import body, check_ids
from api.checkup import Checkup, check_project
from api.edits import Edit, edit_of
from api.parameters import Last, Ordered, Page, Paged, PathId
from api.views.people import Event, OwnRole, RoleDefinition, ShownMember, ShownProject
from store.people import events, projects
from store.people.projects import Project, Role
from store.people.roles import ROLES
from store.transaction import Tx
from temporal_workflows.wire import Id, Wire

router = new_router("/api", "projects")


class NewRole(Wire):
    role: Role


class NewMember(NewRole):
    user_id: Id


@router.get("/projects")
async def list_projects(caller: AnyUser, ordered: Ordered) -> list[ShownProject]:
    found = await caller.db.read(projects.visible, caller.user.id, admin=caller.user.admin)
    return ordered(map(ShownProject.model_validate, found))


@router.post("/projects", status_code=201)
async def create_project(caller: Admin, project: Annotated[Project, body(Project)]) -> ShownProject:
    return ShownProject.model_validate(await caller.db.write(projects.create, caller.actor, project))


@router.get("/project/{project_id}")
async def get_project(caller: Member) -> ShownProject:
    return ShownProject.model_validate(await caller.db.read(projects.get, caller.project_id))


@router.put("/project/{project_id}", status_code=204)
async def update_project(caller: MayUpdateProject, edit: Annotated[Edit, edit_of(Project)]) -> None:
    """The body needs the project's `id`. Any other field that is left out keeps its value."""

    def store(tx: Tx) -> None:
        sent = edit.applied(lambda: ShownProject.model_validate(projects.get(tx, caller.project_id)))
        projects.update(tx, caller.actor, sent)

    check_ids(edit.sent, required=True, id=caller.project_id)
    await caller.db.write(store)


@router.delete("/project/{project_id}", status_code=204)
async def delete_project(caller: MayUpdateProject) -> None:
    await caller.db.write(projects.delete, caller.actor)


@router.post("/project/{project_id}/doctor")
async def run_doctor(caller: MayRun) -> Checkup:
    """Checks workers, programs, repositories, host keys, secrets and channels. It changes and posts nothing."""
    return await check_project(caller)


@router.get("/project/{project_id}/role")
async def get_own_role(caller: Member) -> OwnRole:
    roles = [RoleDefinition(slug=role, permissions=bits) for role, bits in ROLES.items()]
    return OwnRole(role=caller.user.role, permissions=caller.permissions, restriction=caller.restriction, roles=roles)


@router.get("/project/{project_id}/users")
async def list_members(caller: Member, ordered: Ordered) -> list[ShownMember]:
    return ordered(map(ShownMember.model_validate, await caller.db.read(projects.team, caller.project_id)))


@router.post("/project/{project_id}/users", status_code=204)
async def add_member(caller: MayManageUsers, new: Annotated[NewMember, body(NewMember)]) -> None:
    await caller.db.write(projects.add_member, caller.actor, new.user_id, new.role)


@router.get("/project/{project_id}/users/{user_id}")
async def get_member(caller: Member, user_id: PathId) -> ShownMember:
    return ShownMember.model_validate(await caller.db.read(projects.member, caller.project_id, user_id))


@router.put("/project/{project_id}/users/{user_id}", status_code=204)
async def set_role(caller: MayManageUsers, user_id: PathId, edit: Annotated[Edit, edit_of(NewRole)]) -> None:
    def store(tx: Tx) -> None:
        sent = edit.applied(lambda: ShownMember.model_validate(projects.member(tx, caller.project_id, user_id)))
        projects.set_role(tx, caller.actor, user_id, NewRole.model_validate(sent).role)

    await caller.db.write(store)


@router.delete("/project/{project_id}/users/{user_id}", status_code=204)
async def remove_member(caller: MayManageUsers, user_id: PathId) -> None:
    await caller.db.write(projects.set_role, caller.actor, user_id, None)


@router.get("/events", response_model=list[Event])
async def list_events(caller: AnyUser, page: Paged) -> Response:
    """Of the caller's projects. An admin sees all."""
    return await show(caller, _events, caller, page)


@router.get("/events/last", response_model=list[Event])
async def list_last_events(caller: AnyUser, page: Last) -> Response:
    return await show(caller, _events, caller, page)


@router.get("/project/{project_id}/events", response_model=list[Event])
async def list_project_events(caller: Member, page: Paged) -> Response:
    return await show(caller, _events, caller, page)


@router.get("/project/{project_id}/events/last", response_model=list[Event])
async def list_last_project_events(caller: Member, page: Last) -> Response:
    return await show(caller, _events, caller, page)


def _events(tx: Tx, caller: Caller, page: Page) -> list[Event]:
    member_id = None if caller.user.admin else caller.user.id
    found = events.newest(tx, project_id=caller.project_id, member_id=member_id, limit=page.limit, before=page.before)
    return [Event.model_validate(row) for row in found]
