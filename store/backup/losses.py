"""Says what a restore did not carry over."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from store.backup.format import BareEnvironment, BareKey, Entry, Named
from store.resources.base import Resource
from store.resources.sources import Inventory
from store.resources.templates import Template

_WHAT_IT_WAS = {"roles": "role grants (roles)"}


def of_sections(sections: Mapping[str, Any]) -> Iterator[str]:
    """`sections` are those that Signalbox does not know."""
    for section, content in sections.items():
        if content:
            listed = ", ".join(map(_label, content)) if isinstance(content, list) else ""
            what = section.replace("_", " ")
            yield f"Signalbox has no {what}, so these were left out: {listed or f'all of {section!r}'}."


def _label(item: Any) -> str:
    name = item.get("name") if isinstance(item, dict) else None
    return f'"{name}"' if name else "one without a name"


def of_entry(named: Named, entry: Entry, restored: BaseModel) -> Iterator[str]:
    if fields := list(_unknown_fields(entry, restored)):
        yield f"The {named} was restored without its {', '.join(fields)}."
    if isinstance(restored, Resource) and (edit := restored.needs_edit()):
        yield f"The {named} needs an edit. {edit}"
    elif isinstance(restored, Inventory) and restored.is_on_runner:
        yield f'The {named} is read from "{restored.inventory}" where its tasks run. Put the file there.'
    if isinstance(restored, BareKey) and restored.type != "none":
        yield f"The {named} has no secret. Set it again."
    if isinstance(restored, BareEnvironment):
        if "secret_names" not in entry:
            yield f"If the {named} had secrets, add them again: Semaphore's backups leave them out."
        elif restored.secret_names:
            names = ", ".join(secret.name for secret in restored.secret_names)
            yield f"The secrets of the {named} have no values. Set them again: {names}."
    if isinstance(restored, Template) and restored.runner_tag:
        yield f'The {named} runs only once an admin gives this project a runner with the tag "{restored.runner_tag}".'


def _unknown_fields(entry: Entry, restored: BaseModel) -> Iterator[str]:
    # An unknown field of a node or an edge has been refused.
    kept: Entry = restored.model_dump(exclude={"nodes", "edges"}) | dict.fromkeys(("secret_names", "aliases"))
    kept |= dict.fromkeys(vars(restored).keys() & {"nodes", "edges"})
    for name, value in entry.items():
        if name not in kept and _is_set(value):
            yield _WHAT_IT_WAS.get(name, f'"{name}"')
        elif isinstance(value, dict) and isinstance(kept.get(name), dict):
            yield from (f'"{name}.{part}"' for part in value if part not in kept[name] and _is_set(value[part]))


def _is_set(value: Any) -> bool:
    return any(map(_is_set, value.values())) if isinstance(value, dict) else bool(value)
