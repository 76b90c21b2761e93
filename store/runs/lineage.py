"""What an execution gets from the nodes that started it: outputs, a user and a task to follow on from."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, select

from store.runs import executions
from store.tables import executions as execution_table
from store.tables import tasks
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Step
from temporal_workflows.graph.paths import beside, key_of, opener_of
from temporal_workflows.graph.scheduler import fires
from temporal_workflows.graph.stored import Graph
from temporal_workflows.values.inputs import Offer, Output

_PRODUCED = (
    select(execution_table.c.id, execution_table.c.path, execution_table.c.result, tasks.c.id.label("task_id"))
    # A rerun's outputs may come from an earlier run, whose tasks can be deleted.
    .outerjoin(tasks, tasks.c.execution_id == execution_table.c.id)
    .where(execution_table.c.id.in_(bindparam("ids", expanding=True)))
)
_RESULTS = select(execution_table.c.node_id, execution_table.c.result).where(
    execution_table.c.id.in_(bindparam("ids", expanding=True))
)


def parents(tx: Tx, graph: Graph, step: Step) -> dict[int, Row]:
    """For each edge that had fired when the step started, the execution at its source."""
    if not (links := {edge: graph.shape.links[edge] for edge in graph.fired_edges(step.node_id, step.started_by)}):
        return {}
    paths = {
        edge: opener_of(step.path) if link.branch else beside(step.path, graph.nodes[link.source].key)
        for edge, link in links.items()
    }
    found = executions.at_paths(tx, step.run_id, list(paths.values()))
    sources = {edge: found[path] for edge, path in paths.items() if path in found}
    return {
        edge: row for edge, row in sources.items() if links[edge].branch or fires(links[edge].condition, row.status)
    }


def inherited(run: Row, graph: Graph, step: Step, sources: Mapping[int, Row], *, hands_on: bool) -> dict[str, Any]:
    """The columns that a new execution takes from its `parents`."""
    if step.started_by is None:
        return {"user_id": run.user_id, "after_task_id": None, "producers": [] if hands_on else None}
    cause = sources.get(step.started_by)
    handed = (producer for edge, source in sources.items() for producer in _producers(graph, edge, source))
    return {
        "user_id": cause.user_id if cause else run.user_id,
        "after_task_id": cause and (cause.task_id or cause.after_task_id),
        "producers": list(dict.fromkeys(handed)) if hands_on else None,
    }


def offers(tx: Tx, graph: Graph, step: Step) -> list[Offer]:
    """The outputs on each incoming edge. Where a node hands on several tasks' outputs, the earlier edge wins."""
    by_edge = {edge: _producers(graph, edge, source) for edge, source in parents(tx, graph, step).items()}
    ids = list({producer for producers in by_edge.values() for producer in producers})
    produced = {row.id: row for row in tx.all(_PRODUCED, ids=ids)} if ids else {}
    result = []
    for edge, producers in by_edge.items():
        outputs: dict[str, Output] = {}
        for row in (produced[producer] for producer in producers if producer in produced):
            # By key, since a rerun may have a later revision than the run that made the outputs.
            if (node := graph.ids.get(key_of(row.path))) is None:
                continue
            for name, value in (row.result or {}).items():
                # A null is no value, so it must not hide a later edge's.
                if name not in outputs or outputs[name].value is None:
                    outputs[name] = Output(value, graph.nodes[node], row.task_id)
        result.append(Offer(graph.workflow.edges[edge], graph.nodes[graph.shape.links[edge].source], outputs))
    return result


def _producers(graph: Graph, edge: int, source: Row) -> list[int]:
    """The executions whose outputs travel along this edge. A failed node gives none."""
    if source.status != "success" and not graph.shape.links[edge].branch:
        return []
    return [source.id] if source.producers is None else list(source.producers)


def upstream_results(tx: Tx, graph: Graph, step: Step) -> dict[str, Any]:
    """By key. An opener whose branch this step begins has no result yet."""
    ids = [source.id for edge, source in parents(tx, graph, step).items() if not graph.shape.links[edge].branch]
    return {graph.nodes[row.node_id].key: row.result for row in tx.all(_RESULTS, ids=ids)} if ids else {}
