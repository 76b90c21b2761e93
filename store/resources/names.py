"""Keeps names unique in each kind, because the project file and backups tell resources apart by them."""

from itertools import count

from sqlalchemy import select

from store import tables
from store.transaction import Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.wire import noun


def refuse_if_taken(tx: Tx, project_id: int, kind: str, name: str) -> None:
    table = tables.workflows if kind == "workflow" else tables.resources[kind]
    if tx.first(select(table.c.id).filter_by(project_id=project_id, name=name)):
        called = "webhook" if kind == "integration" else noun(kind)
        raise Invalid(f'This project already has {"an" if called[0] in "aeiou" else "a"} {called} named "{name}".')


def free_name(tx: Tx, project_id: int, kind: str, wish: str, own_id: int = 0) -> str:
    """The wish, with a number if another has it."""
    table = tables.resources[kind]
    taken = set(tx.scalars(select(table.c.name).where(table.c.project_id == project_id, table.c.id != own_id)))
    numbered = (f"{wish[:240]} ({number})" for number in count(2))
    return next(name for name in numbered if name not in taken) if wish in taken else wish
