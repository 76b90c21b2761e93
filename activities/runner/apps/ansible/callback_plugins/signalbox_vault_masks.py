"""Loaded by Ansible, whose Python may not be ours: it imports nothing of Signalbox.

Each value that a vault gives up is written to a file before Ansible can print it. The task's supervisor masks those.
"""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from ansible import context  # type: ignore[import-untyped]
from ansible.errors import AnsibleError  # type: ignore[import-untyped]
from ansible.module_utils.common.yaml import SafeLoader  # type: ignore[import-untyped]
from ansible.parsing.vault import VaultLib, is_encrypted_file  # type: ignore[import-untyped]
from ansible.plugins.callback import CallbackBase  # type: ignore[import-untyped]

DOCUMENTATION = """
name: signalbox_vault_masks
type: aggregate
short_description: Tells Signalbox what Ansible Vault decrypts, so that it is masked in the log
description:
  - Appends what it decrypts, as lines of JSON, to the file that SIGNALBOX_FOUND_SECRETS names.
"""

# The supervisor keeps several forms of every value in memory.
_MOST_MEGABYTES = 8
_TOO_LARGE = (
    f"A vault holds more than {_MOST_MEGABYTES} MB of text, which is too much to mask. "
    "To run without masking vaults, set SIGNALBOX_MASK_VAULT to false."
)

_told: set[bytes] = set()
_decrypt = VaultLib.decrypt_and_get_vault_id


def _decrypt_and_tell(*args: Any, **kwargs: Any) -> Any:
    decrypted = _decrypt(*args, **kwargs)
    _tell(decrypted[0])
    return decrypted


def _tell(plain: bytes) -> None:
    if plain in _told:
        return
    is_too_large = len(plain) > _MOST_MEGABYTES * 1024 * 1024
    try:
        text = plain.decode()
    except UnicodeDecodeError:
        # Ansible prints a binary file only as base64.
        found: list[Any] = [] if is_too_large else [base64.b64encode(plain).decode()]
    else:
        if is_too_large:
            raise AnsibleError(_TOO_LARGE)
        found = _secrets_in(text)
    with open(os.environ["SIGNALBOX_FOUND_SECRETS"], "ab", buffering=0) as file:
        # In one write, since Ansible's workers share the file.
        file.write("".join(f"{json.dumps(each)}\n" for each in found).encode())
    _told.add(plain)


def _secrets_in(text: str) -> list[Any]:
    """Of a file of variables, the list of its values. Any other text is a secret as a whole."""
    documents = []
    with suppress(yaml.YAMLError):
        documents = [root for root in yaml.compose_all(text, SafeLoader) if isinstance(root, yaml.CollectionNode)]
    values = [value for root in documents for value in _scalars(root, set())]
    is_a_file_of_variables = documents and "\n" in text.strip()
    return [values] if is_a_file_of_variables else [values, text]


def _scalars(node: Any, seen: set[Any]) -> Iterator[str]:
    if isinstance(node, yaml.ScalarNode):
        yield node.value
    elif node not in seen:
        seen.add(node)
        for item in node.value:
            yield from _scalars(item[1] if isinstance(node, yaml.MappingNode) else item, seen)


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "signalbox_vault_masks"
    CALLBACK_NEEDS_ENABLED = False

    def v2_playbook_on_start(self, playbook: Any) -> None:
        loader = playbook.get_loader()
        if not (loader._vault.secrets and os.environ.get("SIGNALBOX_FOUND_SECRETS")):
            return
        VaultLib.decrypt_and_get_vault_id = _decrypt_and_tell
        for _, password in loader._vault.secrets:
            _tell(password.bytes)
        # Inventories and extra variables are read before any callback is loaded.
        inventories = [Path(source) for source in context.CLIARGS["inventory"]]
        inside = (path for source in inventories if os.path.isdir(source) for path in source.iterdir())
        for path in filter(os.path.isfile, {*map(Path, loader._FILE_CACHE), *inventories, *inside}):
            # A file in an inventory's folder may be one that Ansible passes over, and that no password opens.
            with suppress(OSError), open(path, "rb") as file:
                if is_encrypted_file(file):
                    try:
                        loader._vault.decrypt(file.read())
                    except AnsibleError as error:
                        if _TOO_LARGE in str(error):
                            # Ansible only warns of any other exception from a callback.
                            raise SystemExit(_TOO_LARGE) from None
