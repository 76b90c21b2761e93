"""Gives a saved graph its ids, keys and defaults."""

from itertools import count

from temporal_workflows.graph.model import Edge, Node, Workflow


def number(workflow: Workflow, taken: int = 0) -> tuple[Workflow, dict[int, int]]:
    """Keep positive node ids, and give the others new ones above `taken`.

    Also returns the id that each renumbered node was sent with, which is what its author knows it by.
    """
    sent = [node.id or -position for position, node in enumerate(workflow.nodes, 1)]
    # Above every edge's end too, or a dangling edge could find a node by chance.
    ends = [end for edge in workflow.edges for end in (edge.source_node_id, edge.destination_node_id)]
    fresh = count(max(taken, 0, *sent, *ends) + 1)
    assigned = {node_id: next(fresh) for node_id in dict.fromkeys(sent) if node_id < 0}
    nodes = [_node(node, assigned.get(old, old)) for node, old in zip(workflow.nodes, sent, strict=True)]
    edges = [_edge(edge, position, assigned) for position, edge in enumerate(workflow.edges, 1)]
    numbered = workflow.model_copy(update={"nodes": sorted(nodes, key=lambda node: node.id), "edges": edges})
    return numbered, {new: old for old, new in assigned.items()}


def _node(node: Node, node_id: int) -> Node:
    key = node.key or f"node{node_id}"
    return node.model_copy(update={"id": node_id, "key": key, "workflow_template_id": None})


def _edge(edge: Edge, position: int, assigned: dict[int, int]) -> Edge:
    return edge.model_copy(
        update={
            "id": position,
            "workflow_template_id": None,
            "source_node_id": assigned.get(edge.source_node_id, edge.source_node_id),
            "destination_node_id": assigned.get(edge.destination_node_id, edge.destination_node_id),
            "condition": edge.condition or (None if edge.branch else "on_success"),
        }
    )
