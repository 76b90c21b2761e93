from datetime import timedelta
from typing import Annotated, Any

from pydantic import BaseModel

from activities.engine.context import BuiltIn, EngineContext
from store.runs.approvals import open_approval
from temporal_workflows.marks import ON_NODE, marks
from temporal_workflows.nodes.contract import Failed, Suspend
from temporal_workflows.wire import Seconds


class Approval(BuiltIn):
    """Waits until someone who may run tasks approves or rejects."""

    kind, title, group = "approval", "Approval", "core"
    asks_a_person = True

    class Config(BaseModel):
        approval_message: Annotated[str, marks(on_node=True, text=True, multiline=True)] = ""
        approval_timeout: Annotated[Seconds | None, ON_NODE] = None

    async def run(self, ctx: EngineContext, config: Config) -> Suspend:
        timeout = timedelta(seconds=config.approval_timeout) if config.approval_timeout else None
        wait = Suspend(timeout=timeout, why="It waits for someone to approve or reject.")
        await ctx.db.write(open_approval, ctx.execution.id, config.approval_message or None, wait)
        return wait

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> Any:
        """The event is the list of decisions, which only the store's `decide` delivers."""
        last = event[-1]
        if last["status"] != "approved":
            comment = f": {last['comment']}" if last["comment"] else "."
            raise Failed(f"Rejected by {last['user']}{comment}", result=event, reason="rejected")
        return event
