"""Makes every route refuse the query parameters that it lacks, and a body with fields if it takes none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fastapi import Request
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.routing import BaseRoute

from api.bodies import Body
from api.oidc.flow import PREFIX as OIDC
from api.openapi import bodies_of
from temporal_workflows.errors import Invalid
from temporal_workflows.wire import Wire

# Other services decide what these are sent. A runner's protocol has a version of its own.
_EXEMPT = (
    "/api/callbacks/",
    "/api/chat/",
    "/api/integrations/",
    "/api/runner/",
    f"{OIDC}/{{provider_id}}/login",
    f"{OIDC}/{{provider_id}}/redirect",
)
# Semaphore's clients send these to any list. One that cannot be sorted keeps its order.
_SORTING = frozenset({"sort", "order"})


class NoBody(Wire):
    pass


@dataclass(frozen=True)
class _Check:
    parameters: frozenset[str]
    tolerated: frozenset[str]
    no_body: Body | None

    async def __call__(self, request: Request) -> None:
        seen = set()
        for name, _ in request.query_params.multi_items():
            if name not in self.parameters | self.tolerated:
                takes = ", ".join(sorted(self.parameters)) or "none"
                raise Invalid(f'Unknown query parameter "{name[:100]}". This call takes {takes}.')
            if name in seen:
                raise Invalid(f'The query parameter "{name}" can be given only once.')
            seen.add(name)
        if self.no_body:
            await self.no_body(request)


def refuse_unknown_input(routes: Sequence[BaseRoute]) -> None:
    """The check comes after the access check, and before the body is read."""
    bodies = dict(bodies_of(routes))
    for route in routes:
        if isinstance(route, APIRoute) and not route.path.startswith(_EXEMPT):
            # Some clients send the thing that they delete.
            deleted = bodies.get((route.path, "put"))
            _add_check(route, deleted.model if deleted else NoBody)


def _add_check(route: APIRoute, unused_body: type[BaseModel]) -> None:
    dependants = list(_with_dependencies(route.dependant))
    is_get = route.methods == {"GET"}
    direct = route.dependant.dependencies
    body_at = next((index for index, each in enumerate(direct) if isinstance(each.call, Body)), len(direct))
    check = _Check(
        parameters=frozenset(field.alias for dependant in dependants for field in dependant.query_params),
        tolerated=_SORTING if is_get else frozenset(),
        no_body=None if is_get or body_at < len(direct) else Body(unused_body, dict, optional=True),
    )
    direct.insert(body_at, get_dependant(path=route.path, call=check))


def _with_dependencies(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for dependency in dependant.dependencies:
        yield from _with_dependencies(dependency)
