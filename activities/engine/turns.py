"""Decides, in one transaction, what a step's activity has to do. The activity may be a first or a tenth try."""

from dataclasses import dataclass
from typing import Any

from store.resources.revisions import graph_of
from store.runs import executions, lineage, runs, stopping
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Progress, Step
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import MESSAGE_LENGTH_IN_HISTORY, Action, Failed, Failure, NodeType
from temporal_workflows.nodes.results import timed_out


@dataclass(frozen=True)
class Turn:
    """There is work to do: to run or resume an action, or to hand a control node its config."""

    run: Row
    graph: Graph
    node_type: type[NodeType]
    execution: Row
    config: Any


def take_turn(tx: Tx, step: Step, caller: str) -> Turn | Progress:
    if (run := runs.driven_by(tx, step.run_id, caller)) is None:
        return progress_of(tx, None)
    execution = executions.by_step(tx, step)
    if stopping.refuses_work(run, cleanup=step.cleanup):
        ended = execution is not None and execution.end is not None
        return progress_of(tx, execution) if ended else Progress("stopped", run_over=not step.cleanup)
    graph = graph_of(tx, run)
    kind = graph.nodes[step.node_id].kind
    node_type = tx.node_types.get(kind)
    if node_type is None:
        execution = execution or executions.create(tx, step)
        missing = Failed(f'The node type "{kind}" is not installed on this worker.', reason="error")
        return progress_of(tx, stopping.give_up(tx, execution, missing))
    execution = _open(tx, run, graph, node_type, step) if execution is None else _pick_up(tx, execution, node_type)
    if execution.status != "running":
        return progress_of(tx, execution)
    return Turn(run, graph, node_type, execution, graph.configs[step.node_id])


def _open(tx: Tx, run: Row, graph: Graph, node_type: type[NodeType], step: Step) -> Row:
    action = node_type if issubclass(node_type, Action) else None
    return executions.create(
        tx,
        step,
        timeout_seconds=graph.nodes[step.node_id].timeout_seconds if action and not action.keeps_own_time else None,
        callback=bool(action and action.takes_callbacks),
        **lineage.inherited(tx, run, graph, step, hands_on=not node_type.exchanges_outputs),
    )


def _pick_up(tx: Tx, execution: Row, node_type: type[NodeType]) -> Row:
    if execution.status == "waiting":
        return _end_wait_if_due(tx, execution)
    if execution.status == "running" and issubclass(node_type, Action) and not node_type.idempotent:
        lost = Failed("The worker stopped while the node was running. It is not run again.", reason="lost")
        return stopping.give_up(tx, execution, lost)
    return execution


def _end_wait_if_due(tx: Tx, execution: Row) -> Row:
    """An event is taken only before the deadline, so one that is stored wins however late the worker is."""
    expiry = executions.expiry(execution)
    timer_is_first = execution.resume_at and execution.resume_at <= min(tx.now, expiry or tx.now)
    if execution.has_event or timer_is_first:
        return executions.resume(tx, execution)
    if expiry and expiry <= tx.now:
        return stopping.give_up(tx, execution, timed_out((expiry - execution.start).total_seconds()))
    return execution


def progress_of(tx: Tx, execution: Row | None) -> Progress:
    if execution is None:
        return Progress("stopped", run_over=True)
    if execution.status == "waiting":
        due = min(filter(None, (executions.expiry(execution), execution.resume_at)), default=None)
        return Progress("waiting", wait_seconds=due and (due - tx.now).total_seconds())
    if execution.status == "failed":
        message = execution.message[:MESSAGE_LENGTH_IN_HISTORY]
        return Progress("failed", Failure(execution.failed_path or execution.path, execution.reason, message))
    over = execution.status == "stopped" and stopping.refuses_work(runs.by_id(tx, execution.run_id), cleanup=False)
    return Progress(execution.status, run_over=over)
