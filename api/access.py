"""Who is calling, and whether they may. Every route's permission is checked here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, Request

from api.parameters import PathId
from api.site import Site
from store.database import Database
from store.people import credentials, roles
from store.people.events import Actor
from store.people.roles import NONE, Permission
from store.runners import stations
from store.transaction import Row, Tx
from temporal_workflows.errors import Forbidden, NotFound, Unauthenticated

COOKIE = "semaphore"
_TOUCH_AFTER = timedelta(hours=1)


@dataclass(frozen=True)
class Caller:
    request: Request
    user: Row
    """With its `role` in the project."""
    by_cookie: bool
    restriction: str | None
    """Why this user may not manage resources, though their role may."""

    @property
    def db(self) -> Database:
        return database_of(self.request)

    @property
    def site(self) -> Site:
        return site_of(self.request)

    @property
    def project_id(self) -> int:
        """0 outside a project."""
        return self.user.project_id or 0

    @property
    def actor(self) -> Actor:
        return Actor(self.user.id, self.user.username, self.project_id)

    @property
    def permissions(self) -> Permission:
        granted = roles.granted(self.user) or NONE
        return granted & ~Permission.MANAGE_RESOURCES if self.restriction else granted

    def speaks_for(self, user_id: int) -> bool:
        return bool(self.user.admin or self.user.id == user_id)

    async def is_still_admitted(self) -> bool:
        """For a stream, which may outlive a token or a membership."""
        try:
            await _admit(self.request, self.project_id)
        except (Unauthenticated, NotFound):
            return False
        return True


def database_of(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


async def _admit(request: Request, project_id: int = 0) -> Caller:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    by_cookie = scheme.lower() != "bearer"
    secret = request.cookies.get(COOKIE) if by_cookie else token.strip()
    if not secret:
        raise Unauthenticated('Log in, or send an API token as "Authorization: Bearer <token>".')
    db = database_of(request)
    user, restriction = await db.read(_look_up, secret, by_cookie, project_id)
    if by_cookie:
        refuse_other_origin(request)
        if datetime.now(UTC) - user.used > _TOUCH_AFTER:
            await db.write(credentials.touch, user.digest)
    return Caller(request, user, by_cookie, restriction)


def _look_up(tx: Tx, secret: str, by_cookie: bool, project_id: int) -> tuple[Row, str | None]:
    if (user := credentials.holder(tx, secret, is_session=by_cookie, project_id=project_id)) is None:
        raise Unauthenticated(
            "The session has ended. Log in again." if by_cookie else "The API token is unknown or revoked."
        )
    if not project_id:
        return user, None
    if user.project_id is None or (granted := roles.granted(user)) is None:
        raise NotFound(f"You are in no project with the id {project_id}.")
    manages = not user.admin and Permission.MANAGE_RESOURCES in granted
    return user, stations.restriction(tx, project_id) if manages else None


def refuse_other_origin(request: Request) -> None:
    """SameSite does not tell ports or subdomains apart, and a body of any Content-Type is read."""
    origin = request.headers.get("origin")
    if origin is None or request.method in ("GET", "HEAD", "OPTIONS"):
        return
    host, public = request.headers.get("host"), urlsplit(site_of(request).web_host)
    own = (f"http://{host}", f"https://{host}", f"{public.scheme}://{public.netloc}")
    if origin.lower() not in map(str.lower, own):
        raise Forbidden("The request's Origin is another site, which may neither log in nor use the session cookie.")


def _require_admin(caller: Caller) -> Caller:
    if not caller.user.admin:
        raise Forbidden("Only an admin may do this.")
    return caller


async def _user(request: Request) -> Caller:
    return await _admit(request)


async def _admin(request: Request) -> Caller:
    return _require_admin(await _admit(request))


async def _self_or_admin(request: Request, user_id: PathId) -> Caller:
    caller = await _admit(request)
    if not caller.speaks_for(user_id):
        raise Forbidden("Only an admin may change another user.")
    return caller


async def _admin_in_project(request: Request, project_id: PathId) -> Caller:
    return _require_admin(await _admit(request, project_id))


def _member_who_may(needed: Permission) -> Any:
    async def check(request: Request, project_id: PathId) -> Caller:
        caller = await _admit(request, project_id)
        if caller.restriction and needed == Permission.MANAGE_RESOURCES:
            raise Forbidden(caller.restriction)
        if needed not in caller.permissions:
            what = str(needed.name).lower().replace("_", " ")
            raise Forbidden(f'Your role, "{caller.user.role}", lacks the permission "{what}".')
        return caller

    return Depends(check)


def visible(tx: Tx, caller: Caller, by_id: Callable[[Tx, int], Row | None], noun: str, number: int) -> Row:
    """For a route outside a project. What is in another project looks as if it did not exist."""
    row = by_id(tx, number)
    if row is None or roles.of_user(tx, row.project_id, caller.user.id) is None:
        raise NotFound(f"None of your projects has a {noun} with the id {number}.")
    return row


def check_user_edit(caller: Caller, sent: Mapping[str, Any]) -> None:
    """Approvals and the audit log know people by username, so it is as guarded as the admin flag."""
    for field in () if caller.user.admin else ("admin", "username"):
        if sent.get(field) not in (None, getattr(caller.user, field)):
            raise Forbidden(f'Only an admin may change "{field}".')


AnyUser = Annotated[Caller, Depends(_user)]
Admin = Annotated[Caller, Depends(_admin)]
SelfOrAdmin = Annotated[Caller, Depends(_self_or_admin)]
AdminInProject = Annotated[Caller, Depends(_admin_in_project)]
Member = Annotated[Caller, _member_who_may(NONE)]
MayRun = Annotated[Caller, _member_who_may(Permission.RUN_TASKS)]
MayUpdateProject = Annotated[Caller, _member_who_may(Permission.UPDATE_PROJECT)]
MayManageResources = Annotated[Caller, _member_who_may(Permission.MANAGE_RESOURCES)]
MayManageUsers = Annotated[Caller, _member_who_may(Permission.MANAGE_USERS)]
