"""Tasks and their logs."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Index, LargeBinary
from sqlmodel import Field, SQLModel

from store.tables.columns import NEVER_REUSE_IDS, Numbered, index_where_set, json_column, outlives, owned_by, table_of


class Task(Numbered, table=True):
    __table_args__ = (
        Index(None, "status", "id", "template_id", "project_id"),
        Index(None, "project_id", "id"),
        Index(None, "template_id", "id"),
        Index(None, "run_id", "id"),
        index_where_set("trigger_key", "status"),
        Index(None, "idempotency_key", "template_id", unique=True),
        NEVER_REUSE_IDS,
    )
    key: str = Field(description="Random, unlike the id, which repeats after a restore.")
    project_id: int = owned_by("project", index=False)
    template_id: int
    snapshot: str
    exclusive: bool
    run_id: int | None = outlives("run")
    execution_id: int | None = outlives("execution", unique=True)
    node_id: int | None = Field(sa_type=BigInteger)
    user_id: int | None = Field(description="No foreign key: a run goes on after its user is deleted.")
    started_by: str | None = Field(description="A username or a trigger, as it was then.")
    build_task_id: int | None
    schedule_id: int | None
    integration_id: int | None
    trigger_name: str | None
    trigger_key: str | None = Field(description="A digest of the value by which its webhook tells repeats.")
    idempotency_key: str | None
    request_digest: str | None
    status: str
    runner: str | None = Field(description="The station that claimed it.")
    runner_tag: str | None
    state_repository_id: int | None = Field(description="The repository whose local Terraform state it may need.")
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
    stops: Any = json_column()
    label: Any = json_column()
    spec: Any = json_column()
    artifacts: Any = json_column()


class LogChunk(SQLModel, table=True):
    task_id: int = owned_by("task", index=False, primary_key=True)
    position: int = Field(sa_type=BigInteger, primary_key=True)
    time: datetime
    data: bytes = Field(sa_type=LargeBinary)


tasks = table_of(Task)
log_chunks = table_of(LogChunk)
