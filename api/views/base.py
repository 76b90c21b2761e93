"""What the views share."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict


class Shown(BaseModel):
    """It takes from a row only the columns that it declares, so no hash or key leaks."""

    model_config = ConfigDict(from_attributes=True)


def without_blanks(model: type[BaseModel], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Semaphore leaves out an optional field that is empty."""
    optional = {name for name, field in model.model_fields.items() if field.default is None}
    return {name: value for name, value in fields.items() if value != "" or name not in optional}
