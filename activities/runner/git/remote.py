"""Reads a repository's URL, and refuses every kind but those that Signalbox supports."""

import re
from dataclasses import dataclass

from activities.runner.job import JobFailed

_USER = r"(?:(?P<user>[^-/:\s][^/:\s]*)@)?"
_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
_FORMS = (
    re.compile(r"(?P<scheme>file):///.+"),
    re.compile(rf"(?P<scheme>https?|ssh)://{_USER}{_HOST}(?::(?P<port>[0-9]{{1,5}}))?(?:/.*)?"),
    # To git, `name::` and `name://` choose a transport, and are not a host with a path.
    re.compile(rf"{_USER}{_HOST}:(?![:-]|//).+"),
)


@dataclass(frozen=True)
class Remote:
    url: str
    scheme: str
    user: str = ""
    host: str = ""
    port: str = ""


def parse_remote(url: str) -> Remote:
    for form in _FORMS:
        if match := form.fullmatch(url):
            return Remote(url, **{"scheme": "ssh", **match.groupdict("")})
    raise JobFailed(
        f'The repository\'s URL "{url}" is not supported. Use https://, http://, ssh://, user@host:path, '
        "file:/// or the absolute path of a folder."
    )
