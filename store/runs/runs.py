"""Starts runs, and finds them."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from sqlalchemy import bindparam, exists, func, select

from store import changes, milestones
from store.authority import starts
from store.people.events import Actor, record
from store.resources.catalog import LiveProject, Snapshot, digest_of, keep_snapshot, snapshot_of
from store.resources.pinned import PinnedWorkflow
from store.resources.revisions import graph_of, head
from store.runs import outbox
from store.tables import outbox as outbox_table
from store.tables import runs, tasks
from store.transaction import Row, Tx
from temporal_workflows.errors import Conflict, NotFound, TooMany
from temporal_workflows.graph.validation import refuse_errors, validate
from temporal_workflows.graph.versions import next_version
from temporal_workflows.values.survey_checks import run_inputs

ACTIVE = ("running", "approval")

_ROOT_TASK = select(func.min(tasks.c.id)).where(tasks.c.run_id == runs.c.id).scalar_subquery()
RUNS = select(runs, _ROOT_TASK.label("root_task_id"))
_BY_ID = RUNS.where(runs.c.id == bindparam("id"))
_DRIVEN_BY = select(runs).where(runs.c.id == bindparam("id"), runs.c.temporal_workflow_id == bindparam("caller"))
# A rerun repeats an old version, and must not set the count back.
_LAST_VERSION = (
    select(runs.c.version)
    .where(runs.c.workflow_id == bindparam("id"), runs.c.rerun_of_run_id.is_(None))
    .order_by(runs.c.id.desc())
    .limit(1)
)
_UNFINISHED_COUNT = select(func.count()).where(runs.c.workflow_id == bindparam("id"), runs.c.end.is_(None))
_UPDATE = runs.update().where(runs.c.id == bindparam("run_id"))


def by_id(tx: Tx, run_id: int) -> Row | None:
    return tx.first(_BY_ID, id=run_id)


def driven_by(tx: Tx, run_id: int, temporal_workflow_id: str) -> Row | None:
    """Ids repeat after a restore, so a workflow may touch only the run that started it."""
    return tx.first(_DRIVEN_BY, id=run_id, caller=temporal_workflow_id)


def get(tx: Tx, project_id: int, workflow_id: int, run_id: int) -> Row:
    return run_of(by_id(tx, run_id), project_id, workflow_id, run_id)


def run_of(found: Row | None, project_id: int, workflow_id: int, run_id: int) -> Row:
    """Checked here, because in SQL it tempts PostgreSQL to search all the workflow's runs."""
    if found and (found.project_id, found.workflow_id) == (project_id, workflow_id):
        return found
    raise NotFound(f"The workflow with the id {workflow_id} has no run with the id {run_id}.")


def newest(
    tx: Tx,
    workflow_id: int,
    limit: int,
    before: int | None = None,
    status: str | None = None,
    waiting: bool | None = None,
) -> Sequence[Row]:
    statement = RUNS.where(runs.c.workflow_id == workflow_id).order_by(runs.c.id.desc()).limit(limit)
    if before:
        statement = statement.where(runs.c.id < before)
    if waiting:
        statement = statement.where(runs.c.end.is_(None), runs.c.waits_for.is_not(None))
    elif waiting is False:
        statement = statement.where(runs.c.waits_for.is_(None))
    return tx.all(statement.where(runs.c.status == status) if status else statement)


def earlier_tries(tx: Tx, run: Row) -> Iterator[Row]:
    """The run that this one is a rerun of, the one that that is a rerun of, and so on."""
    while run := run.rerun_of_run_id and by_id(tx, run.rerun_of_run_id):
        yield run


def update(tx: Tx, run_id: int, /, **values: Any) -> None:
    tx.run(_UPDATE, run_id=run_id, **values)
    tx.announce(changes.run_changed(run_id))
    if "end" in values:
        tx.announce(changes.run_ended(run_id))


def start(
    tx: Tx,
    actor: Actor,
    workflow_id: int,
    given: Mapping[str, Any],
    trigger: str,
    idempotency_key: str | None = None,
    revision: int | None = None,
) -> Row:
    """Commits the run with the message that starts it, so an acknowledged run always happens.

    `revision` is the one that the caller has seen.
    """
    workflow = head(tx, actor.project_id, workflow_id)
    request_digest = digest_of(json.dumps(given, sort_keys=True)) if idempotency_key else None
    if idempotency_key and (earlier := started_with(tx, workflow_id, idempotency_key, request_digest)):
        return earlier
    if revision not in (None, workflow.number):
        raise Conflict(
            f"The workflow is now at revision {workflow.number}, and not at revision {revision}. "
            "Look at what has changed, and start it again.",
            revision=workflow.number,
        )
    starts.check_run(tx, actor, workflow)
    project = LiveProject(tx, actor.project_id)
    snapshot = snapshot_of(tx, project, graph_of(tx, workflow).references)
    refuse_invalid(tx, project, workflow, snapshot)
    once = {"idempotency_key": idempotency_key, "request_digest": request_digest}
    return create(tx, actor, workflow, snapshot, given, trigger=trigger, **once)


def refuse_invalid(tx: Tx, project: LiveProject, workflow: Row, snapshot: Snapshot) -> None:
    """A template may have changed since the save. The verdict holds for as long as both digests do."""
    for each in (workflow, *snapshot.of_kind(PinnedWorkflow.kind).values()):
        check = partial(validate, graph_of(tx, each), project)
        refuse_errors(tx.cache.verdict((each.revision_digest, snapshot.digest), check))


def create(tx: Tx, actor: Actor, workflow: Row, snapshot: Snapshot, given: Mapping[str, Any], **columns: Any) -> Row:
    graph = graph_of(tx, workflow)
    environment = run_inputs(graph.workflow.survey_vars, given)
    refuse_one_too_many(tx, workflow.id, graph.workflow.max_active_runs)
    if "version" not in columns:
        first = graph.workflow.start_version
        columns["version"] = next_version(first, first and tx.scalar(_LAST_VERSION, id=workflow.id))
    run_id = tx.insert(
        runs,
        project_id=actor.project_id,
        workflow_id=workflow.id,
        revision_id=workflow.revision_id,
        revision_digest=workflow.revision_digest,
        snapshot=keep_snapshot(tx, snapshot),
        temporal_workflow_id=f"signalbox-{uuid.uuid4()}",
        status="running",
        abandoned=False,
        user_id=actor.user_id,
        username=actor.username,
        start=tx.now,
        environment=environment,
        **columns,
    )
    outbox.send(tx, run_id, "start")
    record(tx, actor, "workflow_run", run_id, f"{workflow.name} #{run_id}", "started")
    milestones.run_started(tx, run := by_id(tx, run_id))
    return run


def started_with(tx: Tx, workflow_id: int, idempotency_key: str, request_digest: str | None) -> Row | None:
    run = tx.first(RUNS.where(runs.c.workflow_id == workflow_id, runs.c.idempotency_key == idempotency_key))
    if run and run.request_digest != request_digest:
        raise Conflict(f"This Idempotency-Key already started run #{run.id}, with other inputs.")
    return run


def refuse_one_too_many(tx: Tx, workflow_id: int, most: int | None) -> None:
    if most and tx.scalar(_UNFINISHED_COUNT, id=workflow_id) >= most:
        raise TooMany(f"The workflow has as many unfinished runs as its max_active_runs allows: {most}.")


def started_and_unfinished(
    tx: Tx, temporal_ids: Sequence[str] | None = None, limit: int | None = None
) -> Sequence[Row]:
    """The runs that Temporal has confirmed, and that their workflows are expected to finish."""
    unconfirmed = exists().where(outbox_table.c.run_id == runs.c.id, outbox_table.c.action == "start")
    statement = select(runs.c.id, runs.c.temporal_workflow_id, runs.c.stalled, runs.c.status, runs.c.last_wake)
    statement = statement.where(runs.c.end.is_(None), ~runs.c.abandoned, ~unconfirmed)
    if temporal_ids is not None:
        statement = statement.where(runs.c.temporal_workflow_id.in_(temporal_ids))
    return tx.all(statement.limit(limit))
