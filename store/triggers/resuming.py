"""Pauses the schedules and webhooks that a restore brings back, and resumes them in one step.

The original may still be running, and a live copy would start every job a second time.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from sqlalchemy import select

from store import tables
from store.people.events import Actor
from store.resources import crud
from store.transaction import Row, Tx
from store.triggers.integration import Integration
from store.triggers.schedule import Schedule
from store.triggers.trigger import Trigger
from temporal_workflows.errors import Invalid

Scope = Literal["project", "installation"]
"""What was restored."""
_Stored = tuple[type[Trigger], Row]


class Resumed(NamedTuple):
    resumed: int
    not_resumed: list[str]


def mark_paused(tx: Tx, kind: str, trigger_id: int, scope: Scope) -> None:
    """For a paused trigger that was active in the backup."""
    table = tables.resources[kind]
    tx.run(table.update().where(table.c.id == trigger_id).values(paused_by_restore=scope))


def pause_installation(tx: Tx) -> int:
    """Returns how many were active."""
    active = [(model, row) for model, row in _triggers(tx) if row.spec["active"]]
    for model, row in active:
        crud.update(tx, Actor(project_id=row.project_id), model.kind, row.id, {"active": False})
        mark_paused(tx, model.kind, row.id, "installation")
    return len(active)


def resume_installation(tx: Tx) -> Resumed:
    """Leaves those that wait after the restore of a project, whose original is another server."""
    paused = [(model, row) for model, row in _triggers(tx) if row.paused_by_restore == "installation"]
    return _resume(tx, Actor(), paused)


def resume_project(tx: Tx, actor: Actor) -> Resumed:
    return _resume(tx, actor, paused_in(tx, actor.project_id))


def paused_in(tx: Tx, project_id: int) -> list[_Stored]:
    return [(model, row) for model, row in _triggers(tx, project_id) if row.paused_by_restore]


def _resume(tx: Tx, actor: Actor, paused: list[_Stored]) -> Resumed:
    """One that could not start stays paused, as if by hand, and does not hold up the others."""
    refusals = []
    for model, row in paused:
        try:
            with tx.connection.begin_nested():
                crud.update(tx, replace(actor, project_id=row.project_id), model.kind, row.id, {"active": True})
        except Invalid as refusal:
            model.forget_restore(tx, row.id)
            where = "" if actor.project_id else f" of project {row.project_id}"
            refusals.append(f'The {model.called} "{row.name}"{where} stays paused. {refusal}')
    return Resumed(len(paused) - len(refusals), refusals)


def _triggers(tx: Tx, project_id: int | None = None) -> Iterator[_Stored]:
    for model in (Schedule, Integration):
        table = tables.resources[model.kind]
        own = [table.c.project_id == project_id] if project_id else []
        yield from ((model, row) for row in tx.all(select(table).where(*own).order_by(table.c.id)))
