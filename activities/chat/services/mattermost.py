"""Mattermost. Its server posts clicks and commands to Signalbox."""

import json
import re
import time
from base64 import b64decode
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key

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
from activities.chat.calls import Response, bearer, call
from activities.chat.card import ZERO_WIDTH_SPACE, Card, cut, without_mentions
from store.chat.deliveries import Undelivered
from temporal_workflows.errors import Unauthenticated

# A post holds 16,383 characters, and escaping at most triples a text.
_CODE, _PROSE = 12_000, 4000
_STYLES = {"approved": "success", "rejected": "danger"}
_AS_WRITTEN = {"skip_slack_parsing": True}
_TOO_OLD_TO_EDIT = "api.post.update_post.permissions_time_limit.app_error"


class Mattermost(Adapter):
    @property
    def pace(self) -> float:
        """Its rate limit, where an admin turns it on, is ten calls a second."""
        return 0.25

    async def post(self, card: Card) -> str:
        channel_id = await self._look_up() if "/" in self.channel.target else self.channel.target
        return str((await self._call("POST", "posts", {"channel_id": channel_id, **self._post(card)}))["id"])

    async def update(self, post: Any, card: Card) -> str | None:
        if await self._edit(post, self._post(card)):
            return None
        successor = await self.post(card)
        self.meanwhile(self.reply(partial(self._remove_buttons, post)))
        return successor

    async def _edit(self, post: str, changes: dict[str, Any]) -> bool:
        """False if the server's `PostEditTimeLimit` has passed."""
        response = await self._send("PUT", f"posts/{post}/patch", changes)
        if response.fields.get("id") == _TOO_OLD_TO_EDIT:
            return False
        _fields(response)
        return True

    async def _remove_buttons(self, post: str) -> None:
        """Older servers limit only edits of the text. Deleting a post would delete people's replies to it."""
        if await self._edit(post, {"props": {"attachments": []}}):
            return
        if not (await self._call("GET", f"posts/{post}")).get("reply_count"):
            _fields(await self._send("DELETE", f"posts/{post}"), "status")

    async def check(self) -> str:
        await self._look_up()
        return "Mattermost takes its token, and the bot sees the channel."

    async def _look_up(self) -> str:
        """Gives the channel's id."""
        team, _, name = self.channel.target.rpartition("/")
        path = f"teams/name/{team}/channels/name/{name}" if team else f"channels/{name}"
        return str((await self._call("GET", path))["id"])

    def vouches_for(self, request: Inbound) -> bool:
        """A command has the slash command's token. A click has its button's signature, which says nothing of who."""
        if _is_click(request):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                context = json.loads(request.body)["context"]
                signature = self._signature(context["token"], context["verdict"])
                return bool(self.target.token) and is_same(context["signature"], signature)
            return False
        secret = self.target.signing_secret
        return bool(secret) and is_same(request.headers.get("authorization"), f"Token {secret}")

    async def answer(self, request: Inbound, converse: Converse) -> Answer:
        if _is_click(request):
            card = await self._take_click(json.loads(request.body), converse)
            return Answer({"ephemeral_text": _markdown(card), **_AS_WRITTEN})
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        work = await begin(converse(_command(form)))
        if work.done():
            return Answer(_ephemeral(work.result()))

        async def reply() -> None:
            await self.reply_at(form["response_url"], _ephemeral(await work))

        return Answer({}, reply)

    async def _take_click(self, sent: Any, converse: Converse) -> Card:
        """Some servers show a button's context to users, so only the server's own signature says who clicked."""
        try:
            signed = _trigger(sent.get("trigger_id"), await self._public_key())
        except Undelivered as fault:
            return Card("Signalbox could not check the click with Mattermost, and did not count it.", [str(fault)])
        if signed is None or signed[0] != sent["user_id"]:
            raise Unauthenticated("The click's trigger_id is not one that Mattermost signed for this user.")
        user, signed_at = signed
        if abs(time.time() - signed_at) > REPLAY_SECONDS:
            raise Unauthenticated("The click is over five minutes old, or Mattermost's clock differs from this one.")
        return await converse(Click(user, sent["context"]["token"], sent["context"]["verdict"], str(sent["post_id"])))

    async def _public_key(self) -> ec.EllipticCurvePublicKey:
        name = "AsymmetricSigningPublicKey"
        key = load_der_public_key(b64decode(_fields(await self._send("GET", "config/client?format=old"), name)[name]))
        if not isinstance(key, ec.EllipticCurvePublicKey):
            raise Undelivered("The server signs clicks with a kind of key that Signalbox does not know.", None)
        return key

    def _post(self, card: Card) -> dict[str, Any]:
        actions = [self._button(card.token, verdict, label) for verdict, label in BUTTONS.items() if card.token]
        return {"message": _markdown(card), "props": {"attachments": [{"actions": actions}] if actions else []}}

    def _button(self, token: str, verdict: str, label: str) -> dict[str, Any]:
        context = {"token": token, "verdict": verdict, "signature": self._signature(token, verdict)}
        integration = {"url": self.links.chat("mattermost"), "context": context}
        return {"id": verdict, "type": "button", "name": label, "style": _STYLES[verdict], "integration": integration}

    def _signature(self, token: str, verdict: str) -> str:
        return sign(self.target.token, f"{token} {verdict}".encode())

    async def _call(self, method: str, path: str, body: Any = None) -> dict[str, Any]:
        return _fields(await self._send(method, path, body))

    async def _send(self, method: str, path: str, body: Any = None) -> Response:
        return await call(self.target, method, f"{self.channel.server}/api/v4/{path}", body, bearer(self.target.token))


def _fields(response: Response, expected: str = "id") -> dict[str, Any]:
    if not (response.is_success and expected in response.fields):
        reset = response.headers.get("x-ratelimit-reset") if response.status == 429 else None
        raise response.refusal(response.fields.get("message"), retry_after=response.headers.get("retry-after", reset))
    return response.fields


def _trigger(trigger_id: Any, key: ec.EllipticCurvePublicKey) -> tuple[str, float] | None:
    """The user and the time that the server signed. Decoded, it is `<random>:<user>:<milliseconds>:<signature>`."""
    try:
        signed, _, signature = b64decode(trigger_id).rpartition(b":")
        key.verify(b64decode(signature), signed + b":", ec.ECDSA(SHA256()))
        _, user, milliseconds = signed.split(b":")
        return user.decode(), int(milliseconds) / 1000
    except (InvalidSignature, ValueError, TypeError):
        return None


def _is_click(request: Inbound) -> bool:
    return request.body.startswith(b"{")


def _command(form: dict[str, str]) -> Command:
    chats = form["channel_id"], f"{form.get('team_domain')}/{form.get('channel_name')}"
    user, text = form["user_id"], form.get("text", "")
    return Command(user, form.get("user_name", user), text, chats, form["trigger_id"], f"{form['command']} ")


def _ephemeral(card: Card) -> dict[str, Any]:
    return {"response_type": "ephemeral", "text": _markdown(card), **_AS_WRITTEN}


def _markdown(card: Card) -> str:
    parts = [f"**{_escaped(card.heading)}**", _escaped(card.details)]
    if card.is_preformatted:
        code = re.sub("(?<=`)(?=`)", ZERO_WIDTH_SPACE, card.text)
        parts.append(f"```\n{cut(code, _CODE)}\n```")
    elif card.text:
        parts.append(f"> {_escaped(cut(without_mentions(card.text.strip()), _PROSE))}\n")
    if card.url:
        parts.append(f"[{OPEN}]({card.url})")
    return "\n".join(filter(None, parts))


def _escaped(text: str) -> str:
    """Mattermost's Markdown takes a backslash before some marks only. An invisible space disarms the others."""
    disarmed = re.sub(r"[\\<&:](?=\S)", rf"\g<0>{ZERO_WIDTH_SPACE}", text)
    return re.sub(r"[\\`*_{}\[\]()#+\-.!|~>]", r"\\\g<0>", disarmed)
