"""Finds placeholders where nothing fills them in, so that their braces would be used as they are."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from temporal_workflows.marks import Leaf
from temporal_workflows.values.json_values import texts_in
from temporal_workflows.values.paths import dotted
from temporal_workflows.values.placeholders import CALLBACK_URL, PLACEHOLDER, ROOTS, RUN_FIELDS, rooted_steps

# Prose may speak of a placeholder, and code has braces of its own.
_FREE_TEXT = ("description", "note", "script", "inventory")
# An expression may make such a text on purpose, and a username is looked up.
_CHECKED_APART = {"x-expression", "x-usernames"}
_FIXED_AT_START = "A run fixes it at its start. Let a switch choose between task nodes."
_THROUGH_A_VARIABLE = 'Give the template a survey variable, and fill that from the task node\'s "inputs".'
_INSTEAD = {
    "git_branch": _FIXED_AT_START,
    "inventory_id": _FIXED_AT_START,
    "limit": 'Use the "limit" that stands beside a task node\'s "inputs".',
    **dict.fromkeys(("arguments", "environment", "env", "json", "default_value"), _THROUGH_A_VARIABLE),
}


def literal_faults(found: Iterable[Leaf]) -> Iterator[str]:
    """For values that are used as they are written."""
    for location, value, marks in found:
        if not isinstance(value, str) or marks.keys() & _CHECKED_APART or location[-1] in _FREE_TEXT:
            continue
        if "x-json" in marks:
            with suppress(ValueError):
                value = json.loads(value)
        if fault := literal_fault(location, value):
            yield fault


def literal_fault(location: Sequence[str | int], value: Any) -> str | None:
    if (written := own_placeholder(value)) is None:
        return None
    field = next((step for step in reversed(location) if isinstance(step, str)), "")
    instead = _INSTEAD.get(field, "Write the value itself.")
    return f'"{dotted(location)}" is invalid: it takes no placeholder, so {written} would not be filled in. {instead}'


def own_placeholder(value: Any) -> str | None:
    """The first that reads Signalbox's variables. Jinja's `{{ item }}` is not one."""
    for path in (path for text in texts_in(value) for path in PLACEHOLDER.findall(text)):
        match rooted_steps(path):
            case ["run", field, *_] if field not in RUN_FIELDS:
                continue
            case [root, *rest] if root in ("inputs", CALLBACK_URL) or (root in ROOTS and rest):
                return f"{{{{{path[:200]}}}}}"
    return None
