"""Users, tokens, projects, members and events."""

from datetime import datetime

from pydantic import Field

from api.access import Caller
from api.views.base import Shown
from store.people.projects import Role
from store.transaction import Row


class ShownUser(Shown):
    """Of other users, only an admin sees more than the names."""

    id: int
    username: str
    name: str
    email: str | None = None
    admin: bool | None = None
    alert: bool | None = None
    external: bool | None = Field(default=None, description="Connected to an OpenID Connect provider.")
    created: datetime | None = None


class CurrentUser(ShownUser):
    can_create_project: bool
    can_change_password: bool


class Token(Shown):
    id: str = Field(description="The whole token when it is created, and its first 8 characters after that.")
    name: str
    user_id: int
    created: datetime
    expired: bool = False


class ShownProject(Shown):
    id: int
    name: str
    created: datetime
    alert: bool
    alert_chat: str | None = None
    max_parallel_tasks: int
    type: str


class ShownMember(Shown):
    id: int
    username: str
    name: str
    role: Role


class RoleDefinition(Shown):
    slug: str
    permissions: int


class OwnRole(Shown):
    role: Role | None = Field(default=None, description="Absent for an admin who is not a member.")
    permissions: int
    restriction: str | None = Field(default=None, description="Why `permissions` lacks one that the role has.")
    roles: list[RoleDefinition]


class ShownBot(Shown):
    id: int
    project_id: int
    name: str
    users: list[str]
    created: datetime
    created_by: str | None = None
    used: datetime | None = Field(default=None, description="When it last passed on a decision.")


class Event(Shown):
    id: int
    created: datetime
    description: str
    object_type: str
    object_id: int
    object_name: str
    project_id: int | None = None
    project_name: str | None = None
    user_id: int | None = None
    username: str | None = None


def user(caller: Caller, row: Row) -> ShownUser:
    if caller.speaks_for(row.id):
        return ShownUser(**row._mapping, external=bool(row.oidc_subject))
    return ShownUser(id=row.id, username=row.username, name=row.name)


def current_user(caller: Caller) -> CurrentUser:
    shown, has_password = vars(user(caller, caller.user)), bool(caller.user.password_hash)
    return CurrentUser(**shown, can_create_project=caller.user.admin, can_change_password=has_password)


def token(row: Row, secret: str | None = None) -> Token:
    return Token(id=secret or row.prefix, name=row.name, user_id=row.account_id, created=row.created)
