import asyncio
import base64
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

import httpx
from pydantic import BaseModel, Field

from activities.engine.context import BuiltIn, EngineContext
from activities.http.client import Request as HttpRequest
from activities.http.client import send
from temporal_workflows.graph.model import Problem
from temporal_workflows.marks import TEXT, URL, VERBATIM, refers_to
from temporal_workflows.nodes.contract import Failed, Site, Suspend
from temporal_workflows.nodes.results import timed_out
from temporal_workflows.values.json_values import as_text, compact
from temporal_workflows.values.placeholders import CALLBACK_URL, PLACEHOLDER, has_placeholder
from temporal_workflows.wire import Id

_DEFAULT_TIMEOUT_SECONDS = 60
_FIXED_ORIGIN = re.compile(r"https?://[^/?#{}\\]+(?:[/?#]|$)", re.IGNORECASE)


class Response(BaseModel, extra="forbid"):
    status: int
    headers: dict[str, str]
    body: Any


class Request(BuiltIn):
    """Sends an HTTP request, and can then wait for the other side to call back."""

    kind, title, group = "request", "HTTP request", "data"
    takes_callbacks, waits, has_effects = True, False, True
    Result = Response

    class Config(BaseModel):
        method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] = "GET"
        url: Annotated[str, URL]
        headers: dict[str, Annotated[str, TEXT]] = {}
        query: dict[str, Any] = {}
        body: Any = Field(default=None, description="Text is sent as it is, and anything else as JSON.")
        auth_key_id: Annotated[Id | None, refers_to("key")] = Field(
            default=None, description="A key with a login is sent as Basic, and one without as a bearer token."
        )
        wait_for_callback: Annotated[bool, VERBATIM] = Field(
            default=False, description="After a 2xx answer, wait for one POST to `{{callback_url}}`."
        )

    @classmethod
    def is_repeatable(cls, config: Mapping[str, Any]) -> bool:
        return config.get("method", "GET") in ("GET", "HEAD", "OPTIONS") and not config.get("wait_for_callback")

    @classmethod
    def result_model(cls, config: Mapping[str, Any]) -> type[Any] | None:
        return None if config.get("wait_for_callback") else Response

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        url, key = config["url"], site.project.find("key", config.get("auth_key_id") or 0)
        if not re.match("https?://", url, re.IGNORECASE) and not PLACEHOLDER.fullmatch(url):
            yield site.problem('"url" must begin with http:// or https://, or be one placeholder.')
        elif key and not _FIXED_ORIGIN.match(url):
            yield site.problem('The scheme and host of "url" cannot hold a placeholder when the request carries a key.')
        if key and _may_choose_host(config.get("headers", {})):
            yield site.problem('The "Host" in "headers" cannot come from a placeholder when the request carries a key.')
        if re.match("[^/]*//[^/?#]*@", url):
            yield site.problem('"url" holds a login, which every member could read. Use "auth_key_id".')
        if key and key.type not in ("login_password", "string"):
            yield site.problem(f'"auth_key_id" needs a password or a string, and "{key.name}" is of type {key.type}.')
        if config.get("wait_for_callback") and site.workflow.sync:
            yield site.problem('"wait_for_callback" is not available in a synchronous workflow.')
        if not config.get("wait_for_callback") and CALLBACK_URL in PLACEHOLDER.findall(compact(config)):
            yield site.problem('{{callback_url}} needs "wait_for_callback".')

    async def run(self, ctx: EngineContext, config: Config) -> Any:
        authorization = await _authorization(ctx, config.auth_key_id) if config.auth_key_id else None
        try:
            async with asyncio.timeout(None if ctx.execution.deadline else _DEFAULT_TIMEOUT_SECONDS):
                response = await send(_http_request(config), authorization)
        except TimeoutError:
            raise timed_out(_DEFAULT_TIMEOUT_SECONDS) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Failed(f"The request failed: {str(error) or type(error).__name__}.", reason="error") from error
        if not 200 <= response["status"] < 300:
            # Only the host, because this goes to chat and a path may be a secret.
            host = httpx.URL(config.url).netloc.decode()
            raise Failed(f"The request to {host} was answered with status {response['status']}.", result=response)
        return Suspend() if config.wait_for_callback else response

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> Any:
        return event


def _may_choose_host(headers: Any) -> bool:
    if not isinstance(headers, dict):
        return True
    return any(name.lower() == "host" and has_placeholder(value) for name, value in headers.items())


async def _authorization(ctx: EngineContext, key_id: int) -> str:
    """A key with a login is sent as Basic, and any other as a bearer token."""
    key = await ctx.credential(key_id)
    if not key.login:
        return f"Bearer {key.password.strip()}"
    encoded = base64.b64encode(f"{key.login}:{key.password}".encode()).decode()
    return f"Basic {encoded}"


def _http_request(config: Request.Config) -> HttpRequest:
    query = {
        name: [as_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]
        for name, value in config.query.items()
    }
    url = httpx.URL(config.url)
    headers = httpx.Headers(config.headers, encoding="utf-8")
    headers.setdefault("User-Agent", "Signalbox")
    if config.body is not None:
        headers.setdefault(
            "Content-Type", "text/plain; charset=utf-8" if isinstance(config.body, str) else "application/json"
        )
    content = None if config.body is None else as_text(config.body).encode()
    return HttpRequest(config.method, url.copy_merge_params(query) if query else url, headers, content)
