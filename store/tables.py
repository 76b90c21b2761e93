"""The tables. A change here needs a migration, and a test checks that the two agree.

Large columns come last in their tables, because SQLite reads a row from its start.
"""

import json
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Dialect, Index, Integer, LargeBinary, Table, Text, TypeDecorator
from sqlmodel import Field, SQLModel

from temporal_workflows.values.json_values import compact

SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}

# Without it, SQLite gives a deleted row's id to the next row, and an old link opens something else.
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class JsonText(TypeDecorator[Any]):
    """A JSON column of SQLite would turn a bare big integer into a float."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else compact(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def _json() -> Any:
    return Field(default=None, sa_type=JsonText, nullable=True)


def _owned_by(table: str, *, index: bool = True, primary_key: bool = False) -> Any:
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", index=index, primary_key=primary_key)


def _outlives(table: str, *, index: bool = False, unique: bool = False) -> Any:
    return Field(default=None, foreign_key=f"{table}.id", ondelete="SET NULL", index=index, unique=unique)


class Numbered(SQLModel):
    __table_args__: Any = _NEVER_REUSE_IDS
    id: int | None = Field(default=None, primary_key=True, sa_type=Integer)


class Installation(SQLModel, table=True):
    id: str = Field(primary_key=True)


class Account(Numbered, table=True):
    username: str = Field(unique=True)
    name: str
    email: str
    admin: bool
    alert: bool
    password_hash: str | None
    created: datetime


class Credential(SQLModel, table=True):
    """An API token or a login session. Only its hash is kept."""

    digest: str = Field(primary_key=True)
    account_id: int = _owned_by("account")
    is_session: bool
    prefix: str
    name: str
    created: datetime
    used: datetime


class Project(Numbered, table=True):
    name: str
    alert: bool
    alert_chat: str | None
    max_parallel_tasks: int
    type: str
    created: datetime


class Member(SQLModel, table=True):
    project_id: int = _owned_by("project", index=False, primary_key=True)
    account_id: int = _owned_by("account", primary_key=True)
    role: str


class Event(Numbered, table=True):
    """The audit log. It holds names and no foreign keys, so that it outlives what it tells of."""

    project_id: int | None = Field(index=True)
    project_name: str | None
    user_id: int | None
    username: str | None
    object_type: str
    object_id: int
    object_name: str
    description: str
    created: datetime


class Resource(Numbered):
    """`spec` holds the resource's model from `store.resources.models`, without its secrets."""

    project_id: int = _owned_by("project")
    name: str
    spec: Any = _json()


class AccessKey(Resource, table=True): ...


class Repository(Resource, table=True): ...


class Inventory(Resource, table=True): ...


class Environment(Resource, table=True): ...


class TemplateView(Resource, table=True): ...


class Template(Resource, table=True): ...


class Secret(Numbered, table=True):
    __table_args__ = (Index(None, "owner_kind", "owner_id", "type", "name", unique=True), _NEVER_REUSE_IDS)
    project_id: int = _owned_by("project")
    owner_kind: str
    owner_id: int
    type: str
    name: str
    sealed: str


class Workflow(Numbered, table=True):
    project_id: int = _owned_by("project")
    name: str
    revision: int
    last_node_id: int = Field(sa_type=BigInteger)


class Revision(Numbered, table=True):
    __table_args__ = (Index(None, "workflow_id", "number", unique=True), _NEVER_REUSE_IDS)
    workflow_id: int = _owned_by("workflow", index=False)
    number: int
    created: datetime
    user_id: int | None = _outlives("account")
    digest: str
    uses: Any = _json()
    body: str


class Snapshot(SQLModel, table=True):
    """Resources as they were when a run or a task began. Those that saw the same ones share a row."""

    digest: str = Field(primary_key=True)
    project_id: int = _owned_by("project")
    body: str


class Run(Numbered, table=True):
    __table_args__ = (
        Index(None, "workflow_id", "id"),
        Index(None, "workflow_id", "status", "id"),
        Index(None, "workflow_id", "idempotency_key", unique=True),
        Index(None, "end", "project_id"),
        _NEVER_REUSE_IDS,
    )
    project_id: int = _owned_by("project")
    workflow_id: int = _owned_by("workflow", index=False)
    revision_id: int = _owned_by("revision")
    revision_digest: str
    snapshot: str
    parent_execution_id: int | None = Field(index=True)
    temporal_workflow_id: str = Field(unique=True)
    idempotency_key: str | None
    request_digest: str | None
    status: str
    abandoned: bool = Field(description="Its workflow will not finish it, so its last task's end does.")
    stalled: str | None
    version: str | None
    trigger: str
    user_id: int | None = _outlives("account")
    username: str | None
    stopped_by: int | None = _outlives("account")
    start: datetime
    end: datetime | None
    error: Any = _json()
    environment: Any = _json()
    output: Any = _json()


class PinnedCommit(SQLModel, table=True):
    run_id: int = _owned_by("run", index=False, primary_key=True)
    repository_id: int = Field(primary_key=True)
    branch: str = Field(primary_key=True)
    commit_hash: str


class Execution(Numbered, table=True):
    """One attempt at one node in one pass."""

    __table_args__ = (
        Index(None, "run_id", "path", "attempt", unique=True),
        Index(None, "run_id", "node_id", "id"),
        _NEVER_REUSE_IDS,
    )
    run_id: int = _owned_by("run", index=False)
    node_id: int = Field(sa_type=BigInteger)
    path: str
    attempt: int
    is_call: bool = Field(description="An action that a control node called, and not a node itself.")
    cleanup: bool
    status: str
    reason: str | None
    failed_path: str | None
    why: str | None
    start: datetime
    end: datetime | None
    deadline: datetime | None
    wait_until: datetime | None
    resume_at: datetime | None
    callback_token: str | None = Field(unique=True)
    called_back: bool
    has_event: bool
    resumed: bool
    user_id: int | None
    after_task_id: int | None
    message: str | None
    producers: Any = _json()
    state: Any = _json()
    event: Any = _json()
    config: Any = _json()
    result: Any = _json()


class Approval(Numbered, table=True):
    __table_args__ = (Index(None, "run_id", "status"), _NEVER_REUSE_IDS)
    run_id: int = _owned_by("run", index=False)
    execution_id: int = Field(foreign_key="execution.id", ondelete="CASCADE", unique=True)
    status: str
    nonce: str
    created: datetime
    resolved: datetime | None
    resolved_by: int | None = _outlives("account")
    message: str | None
    decisions: Any = _json()


class Task(Numbered, table=True):
    __table_args__ = (
        Index(None, "status", "id", "template_id", "project_id"),
        Index(None, "project_id", "id"),
        Index(None, "template_id", "id"),
        _NEVER_REUSE_IDS,
    )
    key: str = Field(description="Random, unlike the id, which repeats after a restore.")
    project_id: int = _owned_by("project", index=False)
    template_id: int
    snapshot: str
    exclusive: bool
    run_id: int | None = _outlives("run", index=True)
    execution_id: int | None = _outlives("execution", unique=True)
    node_id: int | None = Field(sa_type=BigInteger)
    user_id: int | None = Field(description="No foreign key: a run goes on after its user is deleted.")
    build_task_id: int | None
    status: str
    runner: str | None
    stop: str | None
    confirmed: bool | None
    has_secrets: bool
    numbered: bool = Field(description="Its version, if any, comes from its template's own count.")
    timeout_seconds: int | None
    version: str | None
    commit_hash: str | None
    created: datetime
    start: datetime | None
    end: datetime | None
    exit_code: int | None
    reason: str | None
    log_size: int = Field(sa_type=BigInteger)
    log_shipped: int = Field(sa_type=BigInteger, description="Bytes of the runner's file that are stored.")
    commit_message: str | None
    label: Any = _json()
    spec: Any = _json()
    artifacts: Any = _json()


class LogChunk(SQLModel, table=True):
    task_id: int = _owned_by("task", index=False, primary_key=True)
    position: int = Field(sa_type=BigInteger, primary_key=True)
    time: datetime
    data: bytes = Field(sa_type=LargeBinary)


class Outbox(Numbered, table=True):
    """What Temporal must still be told. A row is written with its cause, and deleted once it is confirmed."""

    run_id: int = _owned_by("run")
    action: str
    path: str | None


def _table(model: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


# Statements are written on the Core tables: the ORM would cost a task more than its process does.
installation = _table(Installation)
accounts = _table(Account)
credentials = _table(Credential)
projects = _table(Project)
members = _table(Member)
events = _table(Event)
secrets = _table(Secret)
workflows = _table(Workflow)
revisions = _table(Revision)
snapshots = _table(Snapshot)
runs = _table(Run)
pinned_commits = _table(PinnedCommit)
executions = _table(Execution)
approvals = _table(Approval)
tasks = _table(Task)
log_chunks = _table(LogChunk)
outbox = _table(Outbox)
resources = {
    "key": _table(AccessKey),
    "repository": _table(Repository),
    "inventory": _table(Inventory),
    "environment": _table(Environment),
    "view": _table(TemplateView),
    "template": _table(Template),
}
