"""Runs, and where each of their nodes stands."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlmodel import Field, SQLModel

from store.tables.columns import NEVER_REUSE_IDS, Numbered, index_where_set, json_column, outlives, owned_by, table_of


class Run(Numbered, table=True):
    __table_args__ = (
        Index(None, "workflow_id", "id"),
        Index(None, "workflow_id", "status", "id"),
        Index(None, "workflow_id", "end"),
        Index(None, "workflow_id", "idempotency_key", unique=True),
        Index(None, "end", "project_id"),
        Index(None, "project_id", "id"),
        Index(None, "project_id", "status", "id"),
        index_where_set("trigger_key", "end"),
        NEVER_REUSE_IDS,
    )
    project_id: int = owned_by("project", index=False)
    workflow_id: int = owned_by("workflow", index=False)
    revision_id: int = owned_by("revision")
    revision_digest: str
    snapshot: str
    parent_execution_id: int | None = Field(index=True)
    temporal_workflow_id: str = Field(unique=True)
    idempotency_key: str | None
    request_digest: str | None
    status: str
    abandoned: bool = Field(description="Its workflow will not finish it, so its last task's end does.")
    stalled: str | None
    workflow_faults: int | None = Field(description="How often its workflow was replaced because it went wrong.")
    last_wake: str | None = Field(description="The request id of the last wake-up that its workflow should have.")
    waits_for: str | None = Field(description="What a person must give it, or one of its subflows.")
    claimed_locks: bool | None = Field(description="Spares every other run a look at the locks when it ends.")
    rerun_of_run_id: int | None = Field(index=True)
    rerun_mode: str | None
    version: str | None
    trigger: str
    schedule_id: int | None
    integration_id: int | None
    trigger_name: str | None
    trigger_key: str | None = Field(description="A digest of the value by which its webhook tells repeats.")
    user_id: int | None = outlives("account")
    username: str | None
    stopped_by: int | None = outlives("account")
    start: datetime
    end: datetime | None
    stops: Any = json_column()
    error: Any = json_column()
    environment: Any = json_column()
    output: Any = json_column()


class PinnedCommit(SQLModel, table=True):
    run_id: int = owned_by("run", index=False, primary_key=True)
    repository_id: int = Field(primary_key=True)
    branch: str = Field(primary_key=True)
    commit_hash: str


class PinnedRequirement(SQLModel, table=True):
    run_id: int = owned_by("run", index=False, primary_key=True)
    name: str = Field(primary_key=True, description="A role or a collection, with the version that was asked for.")
    version: str


class Lookup(Numbered, table=True):
    """A request for the commit that a branch is at. An approval's has the outermost run, and a rerun's has neither."""

    project_id: int = owned_by("project", index=False)
    run_id: int | None = owned_by("run")
    execution_id: int | None = owned_by("execution")
    snapshot: str
    repository_id: int
    branch: str
    runner_tag: str
    created: datetime
    commit_hash: str | None
    fault: str | None


class Execution(Numbered, table=True):
    """One attempt at one node in one pass."""

    __table_args__ = (
        Index(None, "run_id", "path", "attempt", unique=True),
        Index(None, "run_id", "node_id", "id"),
        Index(None, "run_id", "id"),
        NEVER_REUSE_IDS,
    )
    run_id: int = owned_by("run", index=False)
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
    kept_from_run_id: int | None = Field(description="In a rerun: the run in which it really happened.")
    kept_from_execution_id: int | None
    message: str | None
    producers: Any = json_column()
    state: Any = json_column()
    event: Any = json_column()
    config: Any = json_column()
    result: Any = json_column()


class Approval(Numbered, table=True):
    __table_args__ = (
        Index(None, "run_id", "status"),
        Index(None, "run_id", "nonce"),
        Index(None, "status", "id"),
        NEVER_REUSE_IDS,
    )
    run_id: int = owned_by("run", index=False)
    execution_id: int = Field(foreign_key="execution.id", ondelete="CASCADE", unique=True)
    status: str
    nonce: str
    created: datetime
    resolved: datetime | None
    resolved_by: int | None = outlives("account")
    message: str | None
    decisions: Any = json_column()
    rules: Any = json_column()


class Approver(SQLModel, table=True):
    """Fixed when a revision is saved, so a right follows a renamed user, and never passes to a namesake."""

    revision_id: int = owned_by("revision", index=False, primary_key=True)
    username: str = Field(primary_key=True)
    account_id: int = owned_by("account")


class Outbox(Numbered, table=True):
    """What Temporal must still be told. A row is written with its cause, and deleted once it is confirmed."""

    run_id: int = owned_by("run")
    action: str
    path: str | None
    courier: str | None = Field(default=None, description="Where several workers could send it, the one that does.")
    claimed_until: datetime | None = None
    created: datetime | None = None


runs = table_of(Run)
pinned_commits = table_of(PinnedCommit)
pinned_requirements = table_of(PinnedRequirement)
lookups = table_of(Lookup)
executions = table_of(Execution)
approvals = table_of(Approval)
approvers = table_of(Approver)
outbox = table_of(Outbox)
