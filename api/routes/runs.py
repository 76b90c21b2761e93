"""Runs and their approvals."""

import asyncio
from typing import Annotated, Any

from fastapi import Depends, Path, Query, Response
from pydantic import Field

from api import waiting
from api.access import MayRun, Member
from api.answers import PROJECT, json_answer, new_router, show
from api.bodies import body
from api.parameters import IdempotencyKey, Paged, PathId
from api.routes.tasks import Stopping
from api.run_events import NodeEvents
from api.run_stream import EventStream, event_stream
from api.views import inbox, run_details
from api.views import runs as views
from api.views.ballots import Ballot, Ballots
from store.authority.manifest import Manifest, manifest_of
from store.resources import revisions
from store.runs import approvals, listing, runs, stopping
from store.transaction import Row, Tx
from temporal_workflows.wire import OptionalId, Text, Wire

router = new_router(f"{PROJECT}/workflows/{{workflow_id}}", "runs")

_LONGEST_WAIT = 3600

Wait = Annotated[
    float | None,
    Query(ge=0, le=_LONGEST_WAIT, allow_inf_nan=False, description="Seconds to wait for the run's end."),
]
Brief = Annotated[bool, Query(description="Only how each node stands: no results, executions, tasks or approvals.")]
IsWaiting = Annotated[bool | None, Query(alias="waiting", description="Whether the run has `waits_for`.")]


class Start(Wire):
    environment: dict[str, Any] = Field(default={}, description="Values of the workflow's `survey_vars`.")
    revision: OptionalId = Field(default=None, description="The one that you have seen. Any other gives 409.")


class Vote(Wire):
    status: approvals.Verdict
    comment: Text = ""
    path: Text | None = Field(default=None, description="Which one, where a loop has several open.")


@router.post("/runs", status_code=201)
@router.post("/run", status_code=201)
async def start_run(
    caller: MayRun,
    workflow_id: PathId,
    start: Annotated[Start, body(Start, optional=True)],
    wait: Wait = None,
    key: IdempotencyKey = None,
) -> views.Run:
    """A repeated `Idempotency-Key` gives the run that it started. A `sync` workflow waits by default."""

    def begin(tx: Tx) -> tuple[Row, bool]:
        trigger = "web" if caller.by_cookie else "api"
        run = runs.start(tx, caller.actor, workflow_id, start.environment, trigger, key or None, start.revision)
        return run, revisions.graph_of(tx, run).workflow.sync

    run, sync = await caller.db.write(begin)
    if seconds := _LONGEST_WAIT if wait is None and sync else wait:
        await waiting.run_end(caller, workflow_id, run.id, seconds)
        run = await caller.db.read(runs.get, caller.project_id, workflow_id, run.id)
    return views.run(caller.site, run)


@router.get("/runs", response_model=list[views.Run])
async def list_runs(
    caller: Member,
    workflow_id: PathId,
    page: Paged,
    status: views.RunStatus | None = None,
    is_waiting: IsWaiting = None,
) -> Response:
    def newest(tx: Tx) -> list[views.Run]:
        revisions.head(tx, caller.project_id, workflow_id)
        found = runs.newest(tx, workflow_id, page.limit, page.before, status, is_waiting)
        return [views.run(caller.site, run) for run in found]

    return await show(caller, newest)


@router.get("/runs/{run_id}", response_model=run_details.RunDetails)
async def get_run(
    caller: Member, workflow_id: PathId, run_id: PathId, wait: Wait = None, brief: Brief = False
) -> Response:
    if wait:
        await waiting.run_end(caller, workflow_id, run_id, wait)
    found = await caller.db.read(run_details.read, caller.project_id, workflow_id, run_id, brief=brief)
    return await asyncio.to_thread(lambda: json_answer(run_details.build(caller.site, found)))


@router.post("/runs/{run_id}/stop")
async def stop_run(caller: MayRun, workflow_id: PathId, run_id: PathId, how: Stopping) -> views.Run:
    def stop(tx: Tx) -> Row:
        run = runs.get(tx, caller.project_id, workflow_id, run_id)
        stopping.stop_run(tx, caller.actor, run, force=how.force)
        return runs.by_id(tx, run_id)

    return views.run(caller.site, await caller.db.write(stop))


@router.post("/runs/{run_id}/approvals/{node_id}")
async def decide_approval(
    caller: MayRun,
    workflow_id: PathId,
    run_id: PathId,
    node_id: Annotated[int, Path(ge=1, lt=2**63)],
    vote: Annotated[Vote, body(Vote)],
) -> Ballot:
    """A vote short of the quorum leaves the approval pending."""

    def decide(tx: Tx) -> Ballot:
        run = runs.get(tx, caller.project_id, workflow_id, run_id)
        channel = "web" if caller.by_cookie else "rest"
        asked = approvals.at_node(tx, run, node_id, vote.path or None)
        approval = approvals.decide(tx, caller.actor, run, asked, vote.status, vote.comment, channel)
        return Ballots(tx, caller.user.id).of(run.project_id, approval)

    return await caller.db.write(decide)


async def _run(caller: Member, workflow_id: PathId, run_id: PathId) -> Row:
    return await caller.db.read(listing.state, caller.project_id, workflow_id, run_id)


FoundRun = Annotated[Row, Depends(_run)]


@router.get("/runs/{run_id}/approvals", response_model=list[Ballot])
async def list_approvals(caller: Member, run: FoundRun) -> Response:
    def ballots(tx: Tx) -> list[Ballot]:
        shown = Ballots(tx, caller.user.id)
        return [shown.of(run.project_id, row) for row in approvals.of_run(tx, run.id)]

    return await show(caller, ballots)


@router.get("/runs/{run_id}/subflows/waiting", response_model=inbox.Waiting)
async def list_waiting_in_subflows(caller: Member, run: FoundRun) -> Response:
    """The open approvals of the run's subflows, and their plans that wait for a confirmation, at any depth."""
    return await show(caller, inbox.in_subflows, caller, run.id)


@router.get("/runs/{run_id}/manifest", response_model=Manifest)
async def get_manifest(caller: Member, run: FoundRun) -> Response:
    """All that the run will use: its revisions, commits, resources, variables and the names of its secrets."""
    return await show(caller, lambda tx: manifest_of(tx, runs.by_id(tx, run.id)))


@router.get("/runs/{run_id}/artifacts", response_model=dict[str, Any])
async def get_artifacts(caller: Member, run: FoundRun) -> Response:
    """The outputs of all the run's tasks. The one that finished later wins."""
    return await show(caller, listing.outputs, run.id)


@router.get("/runs/{run_id}/events", response_class=EventStream)
async def stream_run(caller: Member, run: FoundRun) -> Response:
    """`run` and `node` events: the current state, then each change, then `end`."""
    return event_stream(caller, run, NodeEvents)
