"""JSON as Signalbox stores it: what both databases, a process's arguments and a browser can all hold."""

import json
import math
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from temporal_workflows import limits
from temporal_workflows.errors import Invalid


def parse_json(text: str | bytes) -> Any:
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"it is not valid JSON ({error})") from error
    check_json(value)
    return value


def check_json(value: Any, depth: int = 0) -> None:
    if isinstance(value, str):
        if "\0" in value:
            raise Invalid("it holds a NUL character")
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise Invalid("it holds a number that is not finite")
    elif isinstance(value, dict | list):
        if depth >= limits.JSON_DEPTH:
            raise Invalid(f"it is nested more than {limits.JSON_DEPTH} levels deep")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_json(item, depth + 1)


def texts_in(value: Any) -> Iterator[str]:
    """At any depth, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from texts_in(item)


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def size(value: Any) -> int:
    """Bytes of compact JSON, which is how every limit on values is counted."""
    return len(compact(value).encode())


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def type_name(value: Any) -> str:
    names = {type(None): "null", bool: "a boolean", str: "text", list: "a list", dict: "an object"}
    return names.get(type(value), "a number")


def kilobytes(limit: int) -> str:
    return f"{limit // limits.KB} KB"
