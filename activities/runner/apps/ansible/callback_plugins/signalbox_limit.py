"""Loaded by Ansible, whose Python may not be ours: it imports nothing of Signalbox.

Ansible only warns of a name in `--limit` that it does not know. Its `host_pattern_mismatch` is no cure, as that also
holds for each play's `hosts`, where a group that one inventory lacks is usual.
"""

from __future__ import annotations

import os
from typing import Any

from ansible import constants, context  # type: ignore[import-untyped]
from ansible.errors import AnsibleError  # type: ignore[import-untyped]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-untyped]

DOCUMENTATION = """
name: signalbox_limit
type: aggregate
short_description: Ends a Signalbox task before its first play if its limit names what the inventory lacks
description:
  - SIGNALBOX_CHECK_LIMIT=false turns it off.
"""

_SWITCH = "SIGNALBOX_CHECK_LIMIT"


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "signalbox_limit"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook: Any) -> None:
        plays = playbook.get_plays()
        if context.CLIARGS["subset"] is None or not plays or os.environ.get(_SWITCH, "").lower() == "false":
            return
        # An `ansible-playbook` that the play itself starts is not the task's.
        os.environ[_SWITCH] = "false"
        inventory = plays[0].get_variable_manager()._inventory
        # Ansible only warns of any other exception from a callback.
        if not (patterns := [pattern for pattern in inventory._subset if pattern]):
            raise SystemExit("The limit names no host. Ansible would take that to mean all of them.")
        if unknown := _unknown(inventory, patterns):
            raise SystemExit(f"The limit names what is no host or group of the inventory: {', '.join(unknown)}.")


def _unknown(inventory: Any, patterns: list[str]) -> list[str]:
    """A group with no hosts is known."""
    unknown = []
    usual, constants.HOST_PATTERN_MISMATCH = constants.HOST_PATTERN_MISMATCH, "error"
    inventory.clear_caches()
    for pattern in patterns:
        try:
            if pattern not in inventory.hosts:
                inventory._match_one_pattern(pattern)
        except AnsibleError:
            unknown.append(pattern)
    constants.HOST_PATTERN_MISMATCH = usual
    return unknown
