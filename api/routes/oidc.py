"""Login through an OpenID Connect provider. The first two are for browsers, and have Semaphore's paths."""

from typing import Annotated

from fastapi import Query, Request, Response

from api import password_login
from api.access import Admin, AnyUser
from api.answers import new_router
from api.bodies import body
from api.oidc import flow
from api.openapi import PUBLIC
from api.parameters import PathId
from api.routes.users import Confirmation
from api.views.base import Shown
from store.people import identities

router = new_router("", "login")

_PROVIDER = f"{flow.PREFIX}/{{provider_id}}"


class Destination(Shown):
    url: str


@router.get(f"{_PROVIDER}/login", status_code=302, response_class=Response, openapi_extra=PUBLIC)
async def go_to_provider(
    request: Request, provider_id: str, wanted: Annotated[str, Query(alias="return")] = "/"
) -> Response:
    """`return` is the page of the web app to end on."""
    return await flow.start_login(request, provider_id, wanted)


@router.get(f"{_PROVIDER}/redirect", status_code=302, response_class=Response, openapi_extra=PUBLIC)
async def come_back_from_provider(
    request: Request, provider_id: str, state: str = "", code: str = "", error: str = ""
) -> Response:
    return await flow.finish(request, provider_id, state, code, error)


@router.post(f"{_PROVIDER}/connect")
async def connect_to_provider(
    caller: AnyUser,
    response: Response,
    provider_id: str,
    sent: Annotated[Confirmation, body(Confirmation, optional=True)],
) -> Destination:
    """Whoever this browser then logs in as, at `url`, can log in as the caller."""
    await password_login.confirm(caller, sent.current_password)
    return Destination(url=await flow.start_connecting(caller.request, response, provider_id, caller.user.id))


@router.delete("/api/users/{user_id}/oidc", status_code=204)
async def disconnect_from_provider(caller: Admin, user_id: PathId) -> None:
    """Ends the user's sessions. A user without a password also loses the email address."""
    await caller.db.write(identities.disconnect, caller.actor, user_id)
