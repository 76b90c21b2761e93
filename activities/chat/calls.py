"""Calls a service. A library's error may quote the URL, and so Telegram's token: none is passed on."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import httpx

from activities.http.client import Request, send_once
from activities.runner.process.masking import masked
from store.chat.deliveries import ATTEMPT_SECONDS, Undelivered, Waits
from store.chat.targets import Target
from temporal_workflows.nodes.contract import Failed
from temporal_workflows.values.json_values import compact

# A post may take two calls.
_CALL_SECONDS = ATTEMPT_SECONDS / 2
_LONGEST_CAUSE = 300
_WAITS: dict[int, Waits] = {408: "channel", 429: "channel", 502: "channel", 503: "channel", 504: "channel"}


class Response(NamedTuple):
    target: Target
    status: int
    headers: Mapping[str, str]
    fields: dict[str, Any]
    """Empty unless the body is a JSON object."""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def refusal(self, cause: Any = None, waits: Waits = None, retry_after: Any = None) -> Undelivered:
        """An outage holds up the channel, which keeps its order. Another 5xx may be about this message alone."""
        said = f": {masked(str(cause), self.target.secrets)[:_LONGEST_CAUSE].rstrip('.')}" if cause else ""
        waits = waits or _WAITS.get(self.status, "message" if self.status >= 500 else None)
        seconds = 0
        with suppress(TypeError, ValueError):
            seconds = int(retry_after or self.headers.get("retry-after", 0))
        return Undelivered(f"The service answered {self.status}{said}.", waits, seconds)


@contextmanager
def reaching(target: Target) -> Iterator[None]:
    try:
        yield
    except Undelivered:
        raise
    except Failed as error:
        raise Undelivered(masked(error.message, target.secrets), "channel") from None
    except (TimeoutError, httpx.TimeoutException):
        raise Undelivered("The service did not answer in time.", "channel") from None
    except httpx.ConnectError as error:
        raise Undelivered(f"The service cannot be reached: {masked(str(error), target.secrets)}.", "channel") from None
    except Exception as error:
        raise Undelivered(f"The exchange with the service broke off ({type(error).__name__}).", "channel") from None


async def call(
    target: Target,
    method: str,
    url: str,
    body: Any = None,
    headers: Mapping[str, str] | None = None,
    seconds: float = _CALL_SECONDS,
    reads_body: bool = True,
) -> Response:
    """Redirects are not followed: a POST that became a GET would pass for delivered."""
    content = body if body is None or isinstance(body, bytes) else compact(body).encode()
    with reaching(target):
        sent = httpx.Headers({"Content-Type": "application/json; charset=utf-8", **(headers or {})})
        async with asyncio.timeout(seconds):
            answer = await send_once(Request(method, httpx.URL(url), sent, content, reads_body))
    fields = answer["body"] if isinstance(answer["body"], dict) else {}
    return Response(target, answer["status"], answer["headers"], fields)


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
