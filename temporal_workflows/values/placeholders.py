"""`{{path}}` in a node's config. Substitution is one pass, so inserted text is never read again."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.marks import Leaf, Schema
from temporal_workflows.values.json_values import as_text, kilobytes, size, type_name
from temporal_workflows.wire import dotted

ROOTS = ("nodes", "errors", "scopes", "inputs", "run")
CALLBACK_URL = "callback_url"
_ALIASES = {"jobsMapByNodeKey": "nodes"}

PLACEHOLDER = re.compile(r"\{\{\s*+([\w-]++(?:\.[^\s.{}]++)*+)\s*+\}\}")
# Braces around anything else, such as a Go template's `{{ .Name }}`, are plain text.
_MEANT_AS_ONE = re.compile(rf"\{{\{{\s*+(?:{'|'.join([*ROOTS, *_ALIASES])})[.\[]")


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
        return [Use(root, next(iter(rest), None)) for root, *rest in map(_steps, self.paths)]

    @property
    def is_malformed(self) -> bool:
        return bool(_MEANT_AS_ONE.search(PLACEHOLDER.sub("", self.text)))


def has_placeholder(value: Any) -> bool:
    return isinstance(value, str) and bool(PLACEHOLDER.search(value))


def templated(found: Iterable[Leaf]) -> list[Templated]:
    texts = (leaf for leaf in found if isinstance(leaf.value, str) and "{{" in leaf.value)
    return [Templated(*leaf) for leaf in texts if "x-verbatim" not in leaf.marks]


def render(config: Mapping[str, Any], texts: Sequence[Templated], variables: Mapping[str, Any]) -> dict[str, Any]:
    rendered = copy.deepcopy(dict(config))
    room = limits.RESULT_BYTES

    def look_up(path: str) -> Any:
        """Counts as it goes, so that many placeholders of one large value cannot fill the memory."""
        nonlocal room
        value = resolve(variables, path)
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


def _steps(path: str) -> list[str]:
    root, *rest = path.split(".")
    return [_ALIASES.get(root, root), *rest]


def resolve(variables: Mapping[str, Any], path: str) -> Any:
    value: Any = variables
    try:
        for step in _steps(path):
            value = _step_into(value, step)
    except Invalid as error:
        raise Invalid(f"the path {path} is missing ({error})") from error
    return value


def _step_into(value: Any, step: str) -> Any:
    """A number indexes a list. A name maps over it, and flattens one level."""
    if isinstance(value, list):
        if not re.fullmatch(r"[0-9]{1,9}", step):
            found = [_step_into(item, step) for item in value]
            return [inner for item in found for inner in (item if isinstance(item, list) else [item])]
        if int(step) >= len(value):
            raise Invalid(f"the list has {len(value)} items, so none at {step}")
        return value[int(step)]
    if not isinstance(value, Mapping):
        raise Invalid(f'"{step}" is asked of {type_name(value)}')
    if step not in value:
        raise Invalid(f'there is no "{step}"')
    return value[step]
