"""The sections of a backup, and how its field names differ from those of the REST API."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field

from store import secrets
from store.resources.catalog import MODELS
from store.resources.environments import VARIABLE_NAME, Environment
from store.resources.keys import Key
from store.secrets import Owner
from store.transaction import Tx
from temporal_workflows.graph.model import Workflow
from temporal_workflows.wire import Wire, matching, noun

Entry = dict[str, Any]
Spellings = Mapping[str, "str | Spellings"]

# Semaphore has these sections too. They are written empty, for tools that expect them.
UNSERVED = ("secret_storages", "roles", "runners")
_LONGEST_STEM = 240


class Named(NamedTuple):
    kind: str
    name: str

    def __str__(self) -> str:
        return f'{noun(self.kind)} "{self.name}"'


class BareKey(Key):
    def save_secrets(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        """A backup has none."""


class SecretName(Wire, frozen=True):
    name: Annotated[str, matching(f"^{VARIABLE_NAME.pattern}$", 'a name without spaces or "="'), Field(max_length=255)]
    type: Literal["var", "env"]


class BareEnvironment(Environment):
    secret_names: Annotated[list[SecretName], AfterValidator(lambda names: list(dict.fromkeys(names)))] = Field(
        default=[], exclude=True
    )

    def save_secrets(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        """Kept without values, so that a task refuses to run where it would otherwise miss one."""
        for secret in self.secret_names:
            secrets.add(tx, owner, secret.type, secret.name, None)


KINDS: dict[str, type[BaseModel]] = {**MODELS, "key": BareKey, "environment": BareEnvironment, "workflow": Workflow}

_TRIGGER: Spellings = {
    "template_id": "template",
    "workflow_id": "workflow",
    "task_params": {"inventory_id": "inventory_name"},
}
# A reference that is not listed, such as one in a node's `config`, keeps its field's name.
_SPELLINGS: dict[str, Spellings] = {
    "repository": {"ssh_key_id": "ssh_key"},
    "inventory": {
        "ssh_key_id": "ssh_key",
        "become_key_id": "become_key",
        "repository_id": "repository",
        "template_id": "template",
    },
    "template": {
        "repository_id": "repository",
        "inventory_id": "inventory",
        "environment_ids": "environments",
        "view_id": "view",
        "build_template_id": "build_template",
        "vaults": {"vault_key_id": "vault_key"},
    },
    "schedule": {**_TRIGGER, "repository_id": "checkable_repository"},
    "integration": {**_TRIGGER, "auth_secret_id": "auth_secret"},
    "workflow": {"nodes": {"template_id": "template", "task_params": {"inventory_id": "inventory_name"}}},
}


def section_of(kind: str) -> str:
    return f"{kind[:-1]}ies" if kind.endswith("ory") else f"{kind}s"


def name_field(kind: str) -> str:
    return "title" if kind == "view" else "name"


def unique_names(given: Mapping[int, str]) -> dict[int, str]:
    """The first keeps its name, and each later namesake gets a number."""
    names, taken, seen = dict(given), set(given.values()), set()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for id_, name in given.items():
        if name in seen:
            numbered = (f"{name[:_LONGEST_STEM]} ({number})" for number in numbers[name])
            names[id_] = next(candidate for candidate in numbered if candidate not in taken)
            taken.add(names[id_])
        seen.add(name)
    return names


def in_backup_spelling(kind: str, entry: Entry) -> Entry:
    return dict(_respelled(entry, _SPELLINGS.get(kind, {}), to_backup=True))


def in_rest_spelling(kind: str, entry: Entry) -> Entry:
    return dict(_respelled(entry, _SPELLINGS.get(kind, {}), to_backup=False))


def _respelled(value: Any, spellings: Spellings, *, to_backup: bool) -> Any:
    if isinstance(value, list):
        return [_respelled(item, spellings, to_backup=to_backup) for item in value]
    if not isinstance(value, dict):
        return value
    result = dict(value)
    for field, spelling in spellings.items():
        if isinstance(spelling, str):
            old, new = (field, spelling) if to_backup else (spelling, field)
            if old in result:
                result[new] = result.pop(old)
        elif field in result:
            result[field] = _respelled(result[field], spelling, to_backup=to_backup)
    return result
