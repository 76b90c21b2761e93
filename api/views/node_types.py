"""Node types, as an editor needs them."""

from inspect import cleandoc
from typing import Any

from pydantic import Field, TypeAdapter

from api.views.base import Shown
from temporal_workflows.graph.stored import Graph
from temporal_workflows.graph.validation import placement_faults
from temporal_workflows.nodes.contract import Control, NodeType


class ShownNodeType(Shown):
    kind: str
    title: str
    group: str
    description: str
    config_schema: dict[str, Any]
    result_schema: dict[str, Any] | None = None
    branches: list[str] | None = Field(default=None, description="Absent if any label is allowed.")
    waits: bool


def node_type(found: type[NodeType]) -> ShownNodeType:
    branches = found.branches if issubclass(found, Control) else ()
    return ShownNodeType(
        kind=found.kind,
        title=found.title or found.kind,
        group=found.group,
        description=cleandoc(found.__doc__ or ""),
        config_schema=found.Config.model_json_schema(),
        result_schema=TypeAdapter(found.Result).json_schema() if found.Result else None,
        branches=None if branches is None else list(branches),
        waits=found.waits,
    )


class Availability(Shown):
    kind: str
    available: bool
    why: str | None = None


def availability(graph: Graph, upstream: int | None, label: str | None) -> list[Availability]:
    enclosing = [] if upstream is None else graph.visibility.scopes(upstream, label)[::-1]
    listed = []
    for kind, found in graph.types.items():
        try:
            why = next(placement_faults(graph, found, upstream, enclosing), None)
        except Exception as error:  # One plugin's fault must not empty the palette.
            why = f"The type could not tell: {type(error).__name__}: {error}"
        listed.append(Availability(kind=kind, available=why is None, why=why))
    return listed
