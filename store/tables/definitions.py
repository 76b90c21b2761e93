"""What a project defines: resources, their secrets and workflows."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, SQLModel

from store.tables.columns import NEVER_REUSE_IDS, Numbered, json_column, outlives, owned_by, table_of


class Resource(Numbered):
    """`spec` holds the resource's model from `store.resources`, without its secrets."""

    project_id: int = owned_by("project")
    name: str
    spec: Any = json_column()


class AccessKey(Resource, table=True): ...


class Repository(Resource, table=True): ...


class Inventory(Resource, table=True): ...


class Environment(Resource, table=True): ...


class TemplateView(Resource, table=True): ...


class Template(Resource, table=True): ...


class Channel(Resource, table=True): ...


class Trigger(Resource):
    paused_by_restore: str | None = Field(description="Until it is resumed: project or installation.")


class Schedule(Trigger, table=True):
    due: datetime | None = Field(index=True, description="Its next start. None if it is paused or has had its last.")


class Integration(Trigger, table=True):
    part_ids: Any = json_column()


class Secret(Numbered, table=True):
    __table_args__ = (Index(None, "owner_kind", "owner_id", "type", "name", unique=True), NEVER_REUSE_IDS)
    project_id: int = owned_by("project")
    owner_kind: str
    owner_id: int
    type: str
    name: str
    sealed: str


class Workflow(Numbered, table=True):
    project_id: int = owned_by("project")
    name: str
    revision: int
    last_node_id: int = Field(sa_type=BigInteger)


class Revision(Numbered, table=True):
    __table_args__ = (Index(None, "workflow_id", "number", unique=True), NEVER_REUSE_IDS)
    workflow_id: int = owned_by("workflow", index=False)
    number: int
    created: datetime
    user_id: int | None = outlives("account")
    digest: str
    uses: Any = json_column()
    body: str


class Snapshot(SQLModel, table=True):
    """Resources as they were when a run or a task began. Those that saw the same ones share a row."""

    digest: str = Field(primary_key=True)
    project_id: int = owned_by("project")
    body: str


secrets = table_of(Secret)
workflows = table_of(Workflow)
revisions = table_of(Revision)
snapshots = table_of(Snapshot)
resources = {
    "key": table_of(AccessKey),
    "repository": table_of(Repository),
    "inventory": table_of(Inventory),
    "environment": table_of(Environment),
    "view": table_of(TemplateView),
    "template": table_of(Template),
    "channel": table_of(Channel),
    "schedule": table_of(Schedule),
    "integration": table_of(Integration),
}
