"""Sends one request, following redirects without its credentials, and reads a response of bounded size."""

import re
import ssl
import zlib
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import httpx

from activities.http.addresses import resolve
from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.contract import Failed
from temporal_workflows.values.json_values import kilobytes, parse_json

_REDIRECTS = 5
_CONNECT_SECONDS = 10
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
# Any other header of the user's may hold a token.
_HEADERS_THAT_FOLLOW = ("accept", "content-type", "user-agent")


class Request(NamedTuple):
    method: str
    url: httpx.URL
    headers: httpx.Headers
    content: bytes | None
    reads_body: bool = True
    """Without it, the answer's body is empty, whatever its size or encoding."""


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()


async def send(request: Request, authorization: str | None) -> dict[str, Any]:
    """Returns `status`, `headers` and `body`."""
    for _ in range(_REDIRECTS + 1):
        headers = request.headers.copy()
        if authorization:
            headers["Authorization"] = authorization
        response, body = await _exchange(request._replace(headers=headers))
        if not response.has_redirect_location:
            return _answer(response, body)
        request, authorization = _redirected(request, response), None
    raise Failed(f"The request was redirected more than {_REDIRECTS} times.", reason="error")


async def send_once(request: Request) -> dict[str, Any]:
    """The same, but a redirect is an answer like any other."""
    return _answer(*await _exchange(request))


def _answer(response: httpx.Response, body: bytes) -> dict[str, Any]:
    return {"status": response.status_code, "headers": dict(response.headers), "body": _decoded(response, body)}


def _redirected(request: Request, response: httpx.Response) -> Request:
    headers = httpx.Headers({name: request.headers[name] for name in _HEADERS_THAT_FOLLOW if name in request.headers})
    url = request.url.join(response.headers["location"])
    # As browsers do: 303 always becomes a GET, and 301 and 302 only turn a POST into one.
    to_get = request.method != "HEAD" if response.status_code == 303 else request.method == "POST"
    if to_get and response.status_code in (301, 302, 303):
        headers.pop("content-type", None)
        return Request("GET", url, headers, None)
    return Request(request.method, url, headers, request.content)


async def _exchange(request: Request) -> tuple[httpx.Response, bytes]:
    url = request.url
    if url.scheme not in ("http", "https") or not url.host:
        raise Failed("The URL must begin with http:// or https:// and name a host.", reason="error")
    if url.port is not None and not 0 < url.port < 2**16:
        raise Failed("The URL's port must be from 1 to 65535.", reason="error")
    host = url.raw_host.decode()
    *others, last = await resolve(host, url.port or (443 if url.scheme == "https" else 80))
    request.headers.setdefault("Host", url.netloc.decode())
    request.headers["Accept-Encoding"] = "identity"
    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    async with httpx.AsyncClient(verify=_trust(), trust_env=False, timeout=timeout) as client:
        for address in others:
            try:
                return await _exchange_at(client, request, host, address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await _exchange_at(client, request, host, last)


async def _exchange_at(
    client: httpx.AsyncClient, request: Request, host: str, address: str
) -> tuple[httpx.Response, bytes]:
    url = request.url.copy_with(host=address)
    options: dict[str, Any] = {"headers": request.headers, "content": request.content}
    async with client.stream(request.method, url, extensions={"sni_hostname": host}, **options) as response:
        body = b""
        if not request.reads_body:
            return response, body
        async for part in response.aiter_raw():
            body = _within_limit(response, body + part)
        return response, _within_limit(response, _unpacked(response, body))


def _within_limit(response: httpx.Response, body: bytes) -> bytes:
    if len(body) > limits.RESPONSE_BYTES:
        raise _unreadable(response, f"is larger than the limit of {kilobytes(limits.RESPONSE_BYTES)}")
    return body


def _unpacked(response: httpx.Response, body: bytes) -> bytes:
    """Some servers compress unasked. httpx would unpack all of it, so a small answer could fill the memory."""
    encoding = response.headers.get("content-encoding", "").lower()
    if not body or not re.search("gzip|deflate|br|zstd", encoding):
        return body
    if encoding in ("gzip", "deflate"):
        with suppress(zlib.error):
            return zlib.decompressobj(_GZIP_OR_ZLIB).decompress(body, limits.RESPONSE_BYTES + 1)
    raise _unreadable(response, f'cannot be unpacked from the encoding "{encoding}"')


def _unreadable(response: httpx.Response, why: str) -> Failed:
    return Failed(f"The response, with status {response.status_code}, {why}.", reason="error")


def _decoded(response: httpx.Response, body: bytes) -> Any:
    text = body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff").replace("\0", "\ufffd")
    if response.headers.get("content-type", "").partition(";")[0].strip().lower().endswith(("/json", "+json")):
        try:
            return parse_json(text)
        except Invalid:
            return text
    return text
