"""Loaded by Ansible, whose Python may not be ours: it imports nothing of Signalbox."""

from __future__ import annotations

import datetime
import json
import os
from collections.abc import Mapping, Sequence, Set
from typing import Any

from ansible.plugins.callback import CallbackBase  # type: ignore[import-untyped]

DOCUMENTATION = """
name: semaphore_outputs
type: aggregate
short_description: Turns run-wide set_stats data into the outputs of a Signalbox task
description:
  - Writes the data, and whether any play had a host, to the file that SIGNALBOX_ANSIBLE_REPORT names.
"""

_RUN_WIDE = "_run"


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "semaphore_outputs"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        # Taken away, so that an `ansible-playbook` which the play itself starts does not report in our place.
        self._file = os.environ.pop("SIGNALBOX_ANSIBLE_REPORT", None)
        self._plays_with_hosts = 0

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._plays_with_hosts += 1

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._plays_with_hosts -= 1

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if not self._file:
            return
        if os.environ.get("SEMAPHORE_WORKFLOW_RUN_ID") and set(stats.custom) - {_RUN_WIDE}:
            self._display.warning("Data of set_stats with per_host: true does not become outputs.")
        report: dict[str, Any] = {"matched_no_host": self._plays_with_hosts <= 0}
        try:
            report["stats"] = json.dumps(stats.custom.get(_RUN_WIDE, {}), default=_plain, allow_nan=False)
        except (TypeError, ValueError) as error:
            # Ansible only warns of what a callback raises.
            report["error"] = f"it is not JSON ({error})"
        with open(self._file, "w", encoding="utf-8") as file:
            json.dump(report, file)


def _plain(value: object) -> object:
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Mapping):
        return dict(value)
    # A vaulted string is a sequence too, in some versions.
    if isinstance(value, (Set, Sequence)) and not hasattr(value, "encode"):
        return list(value)
    raise TypeError(f"a value has the type {type(value).__name__}")
