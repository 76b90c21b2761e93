"""A task's outputs: the named values that it hands to later nodes."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import kilobytes, size, type_name

OUTPUT_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")

SkipReason = Literal["sensitive", "too_large", "invalid_name", "limit"]


class Outputs(BaseModel):
    values: dict[str, Any] = {}
    skipped: dict[str, SkipReason] = {}

    def capture(self, name: str, value: Any) -> None:
        """Add a value that the task did not ask to publish: one that does not fit is listed, not fatal."""
        if not OUTPUT_NAME.fullmatch(name):
            self.skipped[name] = "invalid_name"
        elif size(value) > _most_bytes(name):
            self.skipped[name] = "too_large"
        elif len(self.values) >= limits.OUTPUTS or size({**self.values, name: value}) > limits.OUTPUTS_BYTES:
            self.skipped[name] = "limit"
        else:
            self.values[name] = value


def checked_outputs(written: Any) -> Outputs:
    """What a task wrote to its outputs file. A broken rule fails the task."""
    if not isinstance(written, Mapping):
        raise Invalid(f"it must hold a JSON object, and holds {type_name(written)}")
    if len(written) > limits.OUTPUTS:
        raise Invalid(f"it holds {len(written)} values, and the limit is {limits.OUTPUTS}")
    for name, value in written.items():
        if not OUTPUT_NAME.fullmatch(name):
            raise Invalid(f'the name "{name[:100]}" does not match ^{OUTPUT_NAME.pattern}$')
        if size(value) > _most_bytes(name):
            raise Invalid(f'"{name}" is larger than the limit of {kilobytes(_most_bytes(name))}')
    return Outputs(values=dict(written))


def _most_bytes(name: str) -> int:
    return limits.PLAN_TEXT_BYTES if name == "plan" else limits.OUTPUT_BYTES
