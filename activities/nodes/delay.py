from datetime import timedelta
from typing import Annotated, Any

from pydantic import BaseModel

from temporal_workflows.marks import ON_NODE
from temporal_workflows.nodes.contract import Action, Context, Suspend
from temporal_workflows.wire import Seconds


class Delay(Action):
    """Waits for a number of seconds, on a durable timer."""

    kind, title, group = "delay", "Delay", "core"
    idempotent, takes_callbacks = True, False

    class Config(BaseModel):
        delay_seconds: Annotated[Seconds, ON_NODE]

    async def run(self, ctx: Context, config: Config) -> Suspend:
        return Suspend(resume_after=timedelta(seconds=config.delay_seconds), why="It waits for its timer.")

    async def resume(self, ctx: Context, config: Config, state: Any, event: Any) -> None:
        return None
