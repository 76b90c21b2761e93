"""One request to a webhook: whether it is authentic, whether it matches, and what it brings."""

import hashlib
import hmac
import json
import operator
import re
from base64 import b64encode
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote_plus, unquote_to_bytes

from store.resources.catalog import digest_of
from store.triggers.integration import ExtractedValue, Integration, Matcher
from store.triggers.starting import Brought
from temporal_workflows.errors import Invalid
from temporal_workflows.values.hosts import host_names
from temporal_workflows.values.json_values import as_text, parse_json
from temporal_workflows.values.paths import follow, steps_of

_COMPARISONS: dict[str, tuple[Callable[[str, str], bool], str]] = {
    "equals": (operator.eq, "is not"),
    "unequals": (operator.ne, "is"),
    "contains": (operator.contains, "does not contain"),
}
_FORM_FIELD = "payload="
_GITEAS_FIELD = re.compile(rb"(?:^|&)payload=([^&]*)")


@dataclass(frozen=True)
class Delivery:
    headers: Mapping[str, str]
    """By lower-case name, and decoded as Latin-1."""
    body: bytes

    @classmethod
    def of(cls, headers: Mapping[str, str], body: bytes, query: bytes) -> "Delivery":
        """Gitea signs its JSON, and may then wrap it in a form or a query. What was signed is what is read."""
        form = body or query
        if "x-gitea-event" in headers and (field := _GITEAS_FIELD.search(form)) and not form.startswith(b"{"):
            return cls(headers, unquote_to_bytes(field[1].replace(b"+", b" ")))
        return cls(headers, body)

    @property
    def is_from_gitlab(self) -> bool:
        return "x-gitlab-event" in self.headers

    @property
    def id(self) -> str | None:
        """What the sender keeps the same when it sends a delivery again."""
        sent = self.headers.get("x-github-delivery") or self.headers.get("idempotency-key")
        return digest_of(sent) if sent and len(sent) > 255 else sent or None

    @property
    def is_ping(self) -> bool:
        return self.headers.get("x-github-event") == "ping"

    def is_signed_with(self, webhook: Integration, key: Mapping[str, str]) -> bool:
        """A secret that was read from a file ends in a line break, which no sender has."""
        if not (secret := key.get("password", "").rstrip("\r\n").encode()):
            return False
        if webhook.auth_method == "token":
            proofs = [secret, b"Bearer " + secret]
        elif webhook.auth_method == "basic":
            proofs = [b"Basic " + b64encode(key.get("login", "").encode() + b":" + secret)]
        else:
            signature = hmac.new(secret, self.body, hashlib.sha256).hexdigest().encode()
            proofs = [b"sha256=" + signature, *([signature] if webhook.auth_method == "hmac" else [])]
        sent = self.headers.get(webhook.proof_header.lower(), "").encode("latin-1")
        return any(hmac.compare_digest(sent, proof) for proof in proofs)

    def mismatch(self, matcher: Matcher) -> str | None:
        """Why it does not match. What was sent is never quoted, since it may be a secret."""
        compare, fault = _COMPARISONS[matcher.method]
        value = self._value(matcher.match_type, matcher.body_data_type, matcher.key)
        if compare("" if value is None else as_text(value), matcher.value):
            return None
        place = _place(matcher.match_type, matcher.body_data_type, matcher.key)
        return f"{place} is missing." if value is None else f'{place} {fault} "{matcher.value}".'

    def brings(self, webhook: Integration) -> Brought:
        """An input that is missing is left to its default."""
        inputs, task_fields = {}, {}
        for wanted in webhook.extract_values:
            value = self._value(wanted.value_source, wanted.body_data_type, wanted.key)
            if wanted.variable_type == "task":
                task_fields[wanted.variable] = _task_field(wanted, value)
            elif value is not None:
                inputs[wanted.variable] = value
        return Brought(inputs, task_fields, self._key(webhook.deduplicate_by) if webhook.deduplicate_by else None)

    def _key(self, path: str) -> str:
        if (value := self._value("body", "json", path)) is None:
            raise Invalid(f'"{path}" is missing, and the webhook needs it to tell a repeat from a new event.')
        return digest_of(json.dumps(value, sort_keys=True))

    def _value(self, source: str, body_type: str, key: str) -> Any:
        """None where there is none."""
        if source == "header":
            sent = self.headers.get(key.lower())
            return sent and sent.encode("latin-1").decode(errors="replace")
        if body_type == "string":
            return self._text
        document = self._json
        with suppress(Invalid):
            return follow(document, steps_of(key))
        return None

    @cached_property
    def _text(self) -> str:
        return self.body.removeprefix(BOM_UTF8).decode(errors="replace").replace("\0", "\ufffd")

    @cached_property
    def _json(self) -> Any:
        """Unless it is told otherwise, GitHub sends its JSON as the one field of a form."""
        text = self._text
        text = unquote_plus(text.removeprefix(_FORM_FIELD)) if text.startswith(_FORM_FIELD) else text
        try:
            return parse_json(text) if text.strip() else None
        except Invalid as error:
            raise Invalid(f"The body is refused: {error}.") from error


def _place(source: str, body_type: str, key: str) -> str:
    if source == "header":
        return f"The header {key}"
    return f'"{key}"' if body_type == "json" and key else "The body"


def _task_field(wanted: ExtractedValue, value: Any) -> Any:
    """Without its limit, tags or branch, a task would do something that nobody asked for."""
    place = _place(wanted.value_source, wanted.body_data_type, wanted.key)
    if value in (None, "", []) and wanted.variable != "message":
        raise Invalid(f'{place} is missing or empty, and the task needs it as its "{wanted.variable}".')
    if wanted.variable not in ("limit", "tags", "skip_tags"):
        return None if value is None else as_text(value)
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
    try:
        return host_names(names) if wanted.variable == "limit" else names
    except ValueError as error:
        raise Invalid(f'{place} cannot be the task\'s "limit": {error}.') from error
