"""Finds the placeholders and expressions that are sure to fail, because what they read cannot be there."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from temporal_workflows.errors import Invalid
from temporal_workflows.graph.stored import Graph
from temporal_workflows.graph.variable_tree import result_model, result_schema
from temporal_workflows.marks import Schema, variants
from temporal_workflows.values import expressions
from temporal_workflows.values.paths import dotted
from temporal_workflows.values.placeholders import (
    CALLBACK_URL,
    PLACEHOLDER,
    ROOTS,
    RUN_FIELDS,
    Templated,
    Use,
    rooted_steps,
)

_ANYTHING: Schema = {}
_TEXT: Schema = {"type": "string"}
_OF_INPUT: dict[str, Schema] = {
    "int": {"type": "integer"},
    "select": {"type": "array", "items": _TEXT},
    "json": _ANYTHING,
}


def uses_of(graph: Graph, node: int) -> Iterator[Use]:
    """What the node's placeholders and expressions read."""
    for text in graph.templated.get(node, []):
        yield from text.uses
    for _, value, marks in graph.leaves.get(node, []):
        if "x-expression" in marks and isinstance(value, str):
            yield from expressions.uses(value)


def read_faults(graph: Graph, node: int) -> Iterator[str]:
    for text in graph.templated[node]:
        faults = list(_path_faults(graph, node, text.location, map(rooted_steps, text.paths), None))
        yield from faults or _text_faults(graph, node, text)
    for location, value, marks in graph.leaves[node]:
        if "x-expression" in marks and isinstance(value, str):
            try:
                expressions.check_expression(value)
            except Invalid as error:
                yield f'"{dotted(location)}" is invalid: {error}.'
            else:
                bound = set(expressions.macro_variables(value))
                paths = (path for path in expressions.paths(value) if path[0] not in bound)
                yield from _path_faults(graph, node, location, paths, marks.get("x-within"))


def _path_faults(
    graph: Graph, node: int, location: Sequence[str | int], paths: Iterable[list[str]], within: str | None
) -> Iterator[str]:
    for path in dict.fromkeys(map(tuple, paths)):
        try:
            _shape_at(graph, node, path, within)
        except Invalid as fault:
            yield f'"{dotted(location)}" reads {".".join(path)}, but {fault}.'


def _text_faults(graph: Graph, node: int, text: Templated) -> Iterator[str]:
    """For a field that text can never fit, such as a loop's items."""
    if "x-never-text" not in text.marks or len(text.location) > 1 or not text.paths:
        return
    field = dotted(text.location)
    if not PLACEHOLDER.fullmatch(text.text):
        yield f'"{field}" cannot be text, and a placeholder with anything around it is. Write one placeholder alone.'
    elif _shape_at(graph, node, rooted_steps(text.paths[0]), None).get("type") == "string":
        yield (
            f'"{field}" cannot be text, and {text.paths[0]} is. '
            "Use an input of the type json, select or int, or split the text in a calculation."
        )


def _shape_at(graph: Graph, node: int, path: Sequence[str], within: str | None) -> Schema:
    """What is known of the value, as a JSON Schema. Raises `Invalid` if there can be none."""
    root, *steps = path
    if root == CALLBACK_URL:
        if not graph.types[graph.nodes[node].kind].takes_callbacks:
            raise Invalid("this node takes no callback")
        return _TEXT
    if root not in ROOTS:
        raise Invalid(f"a path begins with one of {', '.join(ROOTS)}")
    if not steps:
        return _ANYTHING
    shape = _shape_under(graph, node, root, steps[0], within)
    definitions = shape.get("$defs", {})
    for depth, step in enumerate(steps[1:], 2):
        shape = _step_into(shape, step, definitions, ".".join(path[:depth]))
    return shape


def _shape_under(graph: Graph, node: int, root: str, key: str, within: str | None) -> Schema:
    if root == "run":
        if key not in RUN_FIELDS:
            raise Invalid(f"a run has only {', '.join(RUN_FIELDS)}")
        return {"type": "integer"} if key == "id" else _TEXT
    if root == "inputs":
        if key not in graph.input_types:
            raise Invalid(f'the workflow has no input "{key}". Add it to its survey_vars')
        return _OF_INPUT.get(graph.input_types[key], _TEXT)
    if root == "scopes" and key in graph.ids:
        return _locals(graph, node, key, within)
    if fault := upstream_fault(graph, node, key, within):
        raise Invalid(fault)
    if root == "errors":
        return _object({"reason": _TEXT, "message": _TEXT, "result": _ANYTHING})
    return _if_closed(result_model(graph, graph.ids[key]))


def upstream_fault(graph: Graph, node: int, key: str, within: str | None = None) -> str | None:
    if key not in graph.ids:
        return f'no node has the key "{key}"'
    if graph.visibility.sees(node, graph.ids[key], within):
        return None
    return f'"{key}" is not upstream of this node, or is inside a loop, whose results leave through "collect"'


def _locals(graph: Graph, node: int, key: str, within: str | None) -> Schema:
    opener = graph.ids[key]
    if (label := dict(graph.visibility.scopes(node, within)).get(opener)) is None:
        raise Invalid(f'this node is not inside a branch of "{key}"')
    declared = control.branch_locals if (control := graph.control(opener)) else {}
    if label in declared:
        return _if_closed(declared[label])
    return _object({}) if any(map(_if_closed, declared.values())) else _ANYTHING


def _if_closed(model: Any) -> Schema:
    """A type may give more than its model shows, unless that forbids extra fields."""
    is_closed = getattr(model, "model_config", {}).get("extra") == "forbid"
    return result_schema(model) if is_closed else _ANYTHING


def _object(fields: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": fields}


def _step_into(shape: Schema, step: str, definitions: Schema, where: str) -> Schema:
    typed = [variant for variant in variants(shape, definitions) if "type" in variant]
    if len(typed) != 1 or "anyOf" in shape:
        return _ANYTHING
    known = typed[0]
    if known["type"] == "array":
        item: Schema = known.get("items", _ANYTHING)
        if step.isdecimal():
            return item
        _step_into(item, step, definitions, f"an item of {where}")
        return _ANYTHING
    if known["type"] != "object":
        raise Invalid(f"{where} is {'text' if known['type'] == 'string' else 'a single value'}, which has no fields")
    fields: Mapping[str, Schema] | None = known.get("properties")
    if fields is None or (step not in fields and known.get("additionalProperties")):
        return _ANYTHING
    if step not in fields:
        raise Invalid(f"{where} has only {', '.join(fields)}" if fields else f"{where} is empty in this branch")
    return fields[step]
