"""What only a real run could know. It is a text, so that it passes through results and locals like any value."""

from collections.abc import Mapping, Sequence
from typing import Any

from temporal_workflows.values.json_values import compact
from temporal_workflows.values.placeholders import PLACEHOLDER, Templated, rooted_steps

UNKNOWN = "⟨unknown⟩"


def holds_unknown(value: Any) -> bool:
    return UNKNOWN in compact(value)


def is_unknown(value: Any, path: Sequence[str], *, or_holds_one: bool = False) -> bool:
    """Whether the path leads to such a value, or through one. A path that is missing is known to be."""
    if isinstance(value, str):
        return UNKNOWN in value
    if not path:
        return or_holds_one and holds_unknown(value)
    if isinstance(value, list):
        items, rest = (value[int(path[0]) :][:1], path[1:]) if path[0].isdecimal() else (value, path)
        return any(is_unknown(item, rest, or_holds_one=or_holds_one) for item in items)
    inner = value.get(path[0]) if isinstance(value, dict) else None
    return is_unknown(inner, path[1:], or_holds_one=or_holds_one)


def paths_of(text: Templated) -> dict[str, list[str]]:
    return {path: rooted_steps(path) for path in text.paths}


def with_unknowns_filled(text: Templated, variables: Mapping[str, Any]) -> Templated:
    """The other placeholders stay, and can still fail the node."""
    unknown = {written for written, path in paths_of(text).items() if is_unknown(variables, path)}
    return text._replace(text=PLACEHOLDER.sub(lambda found: UNKNOWN if found[1] in unknown else found[0], text.text))
