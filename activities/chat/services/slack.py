"""Slack. Clicks and commands come by Socket Mode, or as signed requests.

Not through slack-sdk: its clients would bypass the rule on addresses, and keep a connection's faults to themselves.
"""

import asyncio
import html
import json
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any
from urllib.parse import parse_qsl

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed
from websockets.uri import parse_uri

from activities.chat.adapter import (
    BUTTONS,
    OPEN,
    REPLAY_SECONDS,
    Adapter,
    Answer,
    Click,
    Command,
    Converse,
    Inbound,
    begin,
    is_same,
    sign,
)
from activities.chat.calls import bearer, call
from activities.chat.card import Card, cut
from activities.http.addresses import resolve
from store.chat.deliveries import Undelivered

# One text holds 3,000 characters, and Slack refuses a message of about 11,000 in all.
_TEXT, _SUMMARY = 3000, 8000
_PART = re.compile(rf"(.{{1,{_TEXT}}}(?=\n|\Z)|.{{{_TEXT}}})\n?", re.DOTALL)
_NOTICE_SECONDS = 10
_PASSING = ("ratelimited", "internal_error", "fatal_error", "service_unavailable", "request_timeout")
_FOR_GOOD = ("link_disabled", "too_many_websockets")
_STYLES = {"approved": "primary", "rejected": "danger"}


class Slack(Adapter):
    @property
    def pace(self) -> float:
        """`chat.update` allows 50 a minute."""
        return 1.2

    async def post(self, card: Card) -> dict[str, str]:
        quiet = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        posted = await self._call("chat.postMessage", {"channel": self.channel.target, **_message(card), **quiet})
        return {"channel": posted["channel"], "ts": posted["ts"]}

    async def update(self, post: Any, card: Card) -> None:
        await self._call("chat.update", {**post, **_message(card)})

    async def check(self) -> str:
        """To look at the channel, the bot would need a scope that posting does not."""
        await self._call("auth.test", {})
        if self.target.app_token or self.target.signing_secret:
            return "Slack takes its token."
        return "Slack takes its token. Buttons and commands need an app-level token or a signing secret too."

    async def listen(self, converse: Converse, connected: Callable[[], None]) -> None:
        """Slack gives ten seconds' notice of a connection's end, and sends on it until the next one is open."""
        url = (await self._call("apps.connections.open", {}, self.target.app_token))["url"]
        where = parse_uri(url)
        address, *_ = await resolve(where.host, where.port)
        async with AsyncExitStack() as closing:
            socket = await closing.enter_async_context(connect(url, host=address, proxy=None, close_timeout=1))
            await self._serve(socket, converse, connected)
            closing.pop_all()
        self.meanwhile(self._serve_to_the_end(socket, converse))

    async def _serve(self, socket: ClientConnection, converse: Converse, hello: Callable[[], None]) -> None:
        async for frame in socket:
            envelope = json.loads(frame)
            if envelope["type"] == "hello":
                hello()
            elif envelope["type"] == "disconnect":
                if (reason := envelope.get("reason")) in _FOR_GOOD:
                    raise Undelivered(f"Slack ended the connection: {reason}.", "channel")
                return
            elif "envelope_id" in envelope:
                self.meanwhile(self._acknowledge(socket, envelope, converse))

    async def _serve_to_the_end(self, socket: ClientConnection, converse: Converse) -> None:
        with suppress(TimeoutError, ConnectionClosed):
            async with socket, asyncio.timeout(_NOTICE_SECONDS):
                await self._serve(socket, converse, lambda: None)

    def vouches_for(self, request: Inbound) -> bool:
        sent_at, secret = request.headers.get("x-slack-request-timestamp", ""), self.target.signing_secret
        if not (secret and re.fullmatch("[0-9]{1,12}", sent_at)) or abs(time.time() - int(sent_at)) > REPLAY_SECONDS:
            return False
        signature = sign(secret, f"v0:{sent_at}:".encode() + request.body)
        return is_same(request.headers.get("x-slack-signature"), f"v0={signature}")

    async def answer(self, request: Inbound, converse: Converse) -> Answer:
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        return Answer(None, await self._take(json.loads(form["payload"]) if "payload" in form else form, converse))

    async def _acknowledge(self, socket: ClientConnection, envelope: Any, converse: Converse) -> None:
        reply = await self._take(envelope["payload"], converse)
        if reply:
            self.meanwhile(reply())
        await socket.send(json.dumps({"envelope_id": envelope["envelope_id"]}))

    async def _take(self, payload: Any, converse: Converse) -> Callable[[], Awaitable[None]] | None:
        """The acknowledgement says nothing, so it is never wrong. The reply follows once the outcome is stored."""
        if (incoming := _incoming(payload)) is None:
            return None
        url, work = payload["response_url"], await begin(converse(incoming))

        async def reply() -> None:
            await self.reply_at(url, {**_message(await work), "response_type": "ephemeral", "replace_original": False})

        return reply

    async def _call(self, method: str, body: Any, token: str | None = None) -> dict[str, Any]:
        url = f"{self.channel.server}/{method}"
        response = await call(self.target, "POST", url, body, bearer(token or self.target.token))
        if not response.fields.get("ok"):
            error = response.fields.get("error")
            raise response.refusal(error, "channel" if error in _PASSING else None)
        return response.fields


def _incoming(payload: Any) -> Click | Command | None:
    if payload.get("type") == "block_actions":
        action, sender = payload["actions"][0], payload["user"]
        team = payload["team"]["id"] if payload.get("team") else sender.get("team_id")
        user, alias = _names(payload, (payload.get("enterprise") or {}).get("id"), team, sender["id"])
        return Click(user, action.get("value", ""), action["action_id"], alias=alias)
    if "command" not in payload:
        return None
    text = re.sub("&(amp|lt|gt);", lambda entity: html.unescape(entity[0]), payload.get("text", ""))
    name = payload.get("channel_name", "")
    user, alias = _names(payload, payload.get("enterprise_id"), payload.get("team_id"), payload["user_id"])
    chats, prefix = (payload["channel_id"], name, f"#{name}"), f"{payload['command']} "
    return Command(user, payload.get("user_name", user), text, chats, payload["trigger_id"], prefix, alias)


def _names(payload: Any, organisation: str | None, workspace: str | None, user_id: str) -> tuple[str, str]:
    """A user's id is unique only within a workspace, or within the organisation of an organisation-wide install.

    There a click and a command may name different workspaces, so the workspace gives only an alias.
    """
    in_workspace = f"{workspace}/{user_id}" if workspace else ""
    if organisation and payload.get("is_enterprise_install") in (True, "true"):
        return f"{organisation}/{user_id}", in_workspace
    if not in_workspace:
        raise ValueError("It names neither a workspace nor an organisation.")
    return in_workspace, ""


def _message(card: Card) -> dict[str, Any]:
    """Slack reads no markup and no mention in the elements of a rich text block."""
    head: list[Any] = [{"type": "text", "text": card.heading, "style": {"bold": True}}]
    if card.details:
        head.append({"type": "text", "text": f"\n{card.details}"})
    parts = [("rich_text_section", head)]
    if card.text:
        kind = "rich_text_preformatted" if card.is_preformatted else "rich_text_quote"
        parts += [(kind, [{"type": "text", "text": text}]) for text in _PART.findall(cut(card.text, _TEXT, _SUMMARY))]
    if card.url:
        parts.append(("rich_text_section", [{"type": "link", "url": card.url, "text": OPEN}]))
    blocks = [{"type": "rich_text", "elements": [{"type": kind, "elements": inner} for kind, inner in parts]}]
    if card.token:
        buttons = [
            {
                "type": "button",
                "action_id": verdict,
                "value": card.token,
                "style": _STYLES[verdict],
                "text": {"type": "plain_text", "text": label},
            }
            for verdict, label in BUTTONS.items()
        ]
        blocks.append({"type": "actions", "elements": buttons})
    return {"text": html.escape(card.heading, quote=False), "parse": "none", "blocks": blocks}
