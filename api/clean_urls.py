"""Ignores a trailing slash, and keeps NUL, which PostgreSQL cannot compare, out of every parameter."""

from starlette.types import ASGIApp, Receive, Scope, Send

from api.errors import refusal


class CleanUrls:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            scope["path"] = scope["path"].rstrip("/") or "/"
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                app = refusal(400, "The URL holds a NUL character.")
        await app(scope, receive, send)
