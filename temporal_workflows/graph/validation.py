"""Finds every problem of a workflow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from temporal_workflows.errors import Invalid
from temporal_workflows.graph.config_checks import config_faults, unfilled_faults, upstream_key_faults
from temporal_workflows.graph.hazards import hazards
from temporal_workflows.graph.model import Edge, Node, Problem, Workflow
from temporal_workflows.graph.reads import read_faults
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.graph.structure import broken_end, edge_faults, identity_problems, shape_problems
from temporal_workflows.marks import leaves
from temporal_workflows.nodes.config import fields_on_node
from temporal_workflows.nodes.contract import NodeType, Placement, Project, Site
from temporal_workflows.values.literal_fields import literal_faults

Occasion = Literal["save", "start", "restore"]
"""A save has every rule. A stored workflow may break some of them.

It still starts with a path that cannot be there, which fails its node if it is reached. It does not start with a
placeholder that would be used as text, since that would pass unnoticed. A restore takes both, so that it loses nothing.
"""


def validate(
    graph: Graph, project: Project, workflow_id: int | None = None, occasion: Occasion = "start"
) -> list[Problem]:
    """Its workflow has been through `number`."""
    return list(_Validation(graph, project, workflow_id, occasion).problems())


def refuse_errors(problems: Sequence[Problem]) -> None:
    if errors := [problem for problem in problems if problem.severity == "error"]:
        more = f" There are {len(errors)} problems in all." if len(errors) > 1 else ""
        listed = [problem.model_dump(exclude_none=True) for problem in problems]
        raise Invalid(errors[0].message + more, problems=listed)


class _Validation:
    def __init__(self, graph: Graph, project: Project, workflow_id: int | None, occasion: Occasion) -> None:
        self.graph, self.project, self.workflow_id, self.occasion = graph, project, workflow_id, occasion
        self.incoming: dict[int, dict[int, Edge]] = defaultdict(dict)
        for index, edge in graph.sound_edges.items():
            self.incoming[edge.destination_node_id][index] = edge

    def problems(self) -> Iterator[Problem]:
        graph = self.graph
        for variable in graph.workflow.survey_vars:
            if variable.type == "secret":
                message = f'The workflow input "{variable.name}" cannot be a secret. Use a variable group.'
                yield Problem(message=message)
        if (notify := graph.workflow.notify) and self.project.id_of("channel", notify.channel) is None:
            yield Problem(message=f'"notify" is invalid: this project has no channel named "{notify.channel}".')
        if self.occasion == "save":
            settings = graph.workflow.model_dump(exclude={"nodes", "edges"}, exclude_defaults=True)
            yield from (Problem(message=fault) for fault in literal_faults(leaves(settings, Workflow)))
        yield from identity_problems(graph.workflow)
        for index, edge in enumerate(graph.workflow.edges):
            broken = None if index in graph.sound_edges else broken_end(edge, graph.nodes, graph.types)
            for fault in [broken] if broken else edge_faults(edge, graph.nodes, graph.types):
                yield Problem(message=fault, edge_index=index)
        misshapen = list(shape_problems(graph.shape, graph.nodes, list(graph.sound_edges)))
        yield from misshapen
        for node in graph.nodes.values():
            for problem in self._node_problems(node, placed=not misshapen and node.id in graph.shape.branch_of):
                yield problem.model_copy(update={"message": f'Node "{node.key}": {problem.message}'})
        if not misshapen:
            yield from hazards(graph, self.project)

    def _node_problems(self, node: Node, *, placed: bool) -> Iterator[Problem]:
        """Where the graph's shape is broken, nothing can be said of a node's place in it."""
        graph, incoming = self.graph, self.incoming[node.id]
        labels = graph.shape.labels(node.id) if node.id in graph.shape.outgoing else []
        enclosing = graph.shape.enclosing(node.id) if placed else []
        in_cleanup = any(map(graph.in_cleanup, enclosing))
        site = Site(
            node, graph.workflow, incoming, labels, self.project, self.workflow_id, in_cleanup, graph.edges_with_outputs
        )
        if (node_type := graph.types.get(node.kind)) is None:
            yield site.problem(f'The kind "{node.kind}" is not an installed node type.')
            return
        yield from map(site.problem, _field_faults(node, node_type))
        if self.occasion == "save":
            yield from map(site.problem, literal_faults(leaves({"title": node.title}, Node)))
        try:
            faults = list(config_faults(graph, node.id, self.project))
            if not faults and self.occasion != "restore":
                faults = list(unfilled_faults(graph, node.id))
            yield from map(site.problem, faults) if faults else node_type.check(graph.configs[node.id], site)
            if placed:
                parent = next((edge.source_node_id for edge in incoming.values()), None)
                yield from map(site.problem, upstream_key_faults(graph, node.id))
                yield from map(site.problem, read_faults(graph, node.id) if self.occasion == "save" else ())
                yield from map(site.problem, placement_faults(graph, node_type, parent, enclosing))
        except Exception as error:  # A plugin's fault must not keep the rest from being checked.
            yield site.problem(f"Its type could not check it: {type(error).__name__}: {error}")


def placement_faults(
    graph: Graph, node_type: type[NodeType], upstream: int | None, enclosing: Sequence[Branch]
) -> Iterator[str]:
    """The palette and the save ask the same question."""
    label = enclosing[0].label if enclosing else None
    placement = Placement(graph.workflow, None if upstream is None else graph.nodes[upstream], label)
    if graph.workflow.sync and node_type.waits:
        yield f'A "{node_type.kind}" node waits, so it is not available in a synchronous workflow.'
    elif not node_type.is_available(placement):
        yield f'A "{node_type.kind}" node is not available at this place.'
    for branch in filter(graph.in_cleanup, enclosing) if node_type.asks_a_person else ():
        yield f'It waits for a person, which the clean-up branch "{branch.label}" cannot do.'


def _field_faults(node: Node, node_type: type[NodeType]) -> Iterator[str]:
    claimed = fields_on_node(node_type)
    for name in node.semaphore_fields():
        if name not in claimed:
            yield f'"{name}" belongs to another kind of node, and this one is of kind "{node.kind}".'
    for name in sorted(claimed & node.config.keys()):
        yield f'"{name}" goes on the node itself, not in its "config".'
    if node.retry and node_type.asks_a_person:
        yield '"retry" cannot be set on a node that asks a person.'
