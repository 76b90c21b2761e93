"""The base of every model that users write, and the field types that they share."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import ErrorDetails

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.marks import marks
from temporal_workflows.values.json_values import parse_json
from temporal_workflows.values.literal_fields import literal_fault
from temporal_workflows.values.paths import dotted

LARGEST_ID = 2**31 - 1
KEY_CHARACTERS = 'letters from a to z, digits, "_" and "-"'

Location = tuple[str | int, ...]
_PATTERNS: dict[str, str] = {}
_QUOTED_LITERAL = re.compile(r"'(-?[0-9.]+|true|false)'")


class Wire(BaseModel):
    """Strict about types. Semaphore's clients send `null` for a field that they leave out."""

    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {k: v for k, v in data.items() if v is not None or k not in cls.model_fields}
        return data


class Closed(Wire):
    """Refuses unknown fields, because a typo must not drop a guard."""

    model_config = ConfigDict(extra="forbid")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it cannot be blank")
    return text


def matching(pattern: str, words: str) -> Any:
    """Text of one form. An error says "it must be" and the words, since few people can read the pattern."""
    _PATTERNS[pattern] = words
    return Field(pattern=pattern)


def empty_means(default: Any) -> BeforeValidator:
    """Semaphore's clients send `""` or `0` for a field that they leave out."""
    return BeforeValidator(lambda value: default if value in ("", 0) and value is not False else value)


def json_object(text: str | None) -> dict[str, Any]:
    """Read one of Semaphore's fields that hold a JSON object in a string."""
    value = parse_json(text) if text and text.strip() else None
    if value is not None and not isinstance(value, dict):
        raise Invalid('it must hold a JSON object, such as {"name": "value"}')
    return value or {}


def json_arguments(text: str | None) -> dict[str, list[str]]:
    """Read `arguments`: a JSON array in a string, or an object of such arrays by stage."""
    value = parse_json(text) if text and text.strip() else None
    stages = value if isinstance(value, dict) else {"default": [] if value is None else value}
    for arguments in stages.values():
        if not isinstance(arguments, list) or not all(isinstance(item, str) for item in arguments):
            raise Invalid('it must hold a JSON array of strings, such as ["--verbose"]')
    return stages


def readable_by(read: Any) -> AfterValidator:
    """Keep the text as it was sent, once `read` has accepted it."""

    def check(text: Any) -> Any:
        try:
            read(text)
        except Invalid as error:
            raise ValueError(str(error)) from error
        return text

    return AfterValidator(check)


def _inside_repository(path: str) -> str:
    if path.startswith(("/", "-")) or ".." in PurePosixPath(path).parts:
        raise ValueError('it must be a path inside the repository, with no ".." and no leading "/" or "-"')
    return path


def _git_branch(name: str) -> str:
    forbidden = any(character in name for character in " ~^:?*[\\") or not name.isprintable()
    if name.startswith("-") or ".." in name or "@{" in name or forbidden:
        raise ValueError("it is not a name that git allows for a branch or a tag")
    return name


_STRINGS = {"type": "array", "items": {"type": "string"}}
_ARGUMENTS = {"anyOf": [_STRINGS, {"type": "object", "additionalProperties": _STRINGS}]}

Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]
OptionalId = Annotated[Id | None, empty_means(None)]
Name = Annotated[str, Field(max_length=255), AfterValidator(_not_blank)]
Line = Annotated[str, Field(max_length=1024)]
Text = Annotated[str, Field(max_length=64 * limits.KB)]
RepositoryPath = Annotated[Line, AfterValidator(_inside_repository)]
GitBranch = Annotated[Line, AfterValidator(_git_branch)]
Seconds = Annotated[int, Field(ge=1, le=limits.SECONDS), marks(duration=True)]
JsonObjectText = Annotated[str, Field(max_length=limits.INPUTS_BYTES), readable_by(json_object), marks(json={})]
ArgumentsText = Annotated[
    str, Field(max_length=limits.ARGUMENT_BYTES), readable_by(json_arguments), marks(json=_ARGUMENTS)
]


def explain(error: ErrorDetails, sent: Any = None) -> str:
    """One of pydantic's errors as a sentence that names the field and never quotes the value.

    With the body that was `sent`, it names a node or an edge by keys, and not by its position.
    """
    subject, location = _subject(error["loc"], sent)
    field = dotted(location)
    if error["type"] == "extra_forbidden":
        return f'{subject}Unknown field "{field}".'
    if error["type"] == "missing":
        return f'{subject}"{field}" is required.' if field else "A JSON body is required."
    is_text = isinstance(error.get("input"), str) and error["type"] != "string_too_long"
    if field and is_text and (fault := literal_fault(location, error["input"])):
        return subject + fault
    cause = _cause(error)
    return subject + (f'"{field}" is invalid: {cause[:1].lower()}{cause[1:]}.' if field else f"{cause}.")


def _cause(error: ErrorDetails) -> str:
    """Pydantic's own words, unless they show a pattern or the name of a class."""
    if error["type"] == "string_pattern_mismatch":
        words = _PATTERNS.get(error["ctx"]["pattern"])
        return f"It must be {words}" if words else "It does not have the form that this field takes"
    if error["type"] in ("model_type", "model_attributes_type", "dataclass_type", "dict_type"):
        return "It must be an object"
    if error["type"] in ("int_type", "float_type", "bool_type") and _QUOTED_LITERAL.fullmatch(repr(error["input"])):
        return f"{error['msg']}, without quotes"
    return error["msg"].removeprefix("Value error, ").rstrip(".")


def _subject(location: Location, sent: Any) -> tuple[str, Location]:
    """The words for the node or the edge that the location is in, and the rest of the location."""
    # The parts that give the names may be malformed too.
    with suppress(AttributeError, LookupError, TypeError):
        match location:
            case ("workflow", *_) if (inner := _subject(location[1:], sent["workflow"]))[0]:
                return inner
            case ("nodes", int(index), _, *_):
                return f'Node "{_key_of(sent["nodes"][index])}": ', location[2:]
            case ("edges", int(index), _, *_):
                nodes = {node.get("id") or -position: node for position, node in enumerate(sent["nodes"], 1)}
                ends = (_key_of(nodes[sent["edges"][index][f"{end}_node_id"]]) for end in ("source", "destination"))
                return 'The edge from "{}" to "{}": '.format(*ends), location[2:]
    return "", location


def _key_of(node: Any) -> str:
    return str(node.get("key") or f"node{node['id']}")[:100]


def noun(kind: str) -> str:
    """What people call a kind of thing. Only Semaphore's API says "environment" for a variable group."""
    return "variable group" if kind == "environment" else kind.replace("_", " ")
