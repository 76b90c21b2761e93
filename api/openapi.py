"""Completes FastAPI's OpenAPI document, which sees neither our bodies nor our logins and errors."""

from collections.abc import Iterator, Sequence
from typing import Any

from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from starlette.routing import BaseRoute

from api.access import COOKIE
from api.bodies import Body
from api.errors import Refusal

PUBLIC: dict[str, Any] = {"security": []}
"""The `openapi_extra` of a route that needs no login."""

_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "cookie": {"type": "apiKey", "in": "cookie", "name": COOKIE},
}


def complete(document: dict[str, Any], routes: Sequence[BaseRoute]) -> dict[str, Any]:
    bodies = dict(bodies_of(routes))
    models: list[type[BaseModel]] = [Refusal, *(body.model for body in bodies.values())]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )

    def content(model: type[BaseModel]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[model, "validation"]}}}

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused", **content(Refusal)}
            if body := bodies.get((path, method)):
                operation["requestBody"] = {"required": not body.optional, **content(body.model)}
    schemas = document["components"]["schemas"] | definitions["$defs"]
    used = {name: schemas[name] for name in sorted(schemas) if not name.endswith("ValidationError")}
    components = {"schemas": used, "securitySchemes": _SCHEMES}
    return document | {"components": components, "security": [{name: []} for name in _SCHEMES]}


def bodies_of(routes: Sequence[BaseRoute]) -> Iterator[tuple[tuple[str, str], Body]]:
    for route in (route for route in routes if isinstance(route, APIRoute)):
        for dependency in route.dependant.dependencies:
            if isinstance(dependency.call, Body):
                yield from (((route.path, method.lower()), dependency.call) for method in route.methods or ())
