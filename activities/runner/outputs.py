"""Reads the outputs file that a task wrote."""

import json
import os
import stat
from collections.abc import Sequence
from pathlib import Path

from activities.runner.job import JobFailed
from activities.runner.process.masking import masked_value
from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import kilobytes, parse_json
from temporal_workflows.values.outputs import Outputs, checked_outputs


def read_outputs(path: Path) -> Outputs:
    try:
        data = _read_regular_file(path)
        text = data.decode(json.detect_encoding(data))
        return checked_outputs(parse_json(text)) if text.strip() else Outputs()
    except FileNotFoundError:
        return Outputs()
    except (Invalid, OSError, UnicodeError) as error:
        raise JobFailed(f"The outputs file is invalid: {error}.", "error", 0) from error


def _read_regular_file(path: Path) -> bytes:
    found = path.lstat()
    if not stat.S_ISREG(found.st_mode):
        raise Invalid("it must be a regular file, and not a symlink, a pipe or a folder")
    if not found.st_size:
        return b""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        data = file.read(limits.OUTPUTS_BYTES + 1)
    if len(data) > limits.OUTPUTS_BYTES:
        raise Invalid(f"it is larger than the limit of {kilobytes(limits.OUTPUTS_BYTES)}")
    return data


def withhold_secrets(outputs: Outputs, secrets: Sequence[str]) -> None:
    """Outputs are stored and shown in the clear. Masking one would hand a wrong value to the next task."""
    shown = masked_value([[name, value] for name, value in outputs.values.items()], secrets)
    for (name, value), (shown_name, shown_value) in zip(list(outputs.values.items()), shown, strict=True):
        if (shown_name, shown_value) != (name, value):
            del outputs.values[name]
            outputs.skipped[name] = "sensitive"
    outputs.skipped = dict(zip(masked_value([*outputs.skipped], secrets), outputs.skipped.values(), strict=True))
