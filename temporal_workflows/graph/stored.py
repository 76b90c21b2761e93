"""A workflow with its node types, indexed for checking it, running it and showing its runs."""

from functools import cached_property
from typing import Any

from temporal_workflows import limits
from temporal_workflows.engine.messages import PlannedNode, Topology
from temporal_workflows.graph.model import Edge, Workflow
from temporal_workflows.graph.shape import Branch, Link, Shape
from temporal_workflows.graph.structure import broken_end
from temporal_workflows.graph.visibility import Visibility
from temporal_workflows.marks import Leaf, leaves, names, references
from temporal_workflows.nodes.config import written_config
from temporal_workflows.nodes.contract import Control, NodeTypes, as_control, runs
from temporal_workflows.values.placeholders import Templated, templated


class Graph:
    def __init__(self, workflow: Workflow, types: NodeTypes) -> None:
        self.workflow = workflow
        self.types = types
        self.nodes = {node.id: node for node in workflow.nodes}
        self.any_joins = {node.id for node in workflow.nodes if node.convergence_mode == "any"}

    @cached_property
    def sound_edges(self) -> dict[int, Edge]:
        """By position. In a saved graph that is all of them."""
        edges = enumerate(self.workflow.edges)
        return {index: edge for index, edge in edges if not broken_end(edge, self.nodes, self.types)}

    @cached_property
    def shape(self) -> Shape:
        running = [node.id for node in self.nodes.values() if runs(self.types.get(node.kind))]
        return Shape(running, [Link.of(edge) for edge in self.sound_edges.values()])

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.shape, {node: self.control(node) for node in self.shape.order})

    @cached_property
    def ids(self) -> dict[str, int]:
        """By key, of the nodes that have a place in the order."""
        return {self.nodes[node].key: node for node in self.shape.order}

    @cached_property
    def templated(self) -> dict[int, list[Templated]]:
        """For each node, the values of its config that hold placeholders."""
        return {node: templated(found) for node, found in self.leaves.items()}

    @cached_property
    def leaves(self) -> dict[int, list[Leaf]]:
        configs = self.configs.items()
        return {node: leaves(config, self.types[self.nodes[node].kind].Config) for node, config in configs}

    @cached_property
    def configs(self) -> dict[int, dict[str, Any]]:
        """Each node's config as it was written, for the nodes whose type is installed."""
        known = (node for node in self.nodes.values() if node.kind in self.types)
        return {node.id: written_config(node, self.types[node.kind]) for node in known}

    @cached_property
    def references(self) -> list[tuple[str, int]]:
        """The kind and id of everything that the nodes refer to."""
        return sorted({reference for found in self.leaves.values() for reference in references(found)})

    @cached_property
    def names(self) -> set[tuple[str, str]]:
        """The kind and name of everything that the workflow refers to by name."""
        own = [("channel", self.workflow.notify.channel)] if self.workflow.notify else []
        return {*own, *(name for found in self.leaves.values() for name in names(found))}

    @cached_property
    def input_types(self) -> dict[str, str]:
        return {variable.name: variable.type for variable in self.workflow.survey_vars}

    @cached_property
    def edges_with_outputs(self) -> set[int]:
        """The positions of the edges along which a task's outputs may travel."""
        positions, shape = list(self.sound_edges), self.shape
        found: set[int] = set()
        for node in shape.order:
            node_type = self.types.get(self.nodes[node].kind)
            if not node_type or node_type.exchanges_outputs or not found.isdisjoint(shape.incoming[node]):
                found.update(edge for edge in shape.outgoing[node] if shape.links[edge].condition != "on_failure")
        return {positions[edge] for edge in found}

    @cached_property
    def topology(self) -> Topology:
        return Topology([self._planned(node) for node in self.shape.incoming], list(self.shape.links))

    @cached_property
    def most_executions(self) -> int:
        if any(link.branch for link in self.shape.links):
            return limits.EXECUTIONS
        return min(sum(node.retry.attempts if node.retry else 1 for node in self.nodes.values()), limits.EXECUTIONS)

    @cached_property
    def untimed_waits(self) -> list[int]:
        """The nodes that ask a person or run another workflow, and that no timeout would end."""
        waiting = (node for node in self.shape.order if self.asks_a_person(node) or self.called_workflows(node))
        return [node for node in waiting if not self._has_time_limit(node)]

    def in_cleanup(self, branch: Branch) -> bool:
        opener = self.control(branch.opener)
        return bool(opener and branch.label in opener.cleanup_branches)

    def asks_a_person(self, node_id: int) -> bool:
        node_type = self.types.get(self.nodes[node_id].kind)
        return bool(node_type and node_type.asks_a_person)

    def has_effects(self, node_id: int) -> bool:
        """Whether the node itself may change something outside the run."""
        node_type = self.types.get(self.nodes[node_id].kind)
        return node_type is None or node_type.has_effects

    def called_workflows(self, node_id: int) -> list[int]:
        return [called for kind, called in references(self.leaves.get(node_id, [])) if kind == "workflow"]

    def _has_time_limit(self, node_id: int) -> bool:
        """It has a timeout, or a node around it has."""
        around = [node_id, *(branch.opener for branch in self.shape.enclosing(node_id))]
        return bool(self.nodes[node_id].approval_timeout or any(self.nodes[each].timeout_seconds for each in around))

    def control(self, node_id: int) -> type[Control] | None:
        return as_control(self.types.get(self.nodes[node_id].kind))

    def fired_edges(self, node_id: int, started_by: int | None) -> list[int]:
        """The edges that can have fired when a node starts: all of them, or for `any`, one parent's."""
        incoming = self.shape.incoming[node_id]
        if started_by is None or node_id not in self.any_joins:
            return incoming
        links = self.shape.links
        return [edge for edge in incoming if links[edge].source == links[started_by].source]

    def _planned(self, node_id: int) -> PlannedNode:
        node = self.nodes[node_id]
        node_type = self.types.get(node.kind)
        return PlannedNode(
            node.id,
            node.key,
            control=node.kind if as_control(node_type) else None,
            waits=bool(node_type and node_type.waits),
            any_join=node.id in self.any_joins,
            allow_failure=node.allow_failure,
            timeout_seconds=node.timeout_seconds,
            retry=node.retry,
        )
