"""Keys: SSH keys, passwords and plain secret strings."""

import re
from typing import Any, Literal

from pydantic import Field

from store import secrets
from store.resources.base import Resource
from store.resources.channels import Channel, listening_with
from store.secrets import Owner
from store.transaction import Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import compact, parse_json
from temporal_workflows.wire import Line, Name, Text, Wire

_PUBLIC_KEY = re.compile(r"(?<!\S)(ssh|ecdsa|sk)-[\w.@-]{1,60}\s+AAAA|BEGIN [A-Z0-9 ]{0,20}(PUBLIC KEY|CERTIFICATE)")


class SshKey(Wire):
    login: Line = ""
    passphrase: Line = ""
    private_key: Text = ""


class LoginPassword(Wire):
    login: Line = ""
    password: Text = ""


class Key(Resource):
    kind = "key"

    name: Name
    type: Literal["none", "ssh", "login_password", "string"]
    ssh: SshKey = Field(default=SshKey(), exclude=True, repr=False)
    login_password: LoginPassword = Field(default=LoginPassword(), exclude=True, repr=False)
    string: Text = Field(default="", exclude=True, repr=False)
    override_secret: bool = Field(default=False, exclude=True, description="An update replaces the secret.")

    def save_secrets(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        if previous and not self.override_secret:
            if previous.type != self.type:
                raise Invalid('To change the type of a key, send its new secret and "override_secret": true.')
            return
        secrets.forget(tx, owner)
        if self.type != "none":
            secrets.add(tx, owner, "key", "", compact(self._secret()))

    def _secret(self) -> dict[str, str]:
        field, parts = {
            "ssh": ("private_key", self.ssh.model_dump()),
            "login_password": ("password", self.login_password.model_dump()),
            "string": ("password", {"password": self.string}),
        }[self.type]
        if not parts[field]:
            needed = "string" if self.type == "string" else f"{self.type}.{field}"
            raise Invalid(f'A key of type "{self.type}" needs "{needed}".')
        if self.type == "ssh" and "PRIVATE KEY" not in parts[field] and _PUBLIC_KEY.search(parts[field]):
            raise Invalid('"ssh.private_key" holds a public key. Give the private one: the file without ".pub".')
        return parts


def reveal_key(tx: Tx, project_id: int, key_id: int, key: Key | None) -> dict[str, str]:
    """For a task, a node or anything else that a manager can set up, and so make show the secret."""
    for channel in listening_with(tx, project_id, key_id):
        raise Invalid(reserved_for(channel, key_id))
    return parts_of_key(tx, project_id, key_id, key)


def reserved_for(channel: Channel, key_id: int) -> str:
    why = "whoever reads it could approve in other people's names"
    return f'The key with the id {key_id} is only for the channel "{channel.name}", since {why}.'


def parts_of_key(tx: Tx, project_id: int, key_id: int, key: Key | None) -> dict[str, str]:
    """Those of `login`, `password`, `passphrase` and `private_key` that the key has."""
    if key is None:
        raise Invalid(f"The key with the id {key_id} no longer exists.")
    if key.type == "none":
        return {}
    for secret in secrets.reveal(tx, Owner(project_id, Key.kind, key_id)):
        parts: dict[str, str] = parse_json(secret.value)
        return parts
    raise Invalid(f'The key "{key.name}" has no secret yet. Edit the key and set one.')
