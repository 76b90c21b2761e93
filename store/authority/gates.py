"""The gates of a project: approvals that one person who may only run tasks could not pass alone."""

from collections import defaultdict
from typing import Any

from sqlalchemy import bindparam, select

from store.resources import approvers
from store.resources.approvers import Policy
from store.resources.revisions import CURRENT_REVISION, graph_of
from store.tables import revisions, workflows
from store.transaction import Row, Tx
from temporal_workflows.graph.gates import guarded, steers
from temporal_workflows.graph.stored import Graph
from temporal_workflows.marks import references

Reference = tuple[str, int]

_HEADS = (
    select(
        *workflows.c["id", "name"],
        revisions.c.id.label("revision_id"),
        revisions.c.digest.label("revision_digest"),
        revisions.c.uses,
    )
    .join(revisions, CURRENT_REVISION)
    .where(workflows.c.project_id == bindparam("project_id"))
    .order_by(workflows.c.id)
)


class Gates:
    """As the project's workflows are now."""

    def __init__(self, tx: Tx, project_id: int) -> None:
        self._tx = tx
        self._heads = {head.id: head for head in tx.all(_HEADS, project_id=project_id)}
        self._users: dict[Reference, list[Row]] = defaultdict(list)
        for head in self._heads.values():
            for kind, used_id in head.uses:
                self._users[kind, used_id].append(head)
        self._gates: dict[int, tuple[int, ...]] = {}

    def before(self, target: Reference) -> str | None:
        """Names a gate that this template or workflow stands behind, through any depth of subflows."""
        pending = [target]
        for reference in pending:
            for head in self._users[reference]:
                if key := self._guarded_in(head).get(reference):
                    return f'"{key}" of the workflow "{head.name}"'
                if ("workflow", head.id) not in pending:
                    pending.append(("workflow", head.id))
        return None

    def _guarded_in(self, head: Row) -> dict[Reference, str]:
        graph, gates = graph_of(self._tx, head), self._gates_of(head)

        def find() -> dict[Reference, str]:
            nodes = guarded(graph, gates).items()
            return {
                used: graph.nodes[gate].key for node, gate in nodes for used in references(graph.leaves.get(node, []))
            }

        return self._tx.cache.verdict(("guarded", head.revision_digest, gates), find)

    def _gates_of(self, head: Row) -> tuple[int, ...]:
        if head.id not in self._gates:
            self._gates[head.id] = ()
            graph = graph_of(self._tx, head)
            own, calls = self._tx.cache.verdict(("gates", head.revision_digest), lambda: _own_gates_and_calls(graph))
            asking = (node for node, called in calls if called in self._heads and self._gates_of(self._heads[called]))
            self._gates[head.id] = (*own, *asking)
        return self._gates[head.id]


def _own_gates_and_calls(graph: Graph) -> tuple[list[int], list[tuple[int, int]]]:
    own = [node for node, policy in approvers.policies(graph) if policy.needs_others]
    return own, [(node, called) for node in graph.shape.order for called in graph.called_workflows(node)]


def routing(graph: Graph) -> Any:
    """The parts of a graph that decide which approvals a run meets before each template. It is only for comparing."""
    keys, policies = {node: graph.nodes[node].key for node in graph.shape.order}, dict(approvers.policies(graph))

    def deciding(node: int) -> Policy | dict[str, Any] | None:
        return policies.get(node) or (graph.configs.get(node) if steers(graph, node) else None)

    fields = {"kind", "template_id", "convergence_mode", "allow_failure"}
    nodes = {key: (graph.nodes[node].model_dump(include=fields), deciding(node)) for node, key in keys.items()}
    return nodes, {
        (keys[link.source], keys[link.destination], link.condition, link.branch) for link in graph.shape.links
    }
