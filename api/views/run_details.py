"""A run with all of its nodes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer

from activities.runner.process.masking import masked_value
from api.site import Site
from api.views import runs as run_views
from api.views import tasks, workflows
from api.views.base import Shown
from api.views.node_states import (
    ApprovalStatus,
    ExecutionState,
    KeptFrom,
    NodeStatus,
    Stopping,
    node_standings,
    node_state,
    shown_fields,
)
from store.authority.manifest import Manifest, manifest_of
from store.resources import revisions
from store.runs import approvals, attempts, listing, runs
from store.runs.attempts import Attempt
from store.tasks import rows
from store.transaction import Row, Tx
from temporal_workflows.graph.model import Edge, Node
from temporal_workflows.graph.standing import Standing
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import Reason

# Pydantic keeps the GIL while it serialises, for seconds if the values are large. A call of Python lets others run.
_Value = Annotated[Any, PlainSerializer(lambda value: value)]


class Execution(ExecutionState):
    config: _Value = None
    result: _Value = None
    child_run_id: int | None = None


class Delay(Shown):
    id: int
    project_id: int
    workflow_run_id: int
    workflow_node_id: int
    status: Literal["waiting", "success", "failed", "stopped"]
    created: datetime
    resume_at: datetime
    resolved: datetime | None = None


class RunNode(Shown):
    node: Node
    status: NodeStatus
    reason: Reason | None = None
    error: str | None = None
    why: str | None = Field(default=None, description="Why it was skipped, or what it waits for.")
    result: _Value = None
    kept_from_run_id: KeptFrom = None
    approval_status: ApprovalStatus = None
    stopping: Stopping = None
    task: tasks.Task | None = None
    approval: run_views.Approval | None = None
    delay: Delay | None = None
    executions: list[Execution] | None = Field(default=None, description="One for each pass and attempt.")


class RunDetails(Shown):
    run: run_views.Run
    workflow_name: str
    revision_id: int
    revision: int
    manifest: Manifest | None = Field(default=None, description="All that it will use. Not with `brief`.")
    parent: run_views.RunName | None = Field(default=None, description="The run that it is a subflow of.")
    rerun_ids: list[int] | None = None
    nodes: list[RunNode]
    edges: list[Edge]


@dataclass(frozen=True)
class RunRows:
    """Read at one moment. Building the answer takes longer, and needs no reader."""

    run: Row
    graph: Graph
    revision: int
    manifest: Manifest | None
    parent: run_views.RunName | None
    rerun_ids: Sequence[int]
    is_brief: bool
    attempts: Sequence[Attempt]
    standings: dict[int, Standing]
    tasks: dict[int, Row]
    """By id, and only those of the executions that stand for a node. So are the approvals."""
    approvals: dict[int, Row]


def read(tx: Tx, project_id: int, workflow_id: int, run_id: int, *, brief: bool) -> RunRows:
    run = runs.get(tx, project_id, workflow_id, run_id)
    graph, found = revisions.graph_of(tx, run), attempts.of_nodes(tx, run_id, whole=not brief)
    standings = node_standings(graph, run, found)
    shown: list[Any] = [standing.shown for standing in standings.values() if standing.shown and not brief]
    return RunRows(
        run,
        graph,
        revisions.number_of(tx, run.revision_id),
        None if brief else manifest_of(tx, run),
        run_views.parent_name(tx, run),
        listing.rerun_ids(tx, run_id) if run.end else (),
        brief,
        found,
        standings,
        {row.id: row for row in rows.with_ids(tx, [each.task_id for each in shown if each.task_id])},
        {row.id: row for row in approvals.with_ids(tx, [each.approval_id for each in shown if each.approval_id])},
    )


def build(site: Site, found: RunRows) -> RunDetails:
    run, workflow = found.run, found.graph.workflow
    by_node: dict[int, list[Attempt]] = defaultdict(list)
    for attempt in found.attempts:
        by_node[attempt.node_id].append(attempt)
    return RunDetails(
        run=run_views.run(site, run),
        workflow_name=workflow.name,
        revision_id=run.revision_id,
        revision=found.revision,
        manifest=found.manifest,
        parent=found.parent,
        rerun_ids=list(found.rerun_ids) or None,
        nodes=[_node(found, node, by_node[node.id]) for node in workflows.owned(workflow.nodes, run.workflow_id)],
        edges=workflows.owned(workflow.edges, run.workflow_id),
    )


def _node(found: RunRows, node: Node, own: Sequence[Attempt]) -> RunNode:
    state = node_state(node, standing := found.standings[node.id])
    entry = RunNode.model_validate(vars(state) | {"node": node})
    shown: Any = standing.shown
    if found.is_brief:
        entry.approval_status = None
    elif shown:
        entry.result = shown.result
        entry.executions = [_execution(node, attempt) for attempt in own]
        if task := found.tasks.get(shown.task_id):
            entry.task = tasks.task(task, shown.holdup)
        if approval := found.approvals.get(shown.approval_id):
            entry.approval = run_views.approval(found.run.project_id, approval)
        # Semaphore's wire format has an object for this one kind, and nothing but the kind marks it.
        if node.kind == "delay" and shown.resume_at:
            entry.delay = _delay(found.run, shown)
    return entry


def _execution(node: Node, attempt: Attempt) -> Execution:
    # Whoever knows the callback URL can resume the node, and a guest may read this.
    config = masked_value(attempt.config or node.config or None, [token] if (token := attempt.callback_token) else [])
    return Execution.model_validate(shown_fields(attempt) | {"config": config})


def _delay(run: Row, attempt: Attempt) -> Delay:
    return Delay(
        id=attempt.id,
        project_id=run.project_id,
        workflow_run_id=run.id,
        workflow_node_id=attempt.node_id,
        status=attempt.status if attempt.end else "waiting",
        created=attempt.start,
        resume_at=attempt.resume_at,
        resolved=attempt.end,
    )
