"""Slack's Web API and Socket Mode. Its own SDK makes the signatures and checks the blocks."""

import html
import json
import re
import secrets
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from slack_sdk.signature import SignatureVerifier
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.support.chat.service import Service, Violation, require
from tests.support.http_mock import Reply
from tests.support.waiting import eventually

TEAM, CHANNEL = "T01", "C01"


def refusal(error):
    return Reply(200, {"ok": False, "error": error})


def shown(message):
    require(len(message["text"]) <= 40_000 and len(message["blocks"]) <= 50, "the size of a message")
    texts, live, buttons = [], re.findall("<[^>]*>", message["text"]), {}
    for block in message["blocks"]:
        try:
            Block.parse(block).to_dict()
        except (SlackObjectFormationError, AttributeError) as error:
            raise Violation(f"invalid_blocks: {error}") from error
        for part in block["elements"]:
            if block["type"] == "actions":
                buttons[part["text"]["text"]] = {name: part[name] for name in ("type", "action_id", "value")}
                continue
            for element in part["elements"]:
                require(element["type"] in ("text", "link") and 0 < len(element["text"]) <= 3000, "a text's size")
                texts.append(element["text"])
                live += [element["url"]] if element["type"] == "link" else []
    return "\n".join(texts), live, buttons


class Slack(Service):
    organisation, home = None, TEAM
    """Of an organisation-wide install, and the workspace that people first joined."""
    type, target = "slack", "#ops"

    @property
    def keys(self):
        return {"signing_key_id": self.secret}

    def too_many(self, seconds):
        return Reply(429, {"ok": False, "error": "ratelimited"}, {"Retry-After": seconds})

    def no_such_chat(self):
        return refusal("channel_not_found")

    def serve(self, request):
        body = request.json()
        if request.target.startswith("/respond/"):
            require(body["response_type"] == "ephemeral" and not body["replace_original"], "a reply is private")
            self.replies[request.target.removeprefix("/respond/")] = shown(body)[0]
            return Reply(200, b"ok")
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return refusal("invalid_auth")
        if body["channel"] not in ((CHANNEL,) if request.target == "/chat.update" else (CHANNEL, self.target)):
            return self.no_such_chat()
        if trouble := self.trouble(CHANNEL):
            return trouble
        if request.target == "/chat.update":
            self.post_by_id(body["ts"]).show(*shown(body))
            return Reply(200, {"ok": True, "channel": CHANNEL, "ts": body["ts"]})
        require(request.target == "/chat.postMessage", "a known method")
        post = self.new_post(f"1700000000.{self.new_id():06}", shown(body))
        return Reply(200, {"ok": True, "channel": CHANNEL, "ts": post.id})

    def press(self, person, post, button):
        who = {"user": {"id": f"U{person.id}", "username": person.name, "team_id": self.home}, "team": {"id": TEAM}}
        if self.organisation:
            who |= {"team": None, "enterprise": {"id": self.organisation}, "is_enterprise_install": True}
        where = {"channel": {"id": CHANNEL}, "container": {"message_ts": post.id}}
        return self._send("interactive", {"type": "block_actions", **who, **where, "actions": [button]})

    def type_in(self, person, text, in_channel, trigger):
        return self._send("slash_commands", self.command(person, text, in_channel, trigger))

    def command(self, person, text, in_channel=False, trigger=0):
        chat_id, name = (CHANNEL, "ops") if in_channel else (f"D{person.id}", "directmessage")
        who = {"user_id": f"U{person.id}", "user_name": person.name, "team_id": TEAM}
        if self.organisation:
            who |= {"enterprise_id": self.organisation, "is_enterprise_install": "true"}
        where = {"channel_id": chat_id, "channel_name": name, "trigger_id": f"{trigger}.1"}
        return {"command": "/signalbox", "text": html.escape(text, quote=False), **who, **where}

    def _send(self, kind, payload):
        key = secrets.token_hex(8)
        self.deliver(kind, {**payload, "response_url": f"{self.url}/respond/{key}"})
        return key

    def deliver(self, kind, payload):
        response = self.request({"payload": json.dumps(payload)} if kind == "interactive" else payload)
        assert (response.status_code, response.text) == (200, "")

    def request(self, form, *, secret=None, age=0):
        body, sent_at = urlencode(form), str(int(time.time()) - age)
        signature = SignatureVerifier(secret or self.secret).generate_signature(timestamp=sent_at, body=body)
        headers = {"X-Slack-Request-Timestamp": sent_at, "X-Slack-Signature": signature}
        return self.call_signalbox(f"{self.signalbox_url}/api/chat/slack", content=body, headers=headers)


class SlackSocket(Slack):
    def __enter__(self):
        self.sockets, self.acknowledged, self._tickets, self._warned = [], set(), set(), set()
        self._server = serve(self._hold, "127.0.0.1", 0)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        for socket in list(self.sockets):
            socket.close()
        self._server.shutdown()

    @property
    def keys(self):
        return {"app_key_id": self.secret}

    def serve(self, request):
        if request.target != "/apps.connections.open":
            return super().serve(request)
        if request.headers["Authorization"] != f"Bearer {self.secret}":
            return refusal("invalid_auth")
        self._tickets.add(ticket := f"/link/?ticket={secrets.token_hex(8)}")
        return Reply(200, {"ok": True, "url": f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{ticket}"})

    def _hold(self, socket):
        self._tickets.remove(socket.request.path)
        self.sockets.append(socket)
        if len(set(self.sockets) - self._warned) > 1:
            self.violations.append("A second connection for one app.")
        with suppress(ConnectionClosed):
            socket.send(json.dumps({"type": "hello", "num_connections": len(self.sockets)}))
            for frame in socket:
                self.acknowledged.add(json.loads(frame)["envelope_id"])
        self.sockets.remove(socket)

    @contextmanager
    def refreshing(self):
        """Slack does this every few hours. Until the end, it sends on the old connection."""
        (old,) = eventually(lambda: self.sockets)
        self._warned.add(old)
        old.send(json.dumps({"type": "disconnect", "reason": "warning"}))
        eventually(lambda: set(self.sockets) - {old})
        assert old in self.sockets
        yield
        old.send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
        eventually(lambda: old not in self.sockets)

    def deliver(self, kind, payload):
        envelope = secrets.token_hex(8)
        eventually(lambda: self.sockets)[0].send(
            json.dumps({"type": kind, "envelope_id": envelope, "payload": payload})
        )
        eventually(lambda: envelope in self.acknowledged)
