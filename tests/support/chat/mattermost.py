"""Mattermost's REST API, its slash commands and its buttons."""

import re
import secrets
import time
from base64 import b64encode

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tests.support.chat.service import Service, require
from tests.support.http_mock import Reply

CHANNEL = "c" * 26
_FENCED = re.compile(r"^```\n(.*?)\n {0,3}```+ *$", re.DOTALL | re.MULTILINE)


def refusal(status, message, kind="api.app_error"):
    return Reply(status, {"id": kind, "message": message, "status_code": status})


def rendered(markdown):
    """Outside a code block, Markdown is live unless it is escaped, and a mention is live even then."""
    require(len(markdown) <= 16_383, "the size of a post")
    texts, live = [], []
    for index, part in enumerate(_FENCED.split(markdown)):
        if index % 2 == 0:
            live += re.findall(r"\]\((.*?)\)", re.sub(r"\\.", "", part))
            live += re.findall(r"(?<!\]\()\bhttps?://\S+", part)
            part = re.sub(r"\\([`*{}\[\]()#+\-.!_>|~]|\\(?!\w))|\*\*", lambda found: found[1] or "", part)
            live += re.findall(r"(?<![A-Za-z0-9])@\w+", part)
        texts.append(part)
    return "".join(texts), live


def shown(post):
    actions = [action for attachment in post["props"]["attachments"] for action in attachment["actions"]]
    require(all(action["id"].isalnum() for action in actions), "an action's id is letters and digits")
    return *rendered(post["message"]), {action["name"]: action["integration"] for action in actions}


class Mattermost(Service):
    type, target = "mattermost", "shop/ops"
    per_second, burst = 10, 100

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.frozen, self.frozen_fields, self.replied_to = set(), {"message", "props"}, set()
        """The ids of the posts that are past `PostEditTimeLimit`. Older servers freeze only their message."""

    @property
    def keys(self):
        return {"signing_key_id": self.secret}

    def too_many(self, seconds):
        return Reply(429, b"limit exceeded", {"X-Ratelimit-Remaining": 0, "X-Ratelimit-Reset": seconds})

    def no_such_chat(self):
        return refusal(404, "Unable to find the existing channel.")

    def serve(self, request):
        if request.target.startswith("/hooks/commands/"):
            self.replies[request.target.rpartition("/")[2]] = rendered(request.json()["text"])[0]
            return Reply()
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return refusal(401, "Invalid or expired session, please login again.")
        route = request.method, *request.target.removeprefix("/api/v4/").split("/")
        match route:
            case ("GET", "teams", "name", team, "channels", "name", name):
                return Reply(200, {"id": CHANNEL}) if f"{team}/{name}" == self.target else self.no_such_chat()
            case ("GET", "config", "client?format=old") if not self.down:
                public = self.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
                return Reply(200, {"AsymmetricSigningPublicKey": b64encode(public).decode()})
        if trouble := self.trouble(CHANNEL):
            return trouble
        match route:
            case ("PUT", "posts", post_id, "patch"):
                post, changes = self.post_by_id(post_id), request.json()
                if post_id in self.frozen and self.frozen_fields & changes.keys():
                    return refusal(400, "Too late.", "api.post.update_post.permissions_time_limit.app_error")
                text, live, buttons = shown({"message": "", **changes})
                post.show(*((text, live) if "message" in changes else (post.text, post.live)), buttons)
                return Reply(200, {"id": post_id})
            case ("GET", "posts", post_id):
                return Reply(200, {"id": post_id, "reply_count": int(post_id in self.replied_to)})
            case ("DELETE", "posts", post_id):
                self.posts.remove(self.post_by_id(post_id))
                return Reply(200, {"status": "OK"})
        require(route == ("POST", "posts") and request.json()["channel_id"] == CHANNEL, "a known route and channel")
        return Reply(201, {"id": self.new_post(secrets.token_hex(13), shown(request.json())).id})

    def press(self, person, post, button):
        return self._take(secrets.token_hex(8), "ephemeral_text", lambda: self.request_click(person, post, button))

    def request_click(self, person, post, button, **changes):
        sent = {"user_id": person.id, "post_id": post.id, "channel_id": CHANNEL, "context": button["context"]}
        return self.call_signalbox(button["url"], json=sent | {"trigger_id": self.trigger_id(person)} | changes)

    def trigger_id(self, person, *, age=0, key=None):
        signed = f"{secrets.token_hex(13)}:{person.id}:{int((time.time() - age) * 1000)}:".encode()
        return b64encode(signed + b64encode((key or self.key).sign(signed, ec.ECDSA(SHA256())))).decode()

    def type_in(self, person, text, in_channel, trigger):
        key = secrets.token_hex(8)
        form = {**self.command(person, text, in_channel, trigger), "response_url": f"{self.url}/hooks/commands/{key}"}
        return self._take(key, "text", lambda: self.request(form))

    def command(self, person, text, in_channel=False, trigger=0):
        chat_id, name = (CHANNEL, "ops") if in_channel else ("d" * 26, "direct")
        where = {"channel_id": chat_id, "channel_name": name, "team_domain": "shop", "trigger_id": str(trigger)}
        return {"command": "/signalbox", "text": text, "user_id": person.id, "user_name": person.name, **where}

    def request(self, form, *, secret=None):
        token = secret or self.secret
        url, headers = f"{self.signalbox_url}/api/chat/mattermost", {"Authorization": f"Token {token}"}
        return self.call_signalbox(url, data={**form, "token": token}, headers=headers)

    def _take(self, key, field, send):
        response = send()
        assert response.status_code == 200, response.text
        if text := response.json().get(field):
            self.replies[key] = rendered(text)[0]
        return key
