"""A node's config, which Semaphore's wire format keeps partly on the node itself."""

from typing import Any

from pydantic import ValidationError

from temporal_workflows.graph.model import SEMAPHORE_FIELDS, Node
from temporal_workflows.marks import schema_of
from temporal_workflows.nodes.contract import Failed, NodeType
from temporal_workflows.wire import explain


def fields_on_node(node_type: type[NodeType]) -> frozenset[str]:
    properties = schema_of(node_type.Config).get("properties", {})
    return frozenset(name for name in SEMAPHORE_FIELDS if properties.get(name, {}).get("x-on-node"))


def written_config(node: Node, node_type: type[NodeType]) -> dict[str, Any]:
    claimed = fields_on_node(node_type)
    fields = node.semaphore_fields() if claimed else {}
    return {**node.config, **{name: value for name, value in fields.items() if name in claimed}}


def parsed_config(node_type: type[NodeType], rendered: Any) -> Any:
    try:
        return node_type.Config.model_validate(rendered)
    except ValidationError as invalid:
        raise Failed(" ".join(map(explain, invalid.errors())), reason="error") from None
