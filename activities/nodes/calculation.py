from typing import Annotated, Any

from pydantic import BaseModel

from activities.engine.context import BuiltIn, EngineContext
from temporal_workflows.marks import EXPRESSION


class Calculation(BuiltIn):
    """Works out a value with a CEL expression."""

    kind, title, group = "calculation", "Calculation", "data"

    class Config(BaseModel):
        expression: Annotated[str, EXPRESSION]

    async def run(self, ctx: EngineContext, config: Config) -> Any:
        return await ctx.evaluate(config.expression)
