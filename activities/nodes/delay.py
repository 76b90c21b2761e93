from datetime import timedelta
from typing import Annotated, Any

from pydantic import BaseModel

from activities.engine.context import BuiltIn, EngineContext
from temporal_workflows.marks import ON_NODE
from temporal_workflows.nodes.contract import Suspend
from temporal_workflows.wire import Seconds


class Delay(BuiltIn):
    """Waits for a number of seconds, on a durable timer."""

    kind, title, group = "delay", "Delay", "core"

    class Config(BaseModel):
        delay_seconds: Annotated[Seconds, ON_NODE]

    async def run(self, ctx: EngineContext, config: Config) -> Suspend:
        return Suspend(resume_after=timedelta(seconds=config.delay_seconds), why="It waits for its timer.")

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> None:
        return None
