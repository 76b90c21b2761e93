"""What the server says about itself."""

from typing import Any

from fastapi.responses import PlainTextResponse
from pydantic import Field

from api.access import AnyUser
from api.answers import new_router
from api.openapi import PUBLIC
from api.views.base import Shown

router = new_router("", "server")


class Info(Shown):
    version: str
    web_host: str
    ansible: str = ""
    use_remote_runner: bool = False
    auth_methods: dict[str, Any] = Field(default={})
    git_client: str = "cmd_git"
    schedule_timezone: str = "UTC"
    features: dict[str, bool] = Field(default={})


@router.get("/api/ping", response_class=PlainTextResponse, openapi_extra=PUBLIC)
async def ping() -> str:
    """Requests are served only once runs can start. From then on a start is committed even while Temporal is away."""
    return "pong"


@router.get("/api/info")
async def get_info(caller: AnyUser) -> Info:
    return Info(version=caller.request.app.version, web_host=caller.site.web_host)
