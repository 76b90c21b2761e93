"""Warnings: graphs that are valid, and unlikely to do what their author meant."""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import and_, or_

from temporal_workflows.graph.model import Node, Problem
from temporal_workflows.graph.shape import Shape
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import Project


def hazards(graph: Graph, project: Project) -> Iterator[Problem]:
    shape, nodes = graph.shape, graph.nodes
    succeeded, failed = _preconditions(shape, nodes)
    for node in shape.order:
        parents = [shape.links[index].source for index in shape.incoming[node]]
        torn = succeeded[node] & failed[node]
        if torn and not any(succeeded[parent] & failed[parent] for parent in parents):
            yield _warning(
                node,
                f'"{nodes[node].key}" can never start: it waits for all its edges, and they need '
                f'"{_first(torn, shape, nodes)}" both to succeed and to fail. Set its convergence to "any".',
            )
    for node, approvals in _unguarded(graph, succeeded, failed):
        key = _first(approvals, shape, nodes)
        yield _warning(node, f'"{nodes[node].key}" can run even when the approval "{key}" is rejected.')
    for node, opener in _endless_waits(graph, project):
        approval = "The approval" if graph.asks_a_person(node) else "An approval in the subflow"
        yield _warning(
            node,
            f'{approval} "{nodes[node].key}" has no timeout, so "{nodes[opener].key}" keeps other runs waiting '
            "for as long as nobody answers.",
        )


def _preconditions(shape: Shape, nodes: Mapping[int, Node]) -> tuple[dict[int, int], dict[int, int]]:
    """For each node, the sets of nodes that must have succeeded, and failed, for it to start."""
    succeeded: dict[int, int] = {}
    failed: dict[int, int] = {}
    for node in shape.order:
        links = [shape.links[index] for index in shape.incoming[node]]
        combine = and_ if nodes[node].convergence_mode == "any" else or_
        for needed, condition in ((succeeded, "on_success"), (failed, "on_failure")):
            sets = [needed[x.source] | (shape.bit[x.source] if x.condition == condition else 0) for x in links]
            needed[node] = reduce(combine, sets) if sets else 0
    return succeeded, failed


def _unguarded(graph: Graph, succeeded: Mapping[int, int], failed: Mapping[int, int]) -> Iterator[tuple[int, int]]:
    """The first tasks that follow an approval's success, and can also start after its rejection."""
    shape, gates = graph.shape, _gates(graph)
    # An edge cannot fire in a run that reaches an approval only by the opposite edge.
    contradicts = {"on_failure": _needed_by(graph, succeeded), "on_success": _needed_by(graph, failed)}
    follows: dict[int, int] = {}
    needs: dict[int, int] = {}  # The approvals whose rejection keeps the node from starting.
    for node in shape.order:
        reached, required = 0, []
        for link in (shape.links[index] for index in shape.incoming[node]):
            asked = 0 if link.branch else gates[link.source]
            reached |= follows[link.source] | (asked if link.condition != "on_failure" else 0)
            excluded = contradicts.get(link.condition or "", {}).get(link.source, 0)
            required.append(needs[link.source] | excluded | (asked if link.condition == "on_success" else 0))
        combine = and_ if node in graph.any_joins else or_
        needs[node] = reduce(combine, required) if required else 0
        bypassed = reached & ~needs[node] & ~failed[node]
        if bypassed and _runs_tasks(graph, node):
            yield node, bypassed
            reached &= ~bypassed
        follows[node] = reached


def _needed_by(graph: Graph, preconditions: Mapping[int, int]) -> dict[int, int]:
    """For each node that has a failure edge, the approvals that have it among their preconditions."""
    shape = graph.shape
    approvals = list(filter(graph.asks_a_person, shape.order))
    forks = {link.source for link in shape.links if link.condition == "on_failure"}
    return {
        fork: sum(shape.bit[approval] for approval in approvals if preconditions[approval] & shape.bit[fork])
        for fork in forks
    }


def _gates(graph: Graph) -> dict[int, int]:
    """The approvals that each node stands for. One that guards no task in its branch guards what follows its opener."""
    shape = graph.shape
    gates = {node: shape.bit[node] if graph.asks_a_person(node) else 0 for node in shape.order}
    leads_to_tasks: set[int] = set()
    for node in reversed(shape.order):
        links = [shape.links[index] for index in shape.outgoing[node]]
        onward = [link for link in links if link.destination in leads_to_tasks]
        if onward or _runs_tasks(graph, node):
            leads_to_tasks.add(node)
        if (branch := shape.branch_of[node]) and all(link.condition in (None, "on_failure") for link in onward):
            gates[branch.opener] |= gates[node]
    return gates


def _runs_tasks(graph: Graph, node: int) -> bool:
    """It is a task, or it runs another workflow."""
    if (node_type := graph.types.get(graph.nodes[node].kind)) is None:
        return False
    return node_type.exchanges_outputs or bool(graph.called_workflows(node))


def _endless_waits(graph: Graph, project: Project) -> Iterator[tuple[int, int]]:
    """Each node that can wait for a person for ever inside a lock, with that lock."""
    for node in graph.untimed_waits:
        openers = (branch.opener for branch in graph.shape.enclosing(node))
        locks = [opener for opener in openers if (control := graph.control(opener)) and control.keeps_others_waiting]
        called = filter(None, (project.find("workflow", each) for each in graph.called_workflows(node)))
        if locks and (graph.asks_a_person(node) or any(child.reach(project).asks_without_limit for child in called)):
            yield node, locks[0]


def _first(members: int, shape: Shape, nodes: Mapping[int, Node]) -> str:
    return nodes[shape.order[(members & -members).bit_length() - 1]].key


def _warning(node: int, message: str) -> Problem:
    return Problem(severity="warning", message=message, node_id=node)
