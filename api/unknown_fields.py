"""Finds the fields of a request body that would have no effect, at any depth.

The models cannot refuse them, because they also read backups and stored rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from api.spare_fields import SPARE
from temporal_workflows.values.paths import dotted

_NAMED = 5
_LONGEST_NAME = 100

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class _Fields:
    """The names that one model accepts, with the types of its own."""

    own: dict[str, Any]
    shown: frozenset[str]
    ignored: frozenset[str]
    unsupported: frozenset[str]


def unknown_fields(model: type[BaseModel], sent: dict[str, Any]) -> list[str]:
    """A sentence for each of the first few."""
    return list(islice(_in_object(model, sent, ()), _NAMED))


def _in_object(model: type[BaseModel], sent: dict[str, Any], place: Place) -> Iterator[str]:
    extra, fields = model.model_config.get("extra"), _fields_of(model)
    if extra == "allow":
        return
    for name, value in sent.items():
        here = (*place, name[:_LONGEST_NAME])
        if name in fields.own:
            yield from _in_value(fields.own[name], value, here)
        elif name in fields.unsupported:
            # With an id, the body is an object that was read, and not a request for this value.
            if _is_set(value) and not (name in fields.shown and sent.get("id")):
                yield f'Signalbox does not support "{dotted(here)}" here. Leave it out.'
        elif not (name in fields.shown or name in fields.ignored or here == ("project_id",) or extra == "forbid"):
            yield f'Unknown field "{dotted(here)}".'


def _in_value(annotation: Any, value: Any, place: Place) -> Iterator[str]:
    if not isinstance(value, dict | list):
        return
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (list, dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _in_value(arguments[-1], item, (*place, key))
    elif origin:  # A union, or `Annotated`.
        for argument in arguments:
            yield from _in_value(argument, value, place)
    elif isinstance(value, dict) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield from _in_object(annotation, value, place)


def _is_set(value: Any) -> bool:
    return any(value.values()) if isinstance(value, dict) else bool(value)


@cache
def _fields_of(model: type[BaseModel]) -> _Fields:
    spares = [SPARE[base.__name__] for base in model.__mro__ if base.__name__ in SPARE]
    return _Fields(
        own=_types(model),
        shown=frozenset(name for spare in spares if spare.shown for name in _types(spare.shown)),
        ignored=frozenset(name for spare in spares for name in spare.ignored.split()),
        unsupported=frozenset(name for spare in spares for name in spare.unsupported.split()),
    )


def _types(model: type[BaseModel]) -> dict[str, Any]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}
