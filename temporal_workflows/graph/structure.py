"""Rules on how nodes and edges fit together, whatever the nodes do."""

from collections import Counter
from collections.abc import Iterator, Mapping

from temporal_workflows import limits
from temporal_workflows.graph.model import Edge, Node, Problem, Workflow
from temporal_workflows.graph.shape import Shape
from temporal_workflows.nodes.contract import Control, NodeTypes, runs


def identity_problems(workflow: Workflow) -> Iterator[Problem]:
    for node_id, count in Counter(node.id for node in workflow.nodes).items():
        if count > 1:
            yield Problem(message=f"{count} nodes have the same id.", node_id=node_id)
    owners: dict[str, int] = {}
    for node in workflow.nodes:
        if owners.setdefault(node.key, node.id) != node.id:
            yield Problem(message=f'Another node already has the key "{node.key}".', node_id=node.id)


def broken_end(edge: Edge, nodes: Mapping[int, Node], types: NodeTypes) -> str | None:
    """Why this edge cannot be part of the graph at all."""
    for end, node_id in (("source", edge.source_node_id), ("destination", edge.destination_node_id)):
        if node_id not in nodes:
            return f"The edge's {end}, node {node_id}, does not exist."
        if not runs(types.get(nodes[node_id].kind)):
            return f'"{nodes[node_id].key}" is a {nodes[node_id].kind}, which takes no edges.'
    if edge.source_node_id == edge.destination_node_id:
        return f'The edge joins "{nodes[edge.source_node_id].key}" to itself, which is a cycle.'
    return None


def edge_faults(edge: Edge, nodes: Mapping[int, Node], types: NodeTypes) -> Iterator[str]:
    source, destination = nodes[edge.source_node_id], nodes[edge.destination_node_id]
    if edge.branch and edge.condition:
        yield 'An edge that opens a branch has "branch" instead of "condition", not both.'
    if edge.branch and (opener := types.get(source.kind)):
        labels = opener.branches if issubclass(opener, Control) else ()
        if labels is not None and edge.branch not in labels:
            known = f"Its branches are: {', '.join(labels)}." if labels else "It opens none."
            yield f'"{source.key}" has no branch "{edge.branch}". {known}'
    if edge.input_mappings and edge.input_mode != "explicit":
        yield '"input_mappings" need "input_mode": "explicit".'
    taker = types.get(destination.kind)
    if edge.input_mode == "explicit" and taker and not taker.exchanges_outputs:
        yield f'Inputs can be mapped only on an edge into a task, and "{destination.key}" is not one.'


def shape_problems(shape: Shape, nodes: Mapping[int, Node], positions: list[int]) -> Iterator[Problem]:
    """`positions` gives each of the shape's links its place in the workflow's `edges`."""
    if not shape.incoming:
        yield Problem(message="A workflow needs at least one node that runs. Notes do not count.")
    if len(shape.roots) > 1:
        for root in shape.roots:
            message = f'A workflow needs exactly one root (start) node. "{nodes[root].key}" is one of '
            yield Problem(message=f"{message}{len(shape.roots)} with no incoming edge.", node_id=root)
    if len(shape.order) < len(shape.incoming):
        cycle = _find_cycle(shape)
        route = " > ".join(nodes[node].key for node in (*cycle, cycle[0]))
        yield Problem(message=f"The graph has a cycle: {route}.", node_id=cycle[0])
    depths: dict[int, int] = {}
    for node in shape.order:
        branch = shape.branch_of[node]
        depths[node] = depths[branch.opener] + 1 if branch else 0
        if depths[node] == limits.NESTING + 1:
            yield Problem(message=f"Branches nest deeper than the limit of {limits.NESTING}.", node_id=node)
        for index, fault in _border_faults(shape, node, nodes[node].key):
            yield Problem(message=fault, node_id=node, edge_index=positions[index])


def _border_faults(shape: Shape, node: int, key: str) -> Iterator[tuple[int, str]]:
    opened = False
    for index in shape.incoming[node]:
        if shape.leads_into(index) != shape.branch_of[node]:
            yield index, f'The edges into "{key}" cross the border of a branch. Draw them from its opener.'
        elif shape.links[index].branch:
            if opened:
                yield index, f'Two edges open the same branch at "{key}".'
            opened = True


def _find_cycle(shape: Shape) -> list[int]:
    """Every node outside the order has a parent outside it, so walking back must come round."""
    node = next(node for node in shape.incoming if node not in shape.branch_of)
    walked: dict[int, int] = {}
    while node not in walked:
        walked[node] = len(walked)
        parents = (shape.links[index].source for index in shape.incoming[node])
        node = next(parent for parent in parents if parent not in shape.branch_of)
    return list(walked)[walked[node] :][::-1]
