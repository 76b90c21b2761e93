"""Users."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from api import password_login, passwords
from api.access import Admin, AnyUser, SelfOrAdmin, check_user_edit
from api.answers import new_router
from api.bodies import body, check_ids
from api.edits import Edit, edit_of
from api.parameters import Ordered, PathId
from api.views import people
from store.people import users
from temporal_workflows.wire import Line, Wire, empty_means

router = new_router("/api", "users")

Search = Annotated[str, Query(description="Only users whose username contains it.")]


class Confirmation(Wire):
    current_password: Line = Field(default="", repr=False, description="Needed to change how you yourself log in.")


class NewPassword(Confirmation):
    password: users.Password = Field(repr=False)


class OptionalPassword(Wire):
    password: Annotated[users.Password | None, empty_means(None)] = Field(default=None, repr=False)


class UserBody(OptionalPassword, users.User):
    """A user without a password can log in only through a provider that has verified this email address."""


class PasswordChange(Confirmation, OptionalPassword):
    pass


class UserChange(PasswordChange, users.User):
    pass


@router.get("/user")
async def get_current_user(caller: AnyUser) -> people.CurrentUser:
    return people.current_user(caller)


@router.get("/users")
async def list_users(caller: AnyUser, ordered: Ordered, s: Search = "") -> list[people.ShownUser]:
    found = [row for row in await caller.db.read(users.everyone) if s.casefold() in row.username.casefold()]
    return ordered(people.user(caller, row) for row in found)


@router.post("/users", status_code=201)
async def create_user(caller: Admin, user: Annotated[UserBody, body(UserBody)]) -> people.ShownUser:
    password_hash = await passwords.hashed(user.password)
    return people.user(caller, await caller.db.write(users.create, caller.actor, user, password_hash))


@router.get("/users/{user_id}")
async def get_user(caller: AnyUser, user_id: PathId) -> people.ShownUser:
    return people.user(caller, await caller.db.read(users.get, user_id))


@router.put("/users/{user_id}", status_code=204)
async def update_user(
    caller: SelfOrAdmin, response: Response, user_id: PathId, edit: Annotated[Edit, edit_of(UserChange)]
) -> None:
    """A field that is left out keeps its value."""
    check_ids(edit.sent, id=user_id)
    check_user_edit(caller, edit.sent)
    change = PasswordChange.model_validate(edit.sent)
    await password_login.change_account(caller, response, user_id, edit, change.password, change.current_password)


@router.post("/users/{user_id}/password", status_code=204)
async def set_password(
    caller: SelfOrAdmin, response: Response, user_id: PathId, new: Annotated[NewPassword, body(NewPassword)]
) -> None:
    """Ends the user's other sessions."""
    await password_login.change_account(caller, response, user_id, Edit({}), new.password, new.current_password)


@router.delete("/users/{user_id}", status_code=204)
async def delete_user(caller: Admin, user_id: PathId) -> None:
    await caller.db.write(users.delete, caller.actor, user_id)
