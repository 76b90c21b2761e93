"""The one rule for what is masked: in logs, outputs, results of nodes and error messages."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from activities.runner.process.masker import Masker

# A shorter part of a secret, such as "}" or "22", says nothing and would garble the log. So would these words.
_SHORTEST_PART = 4
_COMMON_WORDS = ("true", "false", "null", "none", "http", "https")
# The base64 of less, without its first and last character, turns up by chance.
_SHORTEST_WITHIN_BASE64 = 8
_ASSIGNED = re.compile(r"""(?<!\S)[\w.-]+ *= *(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))""")
_PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_NEVER_ESCAPED = re.compile(r"[\w .:/+=@-]*", re.ASCII)


def printed_forms(secrets: Iterable[str]) -> set[str]:
    """Every text that gives one of the secrets away."""
    forms: set[str] = set()
    for secret in {text for whole in secrets for text in (whole, *_values_in(whole))}:
        for text in {secret.strip(), *_telling(map(str.strip, secret.splitlines()))}:
            forms.update(_escaped(text))
        if len(secret.strip()) >= _SHORTEST_PART:
            forms.update(_encoded(secret))
    return forms - {""}


def masked(text: str, secrets: Iterable[str]) -> str:
    return Masker(printed_forms(secrets)).mask(text)


def masked_value(value: Any, secrets: Sequence[str]) -> Any:
    """Masks the names and the texts in a JSON value. A number that gives a secret away becomes a masked text."""
    if not secrets or value in ([], {}):
        return value
    masker = Masker(printed_forms(secrets))

    def mask(item: Any) -> Any:
        if isinstance(item, dict):
            return {mask(name): mask(inner) for name, inner in item.items()}
        if isinstance(item, list):
            return [mask(inner) for inner in item]
        printed = item if isinstance(item, str) else json.dumps(item)
        return item if (shown := masker.mask(printed)) == printed else shown

    return mask(value)


def listed_in(lines: bytes) -> Iterator[str]:
    """The secrets that a command has found by itself. Each line is JSON: a secret, or a list of the values in one."""
    for line in lines.splitlines():
        with suppress(ValueError, RecursionError):
            found = json.loads(line)
            yield from [_encodable(found)] if isinstance(found, str) else _telling(_texts(found))


def _values_in(secret: str) -> Iterator[str]:
    """A program that reads a secret as JSON, as `name=value` settings or as a URL prints its values one by one."""
    values = ["".join(groups) for groups in _ASSIGNED.findall(secret)]
    values += [text for password in _PASSWORD_IN_URL.findall(secret) for text in (password, unquote(password))]
    yield from _telling(values)
    if secret.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            for value in _telling(_texts(json.loads(secret, parse_int=str, parse_float=str, strict=False))):
                yield from (value, *_values_in(value))


def _telling(parts: Iterable[str]) -> Iterator[str]:
    return (part for part in parts if len(part.strip()) >= _SHORTEST_PART and part.lower() not in _COMMON_WORDS)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield _encodable(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _escaped(text: str) -> Iterator[str]:
    yield text
    if _NEVER_ESCAPED.fullmatch(text):
        return
    for ascii_only in (True, False):
        yield (once := json.dumps(text, ensure_ascii=ascii_only)[1:-1])
        yield json.dumps(once, ensure_ascii=ascii_only)[1:-1]
        yield once.replace("${", "$${").replace("%{", "%%{")  # Terraform.
    yield repr(text)[1:-1]
    # Python and bash in $'...'; bash under `set -x`; Python's shlex, and so Ansible; YAML and PowerShell.
    yield repr(f'"{text}')[2:-1]
    for quote_mark in ("'\\''", "'\"'\"'", "''"):
        yield text.replace("'", quote_mark)


def _encoded(secret: str) -> Iterator[str]:
    yield from (quote(secret, safe=""), quote_plus(secret))
    data = secret.encode()
    yield from (base64.b64encode(whole).decode().rstrip("=") for whole in (data, data + b"\n"))
    # Inside a longer text it begins at one of three offsets, and shares its outer characters with its neighbours.
    for offset in range(3) if len(data) >= _SHORTEST_WITHIN_BASE64 else ():
        yield base64.b64encode(bytes(offset) + data).decode()[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3]
