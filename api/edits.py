"""The body of a PUT, which can ask not to overwrite what someone else has changed since it was read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, create_model
from pydantic_core import to_jsonable_python

from api.bodies import Sent, body
from temporal_workflows.errors import Conflict
from temporal_workflows.wire import Wire


class _Precondition(Wire):
    previous: dict[str, Any] | None = Field(
        default=None,
        description="The values that a GET showed for the fields that are changed, with null for one that it left out. "
        "The body then needs only those fields, and gets 409 if one of them has been changed since.",
    )


@dataclass(frozen=True)
class Edit:
    sent: Sent
    previous: Sent | None = None

    def applied(self, show: Callable[[], BaseModel]) -> Sent:
        """The fields to store. `show` gives what a GET would answer, from the transaction that stores them."""
        if self.previous is None:
            return self.sent
        current: Sent = to_jsonable_python(show(), exclude_none=True)
        # Two people who make the same change do not conflict.
        if changed := [
            name for name, seen in self.previous.items() if current.get(name) not in (seen, self.sent.get(name, seen))
        ]:
            names = ", ".join(f'"{name}"' for name in changed)
            raise Conflict(f"Someone else has changed {names} since you read it. Nothing was saved.")
        return current | self.sent


def edit_of(model: type[BaseModel]) -> Any:
    """The body as an `Edit` of the fields of `model`, which the caller still has to validate."""

    def split(sent: Sent) -> Edit:
        previous = _Precondition.model_validate(sent).previous
        return Edit({name: value for name, value in sent.items() if name != "previous"}, previous)

    return body(create_model(f"{model.__name__}Edit", __base__=(_Precondition, model), __doc__=model.__doc__), split)
