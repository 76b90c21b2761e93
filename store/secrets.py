"""Encrypted values. Each belongs to a key, a variable group, or an unfinished task or run."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, select

from store.tables import secrets
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid

_UNSET = ""
_SEALED = select(secrets.c.id).where(secrets.c.sealed != _UNSET)


class Owner(NamedTuple):
    project_id: int
    kind: str
    id: int

    @property
    def owns(self) -> ColumnElement[bool]:
        return and_(
            secrets.c.owner_kind == self.kind,
            secrets.c.owner_id == self.id,
            secrets.c.project_id == self.project_id,
        )


class Revealed(NamedTuple):
    type: str
    name: str
    value: str


def of_run(project_id: int, run_id: int) -> Owner:
    return Owner(project_id, "run", run_id)


def of_launch(project_id: int, task_id: int) -> Owner:
    """Owns the copies of the secrets that a task was given."""
    return Owner(project_id, "launch", task_id)


def add(tx: Tx, owner: Owner, secret_type: str, name: str, value: str | None) -> None:
    """Without a value, as after a restore, it cannot be revealed until one is set."""
    where = {"project_id": owner.project_id, "owner_kind": owner.kind, "owner_id": owner.id}
    tx.insert(secrets, **where, type=secret_type, name=name, sealed=_UNSET if value is None else tx.cipher.seal(value))


def put(tx: Tx, owner: Owner, secret_type: str, name: str, value: str) -> None:
    tx.run(secrets.delete().where(owner.owns, secrets.c.type == secret_type, secrets.c.name == name))
    add(tx, owner, secret_type, name, value)


def change(tx: Tx, owner: Owner, secret_id: int, secret_type: str, name: str, value: str | None) -> None:
    """Without a value, the stored one stays."""
    sealed = {} if value is None else {"sealed": tx.cipher.seal(value)}
    statement = secrets.update().where(owner.owns, secrets.c.id == secret_id)
    tx.run(statement.values(type=secret_type, name=name, **sealed))


def forget(tx: Tx, owner: Owner, secret_id: int | None = None) -> None:
    statement = secrets.delete().where(owner.owns)
    tx.run(statement.where(secrets.c.id == secret_id) if secret_id else statement)


def named(tx: Tx, owner: Owner) -> Sequence[Row]:
    """Ids, names, types and whether each is `unset`, and no value."""
    columns = secrets.c.id, secrets.c.name, secrets.c.type, (secrets.c.sealed == _UNSET).label("unset")
    return tx.all(select(*columns).where(owner.owns).order_by(secrets.c.id))


def unset(tx: Tx, owner: Owner) -> Sequence[str]:
    """The names of those that have no value yet."""
    return tx.scalars(select(secrets.c.name).where(owner.owns, secrets.c.sealed == _UNSET).order_by(secrets.c.id))


def reveal(tx: Tx, owner: Owner) -> list[Revealed]:
    rows = tx.all(select(secrets).where(owner.owns).order_by(secrets.c.id))
    if unset := [row.name for row in rows if row.sealed == _UNSET]:
        raise Invalid(f"These secrets of a variable group have no value yet: {', '.join(unset)}.")
    return [Revealed(row.type, row.name, tx.cipher.open(row.sealed)) for row in rows]


def reveal_one(tx: Tx, owner: Owner, secret_type: str, name: str) -> str | None:
    secret_id = tx.scalar(_SEALED.where(owner.owns, secrets.c.type == secret_type, secrets.c.name == name))
    return None if secret_id is None else _open(tx, secret_id)


def masks(tx: Tx, owner: Owner, name: str = "", *, adding: Sequence[str] = ()) -> list[str]:
    """Every value that was handed to one task or node. It must stay masked there, even if its secret is changed."""
    known: list[str] = json.loads(reveal_one(tx, owner, "masks", name) or "[]")
    if new := sorted({*adding} - {*known}):
        put(tx, owner, "masks", name, json.dumps(known + new))
    return known + new


def check_key(tx: Tx) -> None:
    """Refuse to start with the wrong key, or the database would end up sealed with two."""
    few_at_a_time = _SEALED.with_only_columns(secrets.c.sealed).execution_options(yield_per=16)
    with tx.connection.execute(few_at_a_time) as found:
        for sealed in found.scalars():
            tx.cipher.open(sealed)


def reseal_all(tx: Tx) -> int:
    """Seal every secret with the newest key. Returns how many there are."""
    ids = tx.scalars(_SEALED)
    for secret_id in ids:
        tx.run(secrets.update().where(secrets.c.id == secret_id).values(sealed=tx.cipher.seal(_open(tx, secret_id))))
    return len(ids)


def _open(tx: Tx, secret_id: int) -> str:
    """One at a time, since a Terraform plan can be large."""
    return tx.cipher.open(tx.scalar(select(secrets.c.sealed).where(secrets.c.id == secret_id)))
