"""Finds every problem of a workflow. The same rules run on save and on start."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pydantic import ValidationError

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.hazards import hazards
from temporal_workflows.graph.model import Edge, Node, Problem, Workflow
from temporal_workflows.graph.shape import Link, Shape
from temporal_workflows.graph.structure import broken_end, edge_faults, identity_problems, shape_problems
from temporal_workflows.marks import references
from temporal_workflows.nodes.config import fields_on_node, written_config
from temporal_workflows.nodes.contract import Control, NodeType, NodeTypes, Placement, Project, Site, runs
from temporal_workflows.values.json_values import kilobytes, size
from temporal_workflows.wire import explain


def validate(workflow: Workflow, types: NodeTypes, project: Project) -> list[Problem]:
    """`workflow` has been through `number`."""
    return list(_Validation(workflow, types, project).problems())


def refuse_errors(problems: Sequence[Problem]) -> None:
    if errors := [problem for problem in problems if problem.severity == "error"]:
        more = f" There are {len(errors)} problems in all." if len(errors) > 1 else ""
        listed = [problem.model_dump(exclude_none=True) for problem in problems]
        raise Invalid(errors[0].message + more, problems=listed)


class _Validation:
    def __init__(self, workflow: Workflow, types: NodeTypes, project: Project) -> None:
        self.workflow, self.types, self.project = workflow, types, project
        self.nodes = {node.id: node for node in workflow.nodes}
        self.broken = {i: broken_end(edge, self.nodes, types) for i, edge in enumerate(workflow.edges)}
        self.sound = {i: edge for i, edge in enumerate(workflow.edges) if not self.broken[i]}
        running = [node.id for node in self.nodes.values() if runs(types.get(node.kind))]
        self.shape = Shape(running, [Link.of(edge) for edge in self.sound.values()])
        self.incoming: dict[int, dict[int, Edge]] = defaultdict(dict)
        for index, edge in self.sound.items():
            self.incoming[edge.destination_node_id][index] = edge

    def problems(self) -> Iterator[Problem]:
        for variable in self.workflow.survey_vars:
            if variable.type == "secret":
                message = f'The workflow input "{variable.name}" cannot be a secret. Use a variable group.'
                yield Problem(message=message)
        yield from identity_problems(self.workflow)
        for index, edge in enumerate(self.workflow.edges):
            broken = self.broken[index]
            for fault in [broken] if broken else edge_faults(edge, self.nodes, self.types):
                yield Problem(message=fault, edge_index=index)
        misshapen = list(shape_problems(self.shape, self.nodes, list(self.sound)))
        yield from misshapen
        for node in self.workflow.nodes:
            for problem in self._node_problems(node, placed=not misshapen):
                yield problem.model_copy(update={"message": f'Node "{node.key}": {problem.message}'})
        if not misshapen:
            yield from hazards(self.shape, self.nodes, self.types)

    def _node_problems(self, node: Node, *, placed: bool) -> Iterator[Problem]:
        labels = self.shape.labels(node.id) if node.id in self.shape.outgoing else []
        site = Site(node, self.workflow, self.incoming[node.id], labels, self.project)
        if (node_type := self.types.get(node.kind)) is None:
            yield site.problem(f'The kind "{node.kind}" is not an installed node type.')
            return
        config = written_config(node, node_type)
        yield from map(site.problem, _field_faults(node, node_type))
        faults = list(self._config_faults(config, node_type))
        yield from map(site.problem, faults)
        try:
            if not faults:
                yield from node_type.check(config, site)
            if placed and runs(node_type):
                yield from map(site.problem, self._placement_faults(node, node_type))
        except Exception as error:  # A plugin's fault must not keep the rest from being checked.
            yield site.problem(f"Its type could not check it: {type(error).__name__}: {error}")

    def _config_faults(self, config: Mapping[str, object], node_type: type[NodeType]) -> Iterator[str]:
        if size(config) > limits.RESULT_BYTES:
            yield f"Its config is larger than the limit of {kilobytes(limits.RESULT_BYTES)}."
            return
        try:
            node_type.Config.model_validate(config, extra="forbid")
        except ValidationError as invalid:
            yield from map(explain, invalid.errors())
        for kind, resource_id in references(config, node_type.Config):
            if self.project.find(kind, resource_id) is None:
                yield f"This project has no {kind} with the id {resource_id}."

    def _placement_faults(self, node: Node, node_type: type[NodeType]) -> Iterator[str]:
        enclosing = self.shape.enclosing(node.id)
        parents = [self.nodes[edge.source_node_id] for edge in self.incoming[node.id].values()]
        placement = Placement(self.workflow, next(iter(parents), None), enclosing[0].label if enclosing else None)
        if self.workflow.sync and node_type.waits:
            yield f'A "{node.kind}" node waits, so it is not available in a synchronous workflow.'
        elif not node_type.is_available(placement):
            yield f'A "{node.kind}" node is not available at this place.'
        for opener, label in enclosing if node_type.asks_a_person else ():
            opener_type = self.types.get(self.nodes[opener].kind)
            if opener_type and issubclass(opener_type, Control) and label in opener_type.cleanup_branches:
                yield f'It waits for a person, which the clean-up branch "{label}" cannot do.'


def _field_faults(node: Node, node_type: type[NodeType]) -> Iterator[str]:
    claimed = fields_on_node(node_type)
    for name in node.semaphore_fields():
        if name not in claimed:
            yield f'"{name}" belongs to another kind of node, and this one is of kind "{node.kind}".'
    for name in sorted(claimed & node.config.keys()):
        yield f'"{name}" goes on the node itself, not in its "config".'
    if node.retry and node_type.asks_a_person:
        yield '"retry" cannot be set on a node that asks a person.'
