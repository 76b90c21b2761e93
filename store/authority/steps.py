"""The launch check for what a run's workflow asks of the store.

Temporal can delay a run or stop it, but cannot take it past a gate: a request that the stored results do not bear out
stops the run.
"""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from store.authority import due
from store.authority.refusals import Refusal, Subject
from store.people.events import Actor
from store.resources.revisions import graph_of
from store.runs import executions, lineage, runs, stopping
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Step
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import Failure, NodeType

_LONGEST_PATH = 500


def admits(
    tx: Tx, run: Row, graph: Graph, step: Step, execution: Row | None, action: type[NodeType] | None
) -> Mapping[int, Row] | None:
    """Returns the parents of a step that has no `execution` yet. None means that the step is refused."""
    parents: Mapping[int, Row] = {}
    if not (fault := due.misfit(graph, step, execution, action)) and execution is None:
        parents = lineage.parents(tx, graph, step)
        fault = due.not_due(tx, run, graph, step, parents) or due.foreign_locals(tx, run, graph, step)
    return parents if _holds(tx, run, step.path, "start", fault) else None


def may_be_stopped(tx: Tx, run: Row, graph: Graph, step: Step) -> bool:
    """Whether the step has begun, or could."""
    if executions.by_step(tx, step):
        return True
    return not (
        due.misfit(graph, step, None, None) or due.not_due(tx, run, graph, step, lineage.parents(tx, graph, step))
    )


def admits_closing(tx: Tx, run: Row, execution: Row, *, succeeded: bool, result: Any) -> bool:
    graph = graph_of(tx, run)
    if execution.is_call or (control := graph.control(execution.node_id)) is None:
        fault: str | None = "It is no control node."
    else:
        fault = due.no_success(tx, run, graph, execution, control, result) if succeeded else None
    return _holds(tx, run, execution.path, "end", fault)


def admits_success(tx: Tx, run: Row) -> bool:
    return _holds(tx, run, "", "end", due.no_successful_run(tx, run, graph_of(tx, run)))


def _holds(tx: Tx, run: Row, path: str, verb: str, fault: str | None) -> bool:
    """Returns whether there is no fault. Only a run's first is recorded, or a flood would bury the audit log."""
    if fault is None:
        return True
    actor = Actor(project_id=run.project_id)
    if run.end is None and run.error is None:
        path = path.encode(errors="replace").decode().replace("\0", "?")[:_LONGEST_PATH]
        what = f'"{path}"' if path else "the run as a success"
        message = f"Temporal asked to {verb} {what}, which is not due. {fault}"
        subject = Subject("workflow_run", run.id, f"{graph_of(tx, run).workflow.name} #{run.id}")
        Refusal(actor, subject, "not due", message).record(tx)
        runs.update(tx, run.id, error=asdict(Failure(path, "error", message)))
    if run.status in runs.ACTIVE:
        stopping.stop_run(tx, actor, run, force=False)
    return False
