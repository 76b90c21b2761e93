"""Variable groups, which Semaphore's API calls environments."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from store import secrets
from store.resources.base import Resource
from store.secrets import Owner
from store.transaction import Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import as_text
from temporal_workflows.wire import (
    JsonObjectText,
    Name,
    OptionalId,
    Text,
    Wire,
    empty_means,
    json_object,
    readable_by,
)

VARIABLE_NAME = re.compile(r"[^=\s]+")
# JSON itself never puts either of these after a brace, so they are found only in its strings.
_JINJA = re.compile(r"\{[{%]")
# `Wire` drops nulls by a field's name, and this field is sent under another.
_NULL_IS_EMPTY = BeforeValidator(lambda text: "{}" if text is None else text)


def environment_variables(text: str | None) -> dict[str, Any]:
    variables = json_object(text)
    for name, value in variables.items():
        if not VARIABLE_NAME.fullmatch(name):
            raise Invalid(f'"{name}" cannot be the name of an environment variable')
        if value is None or isinstance(value, list | dict):
            raise Invalid(f'the value of "{name}" must be text')
    return variables


class SecretChange(Wire):
    id: OptionalId = None
    name: Annotated[str, Field(max_length=255)] = ""
    secret: Text = Field(default="", repr=False)
    type: Annotated[Literal["var", "env"] | None, empty_means(None)] = None
    operation: Annotated[Literal["create", "update", "delete"] | None, empty_means(None)] = None


class Environment(Resource):
    model_config = ConfigDict(serialize_by_alias=True)
    kind = "environment"

    name: Name
    variables: Annotated[JsonObjectText, _NULL_IS_EMPTY] = Field(
        default="{}", alias="json", description="Extra variables."
    )
    env: Annotated[JsonObjectText, readable_by(environment_variables)] = "{}"
    jinja: bool | None = Field(
        default=None, description="Whether Ansible evaluates Jinja in `json`. Required once that holds any."
    )
    secrets: list[SecretChange] = Field(default=[], exclude=True, max_length=1000)

    def needs_edit(self) -> str | None:
        """`ansible-playbook -e` evaluates Jinja and Semaphore does not, so either default would be wrong for some."""
        for name, value in json_object(self.variables).items() if self.jinja is None else ():
            if _JINJA.search(as_text(value)):
                return (
                    f'The variable "{name[:60]}" looks like Jinja. '
                    'Set "jinja" to true for Ansible to evaluate it, or to false to keep it as text.'
                )
        return None

    def save_secrets(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        # Deletions go first, so that one request can replace a secret with another of its name.
        for change in sorted(self.secrets, key=lambda change: change.operation != "delete"):
            # An entry with neither an operation nor a value is a client's echo of what it read.
            if operation := change.operation or (change.secret and ("update" if change.id else "create")):
                _apply(tx, owner, operation, change)


def _apply(tx: Tx, owner: Owner, operation: str, change: SecretChange) -> None:
    stored = {row.id: row for row in secrets.named(tx, owner)}
    old = None if operation == "create" else stored.pop(change.id, None)
    if operation != "create" and old is None:
        raise Invalid(f"This variable group has no secret with the id {change.id}.")
    if old and operation == "delete":
        return secrets.forget(tx, owner, old.id)
    name = change.name or (old.name if old else "")
    secret_type = change.type or (old.type if old else "var")
    if not VARIABLE_NAME.fullmatch(name):
        raise Invalid(f'"{name}" cannot be the name of a secret: it must not be empty, or hold "=" or spaces.')
    if any((row.name, row.type) == (name, secret_type) for row in stored.values()):
        raise Invalid(f'This variable group already has a secret named "{name}".')
    if old:
        return secrets.change(tx, owner, old.id, secret_type, name, change.secret or None)
    return secrets.add(tx, owner, secret_type, name, change.secret)
