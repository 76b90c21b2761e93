"""Writes a backup. It holds no id of a resource, and no secret of a key or a variable group."""

from operator import itemgetter

from store import secrets
from store.backup import addresses
from store.backup.format import KINDS, UNSERVED, Entry, in_backup_spelling, name_field, section_of, unique_names
from store.backup.references import by_name
from store.people import projects
from store.resources import crud, revisions
from store.resources.catalog import MODELS
from store.transaction import Row, Tx


def backup(tx: Tx, project: Row) -> Entry:
    stored = {kind: _entries(tx, project.id, kind) for kind in KINDS}
    names = {
        (kind, id_): name
        for kind, entries in stored.items()
        for id_, name in unique_names({id_: entry[name_field(kind)] for id_, entry in entries.items()}).items()
    }
    document: Entry = {"meta": projects.Project.model_validate(dict(project._mapping)).model_dump(exclude_none=True)}
    for kind, entries in stored.items():
        renamed = [entry | {name_field(kind): names[kind, id_]} for id_, entry in entries.items()]
        # By name, because a restore gives out its ids in another order.
        document[section_of(kind)] = [
            in_backup_spelling(kind, by_name(kind, entry, names, tx.node_types))
            for entry in sorted(renamed, key=itemgetter(name_field(kind)))
        ]
    document["integration_aliases"] = addresses.of(tx, project.id, None)
    return document | {section: [] for section in UNSERVED if section not in document}


def _entries(tx: Tx, project_id: int, kind: str) -> dict[int, Entry]:
    if kind == "workflow":
        return {head.id: _workflow(tx, head) for head in revisions.heads(tx, project_id)}
    return {row.id: _resource(tx, kind, row) for row in crud.all_of(tx, project_id, kind)}


def _workflow(tx: Tx, head: Row) -> Entry:
    workflow = revisions.graph_of(tx, head).workflow
    return workflow.model_dump(exclude_none=True, exclude={"edges": {"__all__": {"id"}}})


def _resource(tx: Tx, kind: str, row: Row) -> Entry:
    entry = MODELS[kind].model_validate(row.spec).model_dump(exclude_none=True)
    if kind == "environment":
        named = secrets.named(tx, secrets.Owner(row.project_id, kind, row.id))
        entry["secret_names"] = [{"name": secret.name, "type": secret.type} for secret in named]
    if getattr(row, "paused_by_restore", None):
        entry["active"] = True  # So that a restore of this backup can resume it too.
    if kind == "integration":
        entry["aliases"] = addresses.of(tx, row.project_id, row.id)
    return entry
