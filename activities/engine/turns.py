"""Decides, in one transaction, what a step's activity has to do. The activity may be a first or a tenth try."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from activities.engine.calls import called_action
from activities.engine.context import BuiltIn, EngineContext, Services
from activities.links import Links
from store import secrets
from store.authority import steps as authority
from store.resources.revisions import graph_of
from store.runs import approvals, executions, keeping, lineage, runs, stopping, variables
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Progress, Step
from temporal_workflows.engine.waiting import Wait
from temporal_workflows.errors import Invalid, SignalboxError
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.contract import MESSAGE_LENGTH_IN_HISTORY, Action, Failed, Failure, NodeType, as_failed
from temporal_workflows.nodes.results import timed_out
from temporal_workflows.values.placeholders import CALLBACK_URL, render


@dataclass(frozen=True)
class Turn:
    """There is work to do: to run or resume an action, or to hand a control node its config."""

    node_type: type[NodeType]
    ctx: EngineContext
    config: Any

    @property
    def execution(self) -> Row:
        return self.ctx.execution

    @cached_property
    def parsed_config(self) -> Any:
        step = self.ctx.step
        return parsed_config(self.node_type, self.config, () if step.call else self.ctx.graph.templated[step.node_id])


def take_turn(tx: Tx, services: Services, step: Step, caller: str) -> Turn | Progress:
    if (run := runs.driven_by(tx, step.run_id, caller)) is None:
        return progress_of(tx, None)
    execution = executions.by_step(tx, step)
    if execution is not None and execution.end is not None:
        return progress_of(tx, execution)
    if stopping.refuses_work(run, cleanup=step.cleanup):
        return Progress("stopped", run_over=True)
    graph = graph_of(tx, run)
    name, node_type = type_of(graph, step)
    if (parents := authority.admits(tx, run, graph, step, execution, node_type)) is None:
        return progress_of(tx, None)
    if node_type is None:
        missing = Failed(f'The node type "{name}" is not installed on this worker.', reason="error")
        return progress_of(tx, stopping.give_up(tx, execution or executions.create(tx, step), missing))
    is_new = execution is None
    if execution is None:
        execution = _open(tx, services.links, run, graph, node_type, step, parents)
    else:
        execution = _pick_up(tx, execution, node_type, _config(graph, execution))
    if execution.status != "running":
        return progress_of(tx, execution)
    reads_upstream = issubclass(node_type, Action) and node_type.reads_upstream
    upstream = lineage.upstream_results(tx, graph, step) if reads_upstream else {}
    turn = Turn(node_type, EngineContext(services, run, graph, step, execution, upstream), _config(graph, execution))
    if execution.resumed:
        turn.ctx.revealed.extend(secrets.masks(tx, secrets.of_run(run.project_id, run.id), str(execution.id)))
    if is_new and issubclass(node_type, BuiltIn) and node_type.has_begin():
        try:
            node_type.begin(tx, turn.ctx, turn.parsed_config)
        except (Failed, SignalboxError) as error:
            return progress_of(tx, stopping.give_up(tx, execution, as_failed(error)))
    return turn


def type_of(graph: Graph, step: Step) -> tuple[str, type[NodeType] | None]:
    """What the step runs, by name, and its class if that is installed."""
    if step.call:
        return step.call.action, called_action(step.call.action)
    kind = node.kind if (node := graph.nodes.get(step.node_id)) else ""
    return kind, graph.types.get(kind)


def _config(graph: Graph, execution: Row) -> Any:
    """Only a config that differs from the graph's is stored."""
    return graph.configs[execution.node_id] if execution.config is None else execution.config


def _open(
    tx: Tx, links: Links, run: Row, graph: Graph, node_type: type[NodeType], step: Step, parents: Mapping[int, Row]
) -> Row:
    """The config is rendered once, here, so a repeat or a resume sees the same values."""
    # A control node's timeout is a timer in the workflow, which also covers its calls.
    timed_here = issubclass(node_type, Action) and not node_type.is_ended_by_store and not step.call
    execution = executions.create(
        tx,
        step,
        timeout_seconds=graph.nodes[step.node_id].timeout_seconds if timed_here else None,
        callback=node_type.takes_callbacks,
        config=step.call and step.call.config,
        **lineage.inherited(run, graph, step, parents, hands_on=not node_type.exchanges_outputs),
    )
    if run.rerun_mode == "failed" and (taken_up := keeping.take_up(tx, run, execution)):
        return taken_up
    if step.call or not (texts := graph.templated[step.node_id]):
        return execution
    at = variables.Viewpoint(run, links.run(run.project_id, run.workflow_id, run.id), graph, step)
    known = variables.load(tx, at, (use for text in texts for use in text.uses))
    if execution.callback_token:
        known[CALLBACK_URL] = links.callback(execution.callback_token)
    try:
        return executions.update(tx, execution.id, config=render(graph.configs[step.node_id], texts, known))
    except Invalid as error:
        return executions.fail(tx, execution.id, Failed(str(error), reason="error"))


def _pick_up(tx: Tx, execution: Row, node_type: type[NodeType], config: Any) -> Row:
    if execution.status == "waiting":
        return _end_wait_if_due(tx, execution)
    if issubclass(node_type, Action) and not node_type.is_repeatable(config):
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
    """A node's result stays in the store. Only what a control node asked for goes back to it."""
    if execution is None:
        return Progress("stopped", run_over=True)
    if execution.status == "waiting":
        due = min(filter(None, (executions.expiry(execution), execution.resume_at)), default=None)
        seconds, until = ((due - tx.now).total_seconds(), f"{due:%Y-%m-%d %H:%M:%S} UTC") if due else (None, None)
        return Progress("waiting", wait_seconds=seconds, value=vars(Wait(until, approvals.nonce_of(tx, execution.id))))
    value = execution.result if execution.is_call else None
    if execution.status == "failed":
        message = execution.message[:MESSAGE_LENGTH_IN_HISTORY]
        failure = Failure(execution.failed_path or execution.path, execution.reason, message)
        return Progress("failed", failure, value=value, is_kept=execution.kept_from_run_id is not None)
    over = execution.status == "stopped" and stopping.refuses_work(runs.by_id(tx, execution.run_id), cleanup=False)
    return Progress(execution.status, run_over=over, value=value)
