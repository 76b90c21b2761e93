"""Request bodies. Each is a dependency after the access check, so it is read only once that has passed."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from api.errors import explain_all
from api.unknown_fields import unknown_fields
from temporal_workflows import limits
from temporal_workflows.errors import Invalid, TooLarge
from temporal_workflows.values.json_values import kilobytes, parse_json, type_name

Sent = dict[str, Any]

# Below this, parsing is quicker than a hop to a thread.
_SMALL = 16 * limits.KB


@dataclass(frozen=True)
class Body:
    model: type[BaseModel]
    """What the OpenAPI document shows."""
    convert: Callable[[Sent], Any]
    optional: bool = False
    checks_fields: bool = True
    """False where `convert` reports unknown fields itself."""

    async def __call__(self, request: Request) -> Any:
        data = await receive(request, limits.BODY_BYTES)
        return self._parse(data) if len(data) < _SMALL else await asyncio.to_thread(self._parse, data)

    def _parse(self, data: bytes) -> Any:
        sent = _decode(data)
        if sent is None and not self.optional:
            raise Invalid("A JSON body is required.")
        if sent is not None and not isinstance(sent, dict):
            raise Invalid(f"The request body must be a JSON object, and is {type_name(sent)}.")
        sent = sent or {}
        if self.checks_fields and (unknown := unknown_fields(self.model, sent)):
            raise Invalid(" ".join(unknown))
        if self.model.model_config.get("extra") == "forbid":
            sent.pop("project_id", None)  # Semaphore's clients add it to any body.
        try:
            return self.convert(sent)
        except ValidationError as invalid:
            raise Invalid(explain_all(invalid.errors(include_url=False), sent)) from None


def body(model: type[BaseModel], convert: Callable[[Sent], Any] | None = None, **options: bool) -> Any:
    """The body as `model`, or as `convert` makes it. `dict` leaves it to the store to complete and check."""
    return Depends(Body(model, convert or model.model_validate, **options))


def check_ids(sent: Mapping[str, Any], *, required: bool = False, **from_url: int) -> None:
    """A body meant for one thing must not overwrite another. Clients send 0 for an id that they leave out."""
    for name, wanted in from_url.items():
        given = sent.get(name)
        if (required or given not in (None, 0)) and (type(given) is not int or given != wanted):
            raise Invalid(f'"{name}" in the body must be {wanted}, as in the URL.')


async def any_json(request: Request, limit: int) -> Any:
    return _decode(await receive(request, limit))


def _decode(data: bytes) -> Any:
    """Whatever the Content-Type says, because `curl -d` calls JSON a form."""
    data = data.removeprefix(BOM_UTF8)
    try:
        return parse_json(data) if data.strip() else None
    except Invalid as error:
        raise Invalid(f"The request body is refused: {error}.") from error


async def receive(request: Request, limit: int) -> bytes:
    data = bytearray()
    try:
        async for part in request.stream():
            data += part
            if len(data) > limit:
                stated = f"{limit // limits.MB} MB" if limit >= limits.MB else kilobytes(limit)
                raise TooLarge(f"The request body is larger than the limit of {stated}.")
    except ClientDisconnect as error:
        raise Invalid("The connection closed before the request body was complete.") from error
    return bytes(data)
