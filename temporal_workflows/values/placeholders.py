"""`{{path}}` in a node's config. Substitution is one pass, so inserted text is never read again."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.marks import Leaf, Schema
from temporal_workflows.values.json_values import as_text, kilobytes, size, texts_in
from temporal_workflows.values.paths import STEP, dotted, follow, steps_of

ROOTS = ("nodes", "errors", "scopes", "inputs", "run")
RUN_FIELDS = ("id", "version", "url", "user")
CALLBACK_URL = "callback_url"
_ALIASES = {"jobsMapByNodeKey": "nodes"}

_OWN_ROOT = "|".join([*ROOTS, *_ALIASES])

# A path with another root is matched so that it can be refused as a typo.
PLACEHOLDER = re.compile(
    rf"\{{\{{\s*+((?:{_OWN_ROOT})(?:{STEP})++|(?!(?:{_OWN_ROOT})\.)[\w-]++(?:\.[^\s.{{}}]++)*+)\s*+\}}\}}"
)
# Braces around anything else, such as a Go template's `{{ .Name }}`, are plain text.
_MEANT_AS_ONE = re.compile(rf"\{{\{{\s*+(?:{_OWN_ROOT})[.\[]")


class Use(NamedTuple):
    """A root that is read, with the key under it. None is all of its keys."""

    root: str
    key: str | None


class Templated(NamedTuple):
    """A text in a config that holds placeholders."""

    location: tuple[str | int, ...]
    text: str
    marks: Schema

    @property
    def paths(self) -> list[str]:
        return PLACEHOLDER.findall(self.text)

    @property
    def uses(self) -> list[Use]:
        return [Use(root, next(iter(rest), None)) for root, *rest in map(rooted_steps, self.paths)]

    @property
    def is_malformed(self) -> bool:
        return bool(_MEANT_AS_ONE.search(PLACEHOLDER.sub("", self.text)))


def has_placeholder(value: Any) -> bool:
    return any(map(PLACEHOLDER.search, texts_in(value)))


def templated(found: Iterable[Leaf]) -> list[Templated]:
    texts = (leaf for leaf in found if isinstance(leaf.value, str) and "{{" in leaf.value)
    return [Templated(*leaf) for leaf in texts if "x-verbatim" not in leaf.marks]


def render(config: Mapping[str, Any], texts: Sequence[Templated], variables: Mapping[str, Any]) -> dict[str, Any]:
    rendered = copy.deepcopy(dict(config))
    room = limits.RESULT_BYTES

    def look_up(path: str) -> Any:
        """Counts as it goes, so that many placeholders of one large value cannot fill the memory."""
        nonlocal room
        value = _resolve(variables, path)
        room -= size(value)
        if room < 0:
            raise Invalid(f"its values are larger than the limit of {kilobytes(limits.RESULT_BYTES)} in all")
        return value

    for text in texts:
        holder: Any = rendered
        for step in text.location[:-1]:
            holder = holder[step]
        try:
            holder[text.location[-1]] = _fill(text, look_up)
        except Invalid as error:
            raise Invalid(f'"{dotted(text.location)}" cannot be filled in: {error}.') from error
    return rendered


def _fill(text: Templated, look_up: Callable[[str], Any]) -> Any:
    if (lone := PLACEHOLDER.fullmatch(text.text)) and "x-text" not in text.marks:
        return look_up(lone[1])

    def inserted(match: re.Match[str]) -> str:
        value = look_up(match[1])
        part = "" if value is None else as_text(value)
        if "x-url" not in text.marks:
            return part
        if part in (".", ".."):
            raise Invalid(f"{match[1]} is only dots, which would change the URL's path")
        return quote(part, safe="")

    return PLACEHOLDER.sub(inserted, text.text)


def rooted_steps(path: str) -> list[str]:
    root, *rest = steps_of(path)
    return [_ALIASES.get(root, root), *rest]


def _resolve(variables: Mapping[str, Any], path: str) -> Any:
    try:
        return follow(variables, rooted_steps(path))
    except Invalid as error:
        raise Invalid(f"the path {path} is missing ({error})") from error
