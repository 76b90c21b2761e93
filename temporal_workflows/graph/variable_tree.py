"""The variables that a node can read, as a tree for a picker."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from temporal_workflows.graph.stored import Graph
from temporal_workflows.marks import Schema, variants
from temporal_workflows.values.placeholders import CALLBACK_URL, RUN_FIELDS

_DEEPEST = 6
_SURVEY_TYPES = {"int": "integer", "select": "array", "json": None}


class Variable(BaseModel):
    """Joining each `value` from a root down, with dots, gives the path."""

    value: str
    label: str
    type: str | None = None
    children: list["Variable"] | None = None


def variable_tree(graph: Graph, node: int, within: str | None = None) -> list[Variable]:
    upstream = graph.visibility.upstream(node, within)
    inputs = [
        Variable(value=var.name, label=var.title or var.name, type=_SURVEY_TYPES.get(var.type, "string"))
        for var in graph.workflow.survey_vars
    ]
    failure = _named("reason", "message", "result")
    roots = {
        ("nodes", "Node results"): [_of_node(graph, other, result_model(graph, other)) for other in upstream],
        ("errors", "Node errors"): [_of_node(graph, other, None, failure) for other in upstream],
        ("scopes", "Branch locals"): list(_scopes(graph, node, within)),
        ("inputs", "Run inputs"): inputs,
        ("run", "This run"): _named(*RUN_FIELDS),
    }
    tree = [Variable(value=value, label=label, children=found) for (value, label), found in roots.items() if found]
    node_type = graph.types.get(graph.nodes[node].kind)
    if node_type and node_type.takes_callbacks and (node_type.waits or "resume" in vars(node_type)):
        tree.append(Variable(value=CALLBACK_URL, label="This node's callback URL", type="string"))
    return tree


def _named(*names: str) -> list[Variable]:
    return [Variable(value=name, label=name) for name in names]


def result_model(graph: Graph, node: int) -> Any:
    node_type = graph.types.get(graph.nodes[node].kind)
    try:
        return node_type and node_type.result_model(graph.configs[node])
    except Exception:  # A half-written config may be more than a plugin expects. Its result then has no known shape.
        return None


def _scopes(graph: Graph, node: int, within: str | None) -> Iterator[Variable]:
    for opener, label in graph.visibility.scopes(node, within):
        if (control := graph.control(opener)) and label in control.branch_locals:
            yield _of_node(graph, opener, control.branch_locals[label])


def _of_node(graph: Graph, node: int, model: Any, children: list[Variable] | None = None) -> Variable:
    key, title = graph.nodes[node].key, graph.nodes[node].title
    if model is None:
        return Variable(value=key, label=title or key, children=children)
    schema = result_schema(model)
    return _of_schema(key, title or key, schema, schema.get("$defs", {}), _DEEPEST)


@lru_cache(256)
def result_schema(model: Any) -> Schema:
    return TypeAdapter(model).json_schema(mode="serialization")


def _of_schema(name: str, label: str, schema: Schema, definitions: Schema, depth: int) -> Variable:
    """A list of objects shows the fields of its items, because a name maps over a list."""
    own = list(variants(schema, definitions))
    shapes = [*own, *(item for variant in own for item in variants(variant.get("items"), definitions))]
    fields = {field: inner for shape in shapes for field, inner in shape.get("properties", {}).items()}
    children = [
        _of_schema(field, inner.get("title", field), inner, definitions, depth - 1)
        for field, inner in (fields.items() if depth else ())
    ]
    json_type = next((variant["type"] for variant in own if isinstance(variant.get("type"), str)), None)
    return Variable(value=name, label=label, type=json_type, children=children or None)
