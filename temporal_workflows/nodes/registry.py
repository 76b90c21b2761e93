"""The installed node types, by kind."""

from collections.abc import Mapping

from temporal_workflows.nodes.contract import NodeType


class Registry(dict[str, type[NodeType]]):
    def __init__(self, node_types: Mapping[str, type[NodeType]]) -> None:
        super().__init__(node_types)
        self.faults: list[str] = []
        """A sentence for each plugin that could not be loaded."""
