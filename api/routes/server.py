"""What the server says about itself."""

from typing import Any
from urllib.parse import urlsplit

from fastapi import Request
from fastapi.responses import PlainTextResponse, RedirectResponse
from pydantic import Field

from api.access import AnyUser, site_of
from api.answers import new_router
from api.openapi import PUBLIC
from api.parameters import PathId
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


@router.get("/", include_in_schema=False)
async def home(request: Request) -> RedirectResponse:
    return _redirect(request, "/api/docs")


@router.get("/project/{project_id}/workflows/{workflow_id}/runs/{run_id}", include_in_schema=False)
async def run_page(request: Request, project_id: PathId, workflow_id: PathId, run_id: PathId) -> RedirectResponse:
    return _redirect(request, f"/api/project/{project_id}/workflows/{workflow_id}/runs/{run_id}")


def _redirect(request: Request, path: str) -> RedirectResponse:
    """On the host that the browser used, which is the one that has its cookie."""
    return RedirectResponse(urlsplit(site_of(request).web_host).path + path)
