"""Turns what Terraform says of its outputs, or of a plan, into a task's outputs."""

import json
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from activities.runner.process.masking import masked
from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import check_json, size
from temporal_workflows.values.outputs import Outputs

_CUT = "\n[The plan is cut here. The task's log has all of it.]"
# Python reads no longer integer.
_MOST_DIGITS = 4300


def capture_state_outputs(outputs: Outputs, printed: bytes) -> None:
    """`printed` is from `output -json`."""
    found = json.loads(printed, parse_int=lambda digits: int(digits) if len(digits) < _MOST_DIGITS else math.inf)
    for name in sorted(found.keys() - outputs.values.keys()):
        if found[name].get("sensitive"):
            outputs.skipped[name] = "sensitive"
        elif _can_be_stored(value := found[name].get("value")):
            outputs.capture(name, value)
        else:
            outputs.skipped[name] = "limit"


def _can_be_stored(value: Any) -> bool:
    try:
        check_json(value, depth=1)
    except Invalid:
        return False
    return True


def capture_plan(outputs: Outputs, *, changed: bool, as_json: bytes, text: str, secrets: Sequence[str]) -> None:
    """A replacement counts as one to add and one to destroy, as in Terraform's own summary."""
    resources = json.loads(as_json, parse_int=str).get("resource_changes") or []
    actions = [action for resource in resources for action in resource["change"]["actions"]]
    summary = {
        "changed": changed,
        "add": actions.count("create"),
        "change": actions.count("update"),
        "destroy": actions.count("delete"),
        "plan": _cut_to_fit(masked(text.replace("\0", "").strip(), secrets)),
    }
    for name, value in summary.items():
        if name not in outputs.values:
            outputs.capture(name, value)


def _cut_to_fit(text: str) -> str:
    if size(text) <= limits.OUTPUT_BYTES:
        return text
    too_long = bisect_right(range(limits.OUTPUT_BYTES), limits.OUTPUT_BYTES, key=lambda end: size(text[:end] + _CUT))
    return text[: too_long - 1] + _CUT
