"""Turns what Terraform says of its outputs, or of a plan, into a task's outputs."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

from activities.runner.process.masking import masked_value
from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.values import plan_text
from temporal_workflows.values.json_values import check_json, size
from temporal_workflows.values.outputs import Outputs

_TOTALS = re.compile(r"\n+Plan: \d+ to .*")
_PARAGRAPH = re.compile(r"(?=\n\n(?:  # |\S))")
_DESTROYS = re.compile(r"^(?:  -|-/\+|\+/-) resource ", re.MULTILINE)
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
    counts = {"add": actions.count("create"), "change": actions.count("update"), "destroy": actions.count("delete")}
    imports = sum("importing" in resource["change"] for resource in resources)
    rare = {name: count for name, count in (("import", imports), ("forget", actions.count("forget"))) if count}
    totals = ", ".join(f"{count} to {name}" for name, count in (counts | rare).items())
    details, *addresses = masked_value([text.replace("\0", "").strip(), *map(_address, resources)], secrets)
    changes = [(resource["change"]["actions"], address) for resource, address in zip(resources, addresses, strict=True)]
    whole = f"{plan_text.summary(f'Plan: {totals}.', changes)}\n\n{_with_destroys_first(details)}"
    plan = plan_text.fitted(whole, limits.OUTPUT_BYTES, size, limits.PLAN_TEXT_BYTES)
    for name, value in {"changed": changed, **counts, "plan": plan}.items():
        if name not in outputs.values and name not in outputs.skipped:
            outputs.capture(name, value)


def _address(resource: dict[str, Any]) -> str:
    return f"{resource['address']} (deposed)" if "deposed" in resource else str(resource["address"])


def _with_destroys_first(text: str) -> str:
    """Also drops Terraform's own totals, which would be taken for those of a second plan."""
    head, heading, rest = _TOTALS.sub("", text).partition(" will perform the following actions:")
    paragraphs = sorted(_PARAGRAPH.split(rest.rstrip()), key=lambda paragraph: not _DESTROYS.search(paragraph))
    return head + heading + "".join(paragraphs)
