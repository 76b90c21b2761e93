"""Fills the registry of node types."""

from activities.nodes.approval import Approval
from activities.nodes.delay import Delay
from activities.nodes.task import Task
from temporal_workflows.nodes.contract import NodeType, NodeTypes
from temporal_workflows.nodes.note import Note

BUILT_IN: tuple[type[NodeType], ...] = (Task, Approval, Delay, Note)


def load_node_types() -> NodeTypes:
    return {node_type.kind: node_type for node_type in BUILT_IN}
