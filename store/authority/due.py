"""Works out from stored results whether a run's workflow is right to ask for a step, or to report a success.

Anyone who reaches Temporal can forge those requests, so the store takes none of them on trust. Each function returns
why it disagrees, or None.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlalchemy import Text, bindparam, cast, func, select

from store.runs import executions
from store.runs.variables import StoredRecords
from store.tables import executions as execution_table
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import EVALUATE, KEEP, Step, action_name
from temporal_workflows.graph.paths import beside, caller_of, opener_of, pass_of
from temporal_workflows.graph.scheduler import outcome_of_pass
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.contract import Action, Control, NodeType

_NUMBER = re.compile(r"(?<=\[)(0|[1-9][0-9]{0,8})(?=\]/)|(?<=#)(0|[1-9][0-9]{0,8})$")

_OF_RUN = execution_table.c.run_id == bindparam("run_id")
_INSIDE = (
    _OF_RUN,
    execution_table.c.id > bindparam("after"),
    func.substr(execution_table.c.path, 1, bindparam("length")) == bindparam("prefix"),
)
_CALLS = select(*execution_table.c["config", "result"]).where(*_INSIDE, execution_table.c.status == "success")
_NODES = (
    select(*execution_table.c["id", "node_id", "path", "status"])
    .where(*_INSIDE, ~execution_table.c.is_call)
    .order_by(execution_table.c.id)
)
_CONFIG = select(cast(execution_table.c.config, Text)).where(execution_table.c.id == bindparam("id"))


def misfit(graph: Graph, step: Step, execution: Row | None, action: type[NodeType] | None) -> str | None:
    """Why the step has no place in the graph. `action` is what it would run."""
    if step.node_id not in graph.shape.branch_of:
        return "The run's revision has no such node."
    incoming = graph.shape.incoming[step.node_id]
    if step.started_by not in incoming and (incoming or step.started_by is not None):
        return "The run's revision has no such edge into it."
    around = graph.visibility.scopes(step.node_id)
    passes = "".join(f"{graph.nodes[opener].key}/{label}[]/" for opener, label in around)
    calls = 1 if step.call else 0
    if _NUMBER.subn("", step.path) != (passes + graph.nodes[step.node_id].key + "#" * calls, len(around) + calls):
        return "That is not where the node is in the run's revision."
    if execution is not None and execution.node_id != step.node_id:
        return "That place is another node's."
    cleans_up = step.call and (action is None or (issubclass(action, Action) and action.cleans_up))
    if step.cleanup and not (cleans_up or any(map(graph.in_cleanup, around))):
        return "It is no part of a clean-up."
    if step.call and action and not _may_call(graph, step.node_id, step.call.action, action):
        return "Its node makes no such call."
    return None


def _may_call(graph: Graph, node: int, name: str, action: type[NodeType]) -> bool:
    if (control := graph.control(node)) is None or action.exchanges_outputs:
        return False
    return control.calls is None or name in (EVALUATE, KEEP, *map(action_name, control.calls))


def not_due(tx: Tx, run: Row, graph: Graph, step: Step, parents: Mapping[int, Row]) -> str | None:
    """For a step that fits the graph and has not begun. `parents` are the sources of its edges that have fired."""
    if step.call:
        caller = executions.at_paths(tx, run.id, [caller_of(step.path)]).get(caller_of(step.path))
        return None if caller and caller.attempt >= step.attempt > 0 else "Its node has not begun."
    return _not_retried(tx, graph, step) if step.attempt != 1 else _not_reached(tx, run, graph, step, parents)


def _not_retried(tx: Tx, graph: Graph, step: Step) -> str | None:
    retry, last = graph.nodes[step.node_id].retry, executions.by_step(tx, replace(step, attempt=step.attempt - 1))
    if retry and last and retry.delay_after(last.attempt, last.reason) is not None:
        return None
    return f"No failure calls for an attempt {step.attempt}."


def _not_reached(tx: Tx, run: Row, graph: Graph, step: Step, parents: Mapping[int, Row]) -> str | None:
    incoming, links = graph.shape.incoming[step.node_id], graph.shape.links
    for edge in [step.started_by] if step.node_id in graph.any_joins and step.started_by is not None else incoming:
        source = graph.nodes[links[edge].source].key
        if edge not in parents:
            return f'It follows "{source}", which has not ended in the way that its edge needs.'
        if (label := links[edge].branch) and (control := graph.control(links[edge].source)):
            opener = _Attempt(tx, run, graph, parents[edge])
            count = control.passes_due(opener.config, opener, label)
            # Passes are numbered across attempts, so only those of the first can be counted.
            if count is not None and count <= (pass_of(step.path)[1] if opener.row.attempt == 1 else 0):
                return f'"{source}" has no cause to run this pass of "{label}".'
    return None


def foreign_locals(tx: Tx, run: Row, graph: Graph, step: Step) -> str | None:
    """Checks the item that the step claims for each loop around it."""
    path = step.path
    for node, label in graph.shape.enclosing(step.node_id):
        number, path, key = pass_of(path)[1], opener_of(path), graph.nodes[node].key
        if not (control := graph.control(node)) or label not in control.private_branches:
            continue
        opener = _Attempt(tx, run, graph, executions.at_paths(tx, run.id, [path])[path])
        if (count := control.passes_due(opener.config, opener, label)) is None:
            continue
        sent = step.scopes.get(key, {})
        local = (StoredRecords(tx, run.id).kept(sent) if isinstance(sent, str) else sent) or {}
        index = local.get("index", 0) if opener.row.attempt > 1 else number
        if index not in range(count) or control.locals_of(opener.config, int(index)) not in (None, local):
            return f'Its values are not those that "{key}" gives this pass.'
    return None


def no_success(tx: Tx, run: Row, graph: Graph, execution: Row, control: type[Control], result: Any) -> str | None:
    attempt = _Attempt(tx, run, graph, execution)
    if control.has_succeeded(attempt.config, attempt, result):
        return None
    return "The results of its branches do not make it a success."


def no_successful_run(tx: Tx, run: Row, graph: Graph) -> str | None:
    rows = tx.all(_NODES, run_id=run.id, after=0, length=0, prefix="")
    outcome = _outcome(graph, None, (row for row in rows if graph.shape.branch_of.get(row.node_id) is None))
    if outcome == "success" or any(_may_end_it(tx, graph, row) for row in rows):
        return None
    return "Not all of its nodes have run."


def _may_end_it(tx: Tx, graph: Graph, execution: Row) -> bool:
    """Whether this node can have ended the run early, as a success."""
    if (control := graph.control(execution.node_id)) is None or execution.status == "failed":
        return False
    if control.ends_the_run:
        rendered = json.loads(tx.scalar(_CONFIG, id=execution.id) or "null") or graph.configs[execution.node_id]
        return bool(rendered.get("status", "success") == "success")
    return control.calls is None


def _outcome(graph: Graph, branch: Branch | None, rows: Iterable[Row]) -> str:
    """`rows` come oldest first, so each node's last attempt stands."""
    tolerated = {node for node in graph.shape.members.get(branch, ()) if graph.nodes[node].allow_failure}
    statuses = {row.node_id: row.status for row in rows}
    return outcome_of_pass(graph.shape, graph.any_joins, branch, statuses, tolerated)


@dataclass
class _Attempt:
    """One attempt of a control node, as its type's `Record`. It reads only what it is asked for."""

    tx: Tx
    run: Row
    graph: Graph
    row: Row

    @cached_property
    def config(self) -> Any:
        """A loop's list can be large, and each step in each pass needs it."""
        node = self.graph.nodes[self.row.node_id]

        def parse(text: str) -> Any:
            return parsed_config(self.graph.types[node.kind], json.loads(text) if text else self.graph.configs[node.id])

        key = self.run.temporal_workflow_id, self.row.id, self.row.path
        return self.tx.cache.get(key, lambda: self.tx.scalar(_CONFIG, id=self.row.id) or "", parse)

    @property
    def branches(self) -> list[str]:
        return self.graph.shape.labels(self.row.node_id)

    def result_of_call(self, **config: Any) -> Any:
        return next((call.result for call in self._calls if call.config == config), None)

    def passes(self, label: str) -> list[str]:
        if (branch := Branch(self.row.node_id, label)) not in self.graph.shape.opening:
            return ["success"]
        return [_outcome(self.graph, branch, rows) for rows in self._passes[branch].values()]

    @cached_property
    def _calls(self) -> list[Row]:
        return self._inside(_CALLS, "#")

    @cached_property
    def _passes(self) -> dict[Branch | None, dict[str, list[Row]]]:
        """The nodes inside, by branch and by the prefix of their pass."""
        passes: dict[Branch | None, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in self._inside(_NODES, "/"):
            passes[self.graph.shape.branch_of.get(row.node_id)][beside(row.path, "")].append(row)
        return passes

    def _inside(self, statement: Any, sign: str) -> list[Row]:
        prefix = self.row.path + sign
        return list(self.tx.all(statement, run_id=self.run.id, after=self.row.id, length=len(prefix), prefix=prefix))
