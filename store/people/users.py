"""User accounts."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import func, select

from store.people import guesses
from store.people.events import Actor, record
from store.runs import electorate
from store.tables import accounts, credentials, members, projects
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid, NotFound
from temporal_workflows.wire import Wire, matching

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1024
Password = Annotated[str, Field(min_length=SHORTEST_PASSWORD, max_length=LONGEST_PASSWORD)]
NO_EFFECT = Field(description="Kept for Semaphore's clients. It sends nothing: use a workflow's `notify`.")


class User(Wire):
    username: Annotated[str, matching(r"^[^\s\x00-\x1f]+$", "a name without spaces"), Field(max_length=255)]
    name: Annotated[str, Field(max_length=255)] = ""
    email: Annotated[str, Field(max_length=255)] = ""
    admin: bool = False
    alert: Annotated[bool, NO_EFFECT] = False


def get(tx: Tx, user_id: int) -> Row:
    if user := tx.first(select(accounts).where(accounts.c.id == user_id)):
        return user
    raise NotFound(f"There is no user with the id {user_id}.")


def everyone(tx: Tx) -> Sequence[Row]:
    return tx.all(select(accounts).order_by(accounts.c.id))


def by_login(tx: Tx, login: str) -> Row | None:
    """By username or email, in any case."""
    wanted = func.lower(login)
    matches = (func.lower(accounts.c.username) == wanted) | (func.lower(accounts.c.email) == wanted)
    return tx.first(select(accounts).where(matches)) if login else None


def create(tx: Tx, actor: Actor, user: User, password_hash: str | None) -> Row:
    _refuse_taken(tx, user, None)
    user_id = tx.insert(accounts, **_columns(user), password_hash=password_hash, created=tx.now)
    if user.admin:
        electorate.retell(tx)
    record(tx, actor, "user", user_id, user.username, "created")
    return get(tx, user_id)


def update(
    tx: Tx, actor: Actor, user_id: int, sent: Mapping[str, Any], password_hash: str | None, kept_session: str
) -> None:
    """A field that is absent or null keeps its value."""
    stored = get(tx, user_id)
    given = {name: value for name, value in sent.items() if name in User.model_fields and value is not None}
    if given:
        _replace(tx, actor, user_id, User.model_validate({**stored._mapping, **given}))
    if password_hash:
        set_password(tx, actor, user_id, password_hash, kept_session)


def _replace(tx: Tx, actor: Actor, user_id: int, user: User) -> None:
    _refuse_taken(tx, user, user_id)
    tx.run(accounts.update().where(accounts.c.id == user_id).values(_columns(user)))
    _keep_an_admin(tx)
    electorate.retell(tx)
    record(tx, actor, "user", user_id, user.username, "updated")


def set_password(tx: Tx, actor: Actor, user_id: int, password_hash: str, kept_session: str) -> None:
    """Ends the user's other sessions, since a new password often means that the old one leaked."""
    user = get(tx, user_id)
    tx.run(accounts.update().where(accounts.c.id == user_id).values(password_hash=password_hash))
    end_sessions(tx, user_id, kept_session)
    guesses.forget_about(tx, user)
    record(tx, actor, "user", user_id, user.username, "got a new password")


def end_sessions(tx: Tx, user_id: int, kept_session: str = "") -> None:
    sessions = credentials.c.account_id == user_id, credentials.c.is_session
    tx.run(credentials.delete().where(*sessions, credentials.c.digest != kept_session))


def delete(tx: Tx, actor: Actor, user_id: int) -> None:
    user = get(tx, user_id)
    orphans = _owned_alone(tx, user_id)
    tx.run(accounts.delete().where(accounts.c.id == user_id))
    _keep_an_admin(tx)
    if orphans:
        names = ", ".join(f'"{name}"' for name in orphans)
        raise Invalid(f'"{user.username}" is the only owner of {names}. Make another member an owner first.')
    electorate.retell(tx)
    record(tx, actor, "user", user_id, user.username, "deleted")


def _owned_alone(tx: Tx, user_id: int) -> Sequence[str]:
    """The names of the projects that have no other owner."""
    owned = select(members.c.project_id).where(members.c.role == "owner")
    own, shared = owned.where(members.c.account_id == user_id), owned.where(members.c.account_id != user_id)
    statement = select(projects.c.name).where(projects.c.id.in_(own), projects.c.id.not_in(shared))
    return tx.scalars(statement.order_by(projects.c.name))


def _columns(user: User) -> dict[str, Any]:
    return user.model_dump(include=set(User.model_fields))


def _refuse_taken(tx: Tx, user: User, own_id: int | None) -> None:
    """Either one logs a user in, so neither may equal anyone else's username or email."""
    for field, login in (("username", user.username), ("email", user.email)):
        if (other := by_login(tx, login)) and other.id != own_id:
            raise Invalid(f'The {field} "{login}" is taken.')


def _keep_an_admin(tx: Tx) -> None:
    if not tx.first(select(accounts.c.id).where(accounts.c.admin)):
        raise Invalid("The last admin cannot be removed. Make another user an admin first.")
