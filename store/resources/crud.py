"""Create, read, update and delete, written once for every plain resource."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import select

from store import secrets, tables
from store.chat import custody
from store.people.events import Actor, record
from store.resources import exemptions
from store.resources.base import Resource
from store.resources.catalog import MODELS, LiveProject
from store.resources.dependents import broken_by
from store.resources.names import free_name, refuse_if_taken
from store.resources.sources import Inventory
from store.resources.templates import Template, View
from store.resources.usage import refuse_if_named, refuse_if_used
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid, NotFound
from temporal_workflows.marks import leaves
from temporal_workflows.values.literal_fields import literal_faults
from temporal_workflows.wire import noun


def all_of(tx: Tx, project_id: int, kind: str) -> Sequence[Row]:
    table = tables.resources[kind]
    return tx.all(select(table).where(table.c.project_id == project_id).order_by(table.c.id))


def get(tx: Tx, project_id: int, kind: str, resource_id: int) -> Row:
    table = tables.resources[kind]
    if row := tx.first(select(table).where(table.c.project_id == project_id, table.c.id == resource_id)):
        return row
    raise NotFound(f"This project has no {noun(kind)} with the id {resource_id}.")


def id_named(tx: Tx, project_id: int, kind: str, name: str) -> int:
    table = tables.resources[kind]
    ids = tx.scalars(select(table.c.id).where(table.c.project_id == project_id, table.c.name == name))
    if len(ids) != 1:
        raise Invalid(f'This project has {len(ids) or "no"} {kind}s named "{name}".')
    return int(ids[0])


def create(tx: Tx, actor: Actor, resource: Resource, *, restored: bool = False) -> int:
    """One that is `restored` may hold a placeholder or need an edit, like one that is stored."""
    if not restored:
        _refuse_new_placeholders(resource, None)
    custody.guard(tx, actor, resource)
    exemptions.guard_template(tx, actor, resource)
    resource = completed(tx, actor, _uniquely_named(tx, actor, resource), restored=restored)
    table = tables.resources[resource.kind]
    resource_id: int = tx.insert(table, project_id=actor.project_id, name=resource.label, spec=resource.model_dump())
    _save_beside_spec(tx, actor, resource_id, resource, None)
    record(tx, actor, resource.kind, resource_id, resource.label, "created")
    return resource_id


def update(tx: Tx, actor: Actor, kind: str, resource_id: int, sent: Mapping[str, Any]) -> None:
    model = MODELS[kind]
    stored = get(tx, actor.project_id, kind, resource_id).spec
    resource, previous = model.model_validate(model.updated(stored, sent)), model.model_validate(stored)
    if isinstance(resource, Template) and isinstance(previous, Template):
        for fault in broken_by(tx, actor.project_id, (kind, resource_id), previous.survey_vars, resource.survey_vars):
            raise Invalid(fault)
    replace(tx, actor, resource_id, resource, previous)


def replace(tx: Tx, actor: Actor, resource_id: int, resource: Resource, previous: Resource) -> None:
    custody.guard(tx, actor, previous, resource_id)
    custody.guard(tx, actor, resource)
    exemptions.guard_template(tx, actor, resource)
    exemptions.guard_use(tx, actor, resource.kind, resource_id)
    _refuse_new_placeholders(resource, previous)
    if resource.label != previous.label:
        resource = _uniquely_named(tx, actor, resource, resource_id)
    resource = completed(tx, actor, resource)
    if isinstance(resource, Template):
        resource.check_builds(LiveProject(tx, actor.project_id), resource_id)
    if resource.known_by_name and resource.label != previous.label:
        refuse_if_named(tx, actor.project_id, resource.kind, {previous.label}, "renamed")
    write_spec(tx, resource_id, resource)
    _save_beside_spec(tx, actor, resource_id, resource, previous)
    record(tx, actor, resource.kind, resource_id, resource.label, "updated")


def delete(tx: Tx, actor: Actor, kind: str, resource_id: int) -> None:
    row = get(tx, actor.project_id, kind, resource_id)
    # A view only groups templates, so they outlive it.
    if kind != View.kind:
        refuse_if_used(tx, actor.project_id, kind, resource_id, row.name)
    delete_unused(tx, actor, kind, [row])


def delete_unused(tx: Tx, actor: Actor, kind: str, rows: Collection[Row]) -> None:
    """For a caller that knows that nothing holds their ids."""
    ids, table = {row.id for row in rows}, tables.resources[kind]
    for row in rows:
        custody.guard(tx, actor, MODELS[kind].model_validate(row.spec))
    if kind == View.kind:
        _unlink(tx, actor.project_id, Template, "view_id", ids)
    elif kind == Template.kind:
        _unlink(tx, actor.project_id, Inventory, "template_id", ids)
    elif MODELS[kind].known_by_name:
        refuse_if_named(tx, actor.project_id, kind, {row.name for row in rows}, "deleted")
    for row in rows:
        tx.run(table.delete().where(table.c.id == row.id))
        secrets.forget(tx, secrets.Owner(actor.project_id, kind, row.id))
        record(tx, actor, kind, row.id, row.name, "deleted")


def completed(tx: Tx, actor: Actor, resource: Resource, *, restored: bool = False) -> Resource:
    if not restored and (edit := resource.needs_edit()):
        raise Invalid(edit)
    project = LiveProject(tx, actor.project_id)
    for kind, resource_id in resource.references():
        if project.find(kind, resource_id) is None:
            raise Invalid(f"This project has no {noun(kind)} with the id {resource_id}.")
    resource.check(project)
    if isinstance(resource, Template) and resource.is_terraform and not resource.inventory_id:
        workspace = resource.default_workspace()
        workspace.name = free_name(tx, actor.project_id, workspace.kind, workspace.name)
        return resource.model_copy(update={"inventory_id": create(tx, actor, workspace)})
    return resource


def _uniquely_named(tx: Tx, actor: Actor, resource: Resource, own_id: int = 0) -> Resource:
    if resource.has_default_name:
        name = free_name(tx, actor.project_id, resource.kind, resource.label, own_id)
        return resource.model_copy(update={"name": name})
    refuse_if_taken(tx, actor.project_id, resource.kind, resource.label)
    return resource


def _refuse_new_placeholders(resource: Resource, previous: Resource | None) -> None:
    """One that is already stored does not keep the resource from being paused or renamed."""

    def faults(found: Resource | None) -> list[str]:
        return list(literal_faults(leaves(found.model_dump(exclude_defaults=True), type(found)))) if found else []

    for fault in faults(resource):
        if fault not in faults(previous):
            raise Invalid(fault)


def _save_beside_spec(tx: Tx, actor: Actor, resource_id: int, resource: Resource, previous: Resource | None) -> None:
    owner = secrets.Owner(actor.project_id, resource.kind, resource_id)
    resource.save_secrets(tx, owner, previous)
    resource.save_state(tx, owner, previous)


def write_spec(tx: Tx, resource_id: int, resource: Resource) -> None:
    table = tables.resources[resource.kind]
    tx.run(table.update().where(table.c.id == resource_id).values(name=resource.label, spec=resource.model_dump()))


def _unlink(tx: Tx, project_id: int, model: type[Resource], field: str, ids: Collection[int]) -> None:
    for row in all_of(tx, project_id, model.kind):
        if row.spec[field] in ids:
            write_spec(tx, row.id, model.model_validate({**row.spec, field: None}))
