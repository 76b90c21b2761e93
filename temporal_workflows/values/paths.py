"""Paths into JSON, such as `alerts.0.labels["host.name"]`. Placeholders and webhooks write them alike."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import type_name

_IN_DOUBLE_QUOTES = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4})*+"'
_QUOTED_KEY = rf"\[\s*+(?:{_IN_DOUBLE_QUOTES}|'[^']*+')\s*+\]"
STEP = rf"\.?(?:{_QUOTED_KEY}|\[[0-9]++\])|\.[^\s.{{}}\[\]]++"
"""A pattern for each step after the first. Semaphore writes an index as `.[0]`."""
_PART = re.compile(rf"(?P<quoted>{_QUOTED_KEY})|[^.\[\]]++")


def steps_of(path: str) -> list[str]:
    return [_unquoted(part[0][1:-1].strip()) if part["quoted"] else part[0] for part in _PART.finditer(path)]


def _unquoted(key: str) -> str:
    return key[1:-1] if key.startswith("'") else str(json.loads(key))


def check_path(path: str) -> None:
    """Refuses other ways to quote a key, which would find nothing."""
    for part in _PART.finditer(path):
        if not part["quoted"] and (part[0].lstrip().startswith(("'", '"')) or part[0].endswith("\\")):
            raise Invalid(f'The path {path} cannot be read. Write a key with a dot in it as labels["host.name"].')


def follow(value: Any, steps: Iterable[str]) -> Any:
    """Raises `Invalid` where the path is missing."""
    for step in steps:
        value = _step_into(value, step)
    return value


def _step_into(value: Any, step: str) -> Any:
    """A number indexes a list. A name maps over it, and flattens one level."""
    if isinstance(value, list):
        if not re.fullmatch(r"[0-9]{1,9}", step):
            found = [_step_into(item, step) for item in value]
            return [inner for item in found for inner in (item if isinstance(item, list) else [item])]
        if int(step) >= len(value):
            raise Invalid(f"the list has {len(value)} items, so none at {step}")
        return value[int(step)]
    if not isinstance(value, Mapping):
        raise Invalid(f'"{step}" is asked of {type_name(value)}')
    if step not in value:
        raise Invalid(f'there is no "{step}"')
    return value[step]


def dotted(location: Iterable[str | int]) -> str:
    """A place in a model's data, as errors name it."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in location).lstrip(".")
