"""Finds a project's resources by id: as they are now, or as a snapshot has them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, bindparam, cast, literal, select, union_all

from store import secrets, tables
from store.resources.base import Resource
from store.resources.channels import Channel
from store.resources.environments import Environment
from store.resources.keys import Key
from store.resources.pinned import PinnedWorkflow
from store.resources.sources import Inventory, Repository
from store.resources.templates import Template, View
from store.tables import snapshots
from store.transaction import Tx
from store.triggers.integration import Integration
from store.triggers.schedule import Schedule
from temporal_workflows.values.json_values import compact
from temporal_workflows.wire import LARGEST_ID

MODELS: dict[str, type[Resource]] = {
    model.kind: model
    for model in (Key, Repository, Inventory, Environment, View, Template, Channel, Schedule, Integration)
}
_IN_SNAPSHOTS: dict[str, type[Resource]] = {**MODELS, PinnedWorkflow.kind: PinnedWorkflow}

_SPEC = {
    kind: select(table.c.spec).where(table.c.id == bindparam("id"), table.c.project_id == bindparam("project_id"))
    for kind, table in tables.resources.items()
}
_VERSIONS = {kind: table.c.spec for kind, table in tables.resources.items()} | {"workflow": tables.workflows.c.revision}
_STATE = union_all(
    *(
        select(literal(kind), version.table.c.id, cast(version, Text)).where(
            version.table.c.project_id == bindparam("project_id")
        )
        for kind, version in _VERSIONS.items()
    )
)
_SNAPSHOT = select(snapshots.c.body).where(snapshots.c.digest == bindparam("digest"))
_SNAPSHOT_EXISTS = select(snapshots.c.digest).where(snapshots.c.digest == bindparam("digest"))


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint_of(tx: Tx, project_id: int) -> str:
    """Changes with any edit of the project's resources or workflows."""
    return digest_of(compact(sorted(map(tuple, tx.all(_STATE, project_id=project_id)))))


class LiveProject:
    """The one way from an id to a resource, so that an id of another project never resolves."""

    def __init__(self, tx: Tx, project_id: int) -> None:
        self._tx, self.id = tx, project_id
        self._found: dict[tuple[str, int], Any] = {}
        self._ids: dict[tuple[str, str], int | None] = {}

    def find(self, kind: str, resource_id: int) -> Any | None:
        if (kind, resource_id) not in self._found:
            self._found[kind, resource_id] = self._load(kind, resource_id) if 0 < resource_id <= LARGEST_ID else None
        return self._found[kind, resource_id]

    def id_of(self, kind: str, name: str) -> int | None:
        if (kind, name) not in self._ids:
            table = tables.resources[kind]
            self._ids[kind, name] = self._tx.scalar(select(table.c.id).filter_by(project_id=self.id, name=name))
        return self._ids[kind, name]

    def _load(self, kind: str, resource_id: int) -> Any | None:
        if kind == PinnedWorkflow.kind:
            return PinnedWorkflow.current(self._tx, self, self.id, resource_id)
        spec = self._tx.scalar(_SPEC[kind], id=resource_id, project_id=self.id)
        return spec and MODELS[kind].model_validate(spec)


@dataclass(frozen=True)
class Snapshot:
    digest: str
    resources: dict[tuple[str, int], Any]
    secrets: dict[int, list[tuple[str, str]]]
    """By variable group, the type and name of each secret. Their values are no part of it."""
    project_id: int = 0
    body: str | None = None
    """Its text, where it may not be stored yet."""

    def find(self, kind: str, resource_id: int | None) -> Any:
        return self.resources.get((kind, resource_id or 0))

    def of_kind(self, kind: str) -> dict[int, Any]:
        return {id_: resource for (its_kind, id_), resource in sorted(self.resources.items()) if its_kind == kind}

    def secrets_of(self, group_id: int) -> list[tuple[str, str]]:
        return self.secrets.get(group_id, [])


def reachable(project: LiveProject | Snapshot, roots: Iterable[tuple[str, int]]) -> dict[tuple[str, int], Any]:
    """These resources and all that they refer to."""
    found: dict[tuple[str, int], Any] = {}
    pending = list(roots)
    for reference in pending:
        if reference not in found and (resource := project.find(*reference)):
            found[reference] = resource
            pending.extend(resource.references())
    return found


def snapshot_of(tx: Tx, project: LiveProject, roots: Iterable[tuple[str, int]]) -> Snapshot:
    found = reachable(project, roots)
    entries = [[*reference, found[reference].model_dump()] for reference in sorted(found)]
    groups = (secrets.Owner(project.id, *reference) for reference in sorted(found) if reference[0] == Environment.kind)
    names = {group.id: [(row.type, row.name) for row in secrets.named(tx, group)] for group in groups}
    body = compact({"project_id": project.id, "resources": entries, "secrets": list(names.items())})
    return Snapshot(digest_of(body), found, names, project.id, body)


def keep_snapshot(tx: Tx, snapshot: Snapshot) -> str:
    """Returns its digest, by which rows refer to it."""
    if snapshot.body and not tx.scalar(_SNAPSHOT_EXISTS, digest=snapshot.digest):
        tx.insert(snapshots, digest=snapshot.digest, project_id=snapshot.project_id, body=snapshot.body)
    return snapshot.digest


def load_snapshot(tx: Tx, digest: str) -> Snapshot:
    def parse(text: str) -> Snapshot:
        body = json.loads(text)
        resources = {(kind, id_): _IN_SNAPSHOTS[kind].model_validate(spec) for kind, id_, spec in body["resources"]}
        return Snapshot(digest, resources, {group: list(map(tuple, names)) for group, names in body["secrets"]})

    return tx.cache.get(digest, lambda: tx.scalar(_SNAPSHOT, digest=digest), parse)
