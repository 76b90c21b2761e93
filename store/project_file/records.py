"""The forms of models, which are made from their JSON Schemas and the marks in them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from pydantic import BaseModel

from store.project_file import forms
from store.project_file.forms import FREE, Form, same
from store.project_file.mistakes import Place
from store.project_file.source import Item
from temporal_workflows.errors import Invalid
from temporal_workflows.marks import Schema, schema_of, variants

_TEXT = forms.Text({})


class Field(NamedTuple):
    path: tuple[str, ...]
    """In REST. It has two steps where the file lifts a field out of its model."""
    form: Form
    described: Schema
    required: bool


@dataclass
class Record(Form):
    fields: dict[str, Field]
    """By their names in the file."""
    is_open: bool = False
    """The model takes other fields too."""

    def read(self, item: Item, at: Place) -> Any:
        return self.read_map({}, at) if item.is_blank else super().read(item, at)

    def read_map(self, items: Mapping[str, Item], at: Place) -> dict[str, Any]:
        data: dict[str, Any] = {}
        for name, field in self.fields.items():
            if name not in items and field.path != (name,):
                at.field(".".join(field.path), name)
        for name, item in items.items():
            if known := self.fields.get(name):
                *outer, last = known.path
                holder = reduce(lambda held, step: held.setdefault(step, {}), outer, data)
                holder[last] = known.form.read(item, at.field(".".join(known.path), name, item.line))
            elif self.is_open:
                data[name] = FREE.read(item, at.field(name, name, item.line))
            else:
                at.report.add(item.line, f'Unknown field "{name}".{at.report.guess(name, self.fields)}')
        return data

    def write(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        written = {}
        for name, field in self.fields.items():
            holder = reduce(lambda held, step: held.get(step) or {}, field.path[:-1], value)
            if field.path[-1] in holder and _counts(field, part := field.form.write(holder[field.path[-1]])):
                written[name] = part
        known = {field.path[0] for field in self.fields.values()}
        return written | {name: part for name, part in value.items() if self.is_open and name not in known}

    def schema(self) -> dict[str, Any]:
        properties = {name: field.form.schema() | _help(field) for name, field in self.fields.items()}
        required = [name for name, field in self.fields.items() if field.required]
        return {
            "type": "object" if required else ["object", "null"],
            "properties": properties,
            "required": required,
            "additionalProperties": self.is_open,
        }

    def without(self, *names: str) -> "Record":
        return Record({name: field for name, field in self.fields.items() if name not in names}, self.is_open)


def _counts(field: Field, written: Any) -> bool:
    """Whether it says anything that the default does not."""
    if field.required:
        return True
    if written is None and isinstance(field.form, forms.JsonText | forms.Name):
        return False
    if "default" in field.described:
        default = field.form.write(field.described["default"])
        return written != default if isinstance(field.form, forms.Literal) else not same(written, default)
    return not (written == {} and isinstance(field.form, Record))


def _help(field: Field) -> dict[str, Any]:
    return {"description": field.described["description"]} if "description" in field.described else {}


@dataclass
class ByName(forms.ListOf):
    """REST has a list of things with a `name`, and the file a map."""

    each: Record

    def read_map(self, items: Mapping[str, Item], at: Place) -> Any:
        form, found = self.each.without("name"), []
        for index, (name, item) in enumerate(items.items()):
            inner = at.item(index, item.line, name)
            at.origin.lines.setdefault(name, item.line)
            fields = form.read(item, inner)
            if not isinstance(fields, dict):
                inner.refuse(item.line, "must be a map of fields, or {}.")
            found.append({"name": name, **fields} if isinstance(fields, dict) else {"name": name})
        return found

    def write(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        form = self.each.without("name")
        written = {item["name"]: form.write(item) for item in value}
        if len(written) < len(value):
            twice = Counter(item["name"] for item in value).most_common(1)[0][0]
            raise Invalid(f'it has "{twice}" twice. Rename one')
        return written

    def schema(self) -> dict[str, Any]:
        by_name = {"type": "object", "additionalProperties": self.each.without("name").schema()}
        return {"anyOf": [by_name, super().schema()]}


@dataclass
class RecordOrText(Record):
    """One text can stand for a record whose fields all have that value, as `dev` does for a choice."""

    def read_scalar(self, text: str, item: Item) -> Any:
        return _TEXT.read_scalar(text, item)

    def write(self, value: Any) -> Any:
        first, *rest = (value.get(name) for name in self.fields)
        return first if all(other == first for other in rest) else super().write(value)

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [super().schema(), _TEXT.schema()]}


def record_of(model: type[BaseModel], *, templated: bool = False) -> Record:
    """With `templated`, a placeholder may stand for any value that is not marked as verbatim."""
    schema = schema_of(model)
    definitions = schema.get("$defs", {})
    own = next(variant for variant in variants(schema, definitions) if "$ref" not in variant)
    record = _Maker(definitions).record(own, {"x-templated": True} if templated else {}, ())
    return record.without(*(name for name, field in model.model_fields.items() if field.exclude))


class _Maker:
    def __init__(self, definitions: Schema) -> None:
        self.definitions = definitions

    def record(self, schema: Schema, outer: Schema, within: tuple[Schema, ...]) -> Record:
        properties = schema.get("properties", {})
        fields: dict[str, Field] = {}
        for name, described in properties.items():
            if "x-own-id" in described:
                continue
            form = self.form(described, {**outer, "x-duration": name.endswith("_seconds")}, (*within, schema))
            spelled = _spelling(name, form, properties.keys() | fields.keys())
            fields[spelled] = Field((name,), form, described, name in schema.get("required", ()))
        return Record(fields, is_open=bool(schema.get("additionalProperties")))

    def form(self, schema: Any, outer: Schema, within: tuple[Schema, ...]) -> Form:
        found = list(variants(schema, self.definitions))
        marks = {**outer, **{name: mark for one in found for name, mark in one.items() if name.startswith("x-")}}
        if "x-verbatim" in marks:
            marks.pop("x-templated", None)
        typed = [one for one in found if one.get("type", "null") != "null"]
        types = sorted(str(one["type"]) for one in typed)
        if types == ["array", "object"]:
            return forms.ListOrMap(*(self.form(one, marks, within) for one in sorted(typed, key=lambda s: s["type"])))
        # A union has no one spelling, and a model that holds itself no end.
        if len(typed) != 1 or any(typed[0] is enclosing for enclosing in within):
            return FREE
        return self._typed(typed[0], marks, within, nullable=any(one.get("type") == "null" for one in found))

    def _typed(self, schema: Schema, marks: Schema, within: tuple[Schema, ...], *, nullable: bool) -> Form:
        inherited = {name: mark for name, mark in marks.items() if name in _INHERITED}
        match schema["type"]:
            case "object" if "x-or-text" in marks:
                return RecordOrText(self.record(schema, inherited, within).fields)
            case "object" if "properties" in schema:
                return self.record(schema, inherited, within)
            case "object":
                return forms.MapOf(self.form(schema.get("additionalProperties"), inherited, within))
            case "array":
                each = self.form(schema.get("items"), inherited, within)
                return ByName(each) if "x-by-name" in marks and isinstance(each, Record) else forms.ListOf(each)
            case "string" if "x-json" in marks:
                return forms.JsonText(self.form(marks["x-json"], {}, within))
            case "string":
                return forms.Text({**schema, **marks}, nullable)
            case "integer" if "x-refers-to" in marks or "x-belongs-to" in marks:
                return forms.Name()
            case "integer" | "number" if marks.get("x-duration"):
                return forms.Duration({**schema, **marks})
        return forms.Literal({**schema, **marks})


_INHERITED = ("x-refers-to", "x-templated")


def _spelling(name: str, form: Form, taken: Collection[str]) -> str:
    return next((short for short in _shortened(name, form) if short not in taken), name)


def _shortened(name: str, form: Form) -> Iterator[str]:
    if isinstance(form, forms.Duration):
        yield name.removesuffix("_seconds")
    if isinstance(form, forms.Name):
        yield name.removesuffix("_id")
    if isinstance(form, forms.ListOf) and isinstance(form.each, forms.Name) and name.endswith("_ids"):
        yield f"{name.removesuffix('_ids')}s"
