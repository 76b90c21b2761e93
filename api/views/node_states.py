"""Where each node of a run stands, for run details and for event streams alike."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from api.views.base import Shown
from store.runs.attempts import Attempt
from store.tasks.statuses import TaskStatus
from store.transaction import Row
from temporal_workflows.graph.model import Node
from temporal_workflows.graph.standing import UNFINISHED, Standing, standings
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import Reason

NodeStatus = Literal["pending", "running", "waiting", "success", "failed", "skipped", "stopped"]
ApprovalStatus = Annotated[
    Literal["pending", "approved", "rejected"] | None, Field(description="Absent until its approval has opened.")
]
Stopping = Annotated[bool | None, Field(description="It was cut off, and its task or subflow has not ended yet.")]
KeptFrom = Annotated[int | None, Field(description="A rerun kept it, and this is the run in which it happened.")]

_NEVER_RUNS = Standing("skipped", "A node of this kind never runs.")
_QUEUED = "running", "Its task is queued, and waits for a free slot."
_BY_TASK = {
    "waiting": _QUEUED,
    "confirmed": _QUEUED,
    "waiting_confirmation": ("waiting", "Its task waits for someone to confirm its plan."),
}


class NodeState(Shown):
    node_id: int
    key: str
    status: NodeStatus
    reason: Reason | None = None
    error: str | None = None
    why: str | None = Field(default=None, description="Why it was skipped, or what it waits for.")
    path: str | None = Field(default=None, description="Of the execution that stands for the node.")
    attempt: int | None = None
    task_id: int | None = None
    task_status: TaskStatus | None = None
    approval_status: ApprovalStatus = None
    stopping: Stopping = None
    kept_from_run_id: KeptFrom = None


class ExecutionState(Shown):
    """One pass or attempt of a node."""

    node_id: int
    path: str
    attempt: int
    status: NodeStatus
    reason: Reason | None = None
    error: str | None = None
    why: str | None = Field(default=None, description="What it waits for.")
    stopping: Stopping = None
    start: datetime
    end: datetime | None = None
    task_id: int | None = None
    kept_from_run_id: KeptFrom = None


def shown_fields(attempt: Attempt, standing: Standing | None = None) -> dict[str, Any]:
    """An execution is suspended while its task works, and to a user that is running."""
    status, why, _ = standing or (attempt.status, None if attempt.end else attempt.why, None)
    if attempt.task_id and attempt.status in UNFINISHED:
        status, why = _BY_TASK.get(attempt.task_status, ("running", None))
    return vars(attempt) | {"status": status, "why": attempt.holdup or why, "stopping": attempt.stopping or None}


def node_standings(graph: Graph, run: Row, attempts: Collection[Attempt]) -> dict[int, Standing]:
    """By id, in the order of the workflow's nodes."""
    kept = {attempt.path for attempt in attempts if attempt.kept_from_run_id}
    known = standings(graph, attempts, run.status, ended=run.end is not None, kept=kept)
    for attempt in attempts:
        if attempt.status == "stopped" and not run.end and (why := _what_clean_up_waits_for(attempt)):
            for first in _clean_ups_around(graph, attempt.node_id):
                if known[first].status == "pending":
                    known[first] = Standing("pending", why)
    return {node_id: known.get(node_id, _NEVER_RUNS) for node_id in graph.nodes}


def _clean_ups_around(graph: Graph, node_id: int) -> list[int]:
    """The first node of each."""
    openers = {branch.opener for branch in graph.shape.enclosing(node_id)}
    around = ((branch, nodes) for branch, nodes in graph.shape.members.items() if branch and branch.opener in openers)
    return [nodes[0] for branch, nodes in around if graph.in_cleanup(branch)]


def _what_clean_up_waits_for(stopped: Attempt) -> str | None:
    if stopped.holdup:
        return f"It waits for the end of task #{stopped.task_id}. {stopped.holdup}"
    return stopped.child_run_id and f"It waits for the end of a subflow, run #{stopped.child_run_id}."


def node_state(node: Node, standing: Standing) -> NodeState:
    attempt: Any = standing.shown
    fields = shown_fields(attempt, standing) if attempt else {"status": standing.status, "why": standing.why}
    return NodeState.model_validate(fields | {"node_id": node.id, "key": node.key})
