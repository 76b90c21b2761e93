"""Survey variables: the typed inputs of a template or a workflow."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from temporal_workflows.marks import marks
from temporal_workflows.values.json_values import as_text, kilobytes, size, type_name
from temporal_workflows.wire import Line, Text, Wire, empty_means, matching


class Choice(Wire):
    name: Line = ""
    value: Line

    @model_validator(mode="before")
    @classmethod
    def _accept_lone_value(cls, data: Any) -> Any:
        return dict.fromkeys(("name", "value"), as_text(data)) if isinstance(data, str | int) else data


class SurveyVar(Wire):
    name: Annotated[
        str,
        matching(r"^[^\W\d][\w-]*$", 'letters, digits, "_" and "-", with no digit or "-" first'),
        Field(max_length=255),
    ]
    title: Line = ""
    description: Text | None = None
    required: bool = False
    type: Literal["", "string", "int", "enum", "select", "text", "secret", "json"] = ""
    target: Annotated[Literal["env"] | None, empty_means(None)] = None
    values: list[Annotated[Choice, marks(or_text=True)]] | None = Field(
        default=None, description="A choice may also be sent as text, which is then both its name and its value."
    )
    default_value: Any = None

    @model_validator(mode="after")
    def _check_default(self) -> Self:
        if self.type in ("enum", "select") and not self.values:
            raise ValueError(f'"{self.name}" needs "values" to choose from')
        if self.default is None:
            return self
        if self.type == "secret":
            raise ValueError(f'the secret "{self.name}" cannot have a default; use a variable group')
        try:
            self.coerce(self.default)
        except Invalid as error:
            raise ValueError(f'the default of "{self.name}" does not fit: {error}') from error
        return self

    @property
    def default(self) -> Any:
        """Forms send an empty default for none."""
        return None if self.type != "json" and self.default_value in ("", []) else self.default_value

    def is_given(self, value: Any) -> bool:
        """An empty value counts only for an optional variable that can hold it."""
        if value == "" and self.type in ("int", "enum", "select"):
            return False
        return value is not None and not (self.required and value in ("", []))

    def coerce(self, value: Any) -> Any:
        """The value as it is stored. The error never quotes it, because it goes to a task's log."""
        match self.type:
            case "json":
                return value
            case "int":
                return _whole_number(value)
            case "enum":
                return self._choice(value)
            case "select":
                return [self._choice(item) for item in (value if isinstance(value, list) else [value])]
        return as_text(value)

    def _choice(self, value: Any) -> str:
        allowed = [choice.value for choice in self.values or []]
        if isinstance(value, list | dict) or value is None or as_text(value) not in allowed:
            raise Invalid(f"it is not one of the choices ({', '.join(allowed)})")
        return as_text(value)


def _whole_number(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    if type(value) is int or (isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,4000}", value)):
        # Without leading zeros, which a shell would read as octal.
        return str(int(value))
    raise Invalid(f"it is {type_name(value)} that is not a whole number")


def _unique(variables: list[SurveyVar]) -> list[SurveyVar]:
    for name, count in Counter(variable.name for variable in variables).items():
        if count > 1:
            raise ValueError(f'two survey variables are named "{name}"')
    return variables


Survey = Annotated[list[SurveyVar], Field(max_length=1000), AfterValidator(_unique), marks(by_name=True)]


def coerce_given(survey: Sequence[SurveyVar], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the types of the values that were given. Names outside the survey pass through."""
    values = dict(given)
    for variable in survey:
        value = values.pop(variable.name, None)
        if not variable.is_given(value):
            continue
        if variable.type == "secret":
            raise Invalid(
                f'"{variable.name}" is a secret, and this value would be stored in the clear. '
                'Keep it in a variable group, or send it in a task\'s "secret".'
            )
        try:
            values[variable.name] = variable.coerce(value)
        except Invalid as error:
            raise Invalid(f'The value of "{variable.name}" does not fit: {error}.') from error
    return values


def apply_survey(survey: Sequence[SurveyVar], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check types, fill in defaults, and refuse a missing required value. Secrets are checked apart."""
    plain = [variable for variable in survey if variable.type != "secret"]
    values = coerce_given(survey, given)
    for variable in plain:
        if variable.name not in values and variable.is_given(variable.default):
            values[variable.name] = variable.coerce(variable.default)
    require([variable.name for variable in plain if variable.required and variable.name not in values])
    if size(values) > limits.INPUTS_BYTES:
        raise Invalid(f"The inputs are larger than the limit of {kilobytes(limits.INPUTS_BYTES)} in all.")
    return values


def require(missing: Sequence[str]) -> None:
    if missing:
        raise Invalid(f"Required variables have no value: {', '.join(missing)}.")
