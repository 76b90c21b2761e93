import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any

from pydantic import Field

from activities.engine.context import BuiltIn, EngineContext
from store.authority import lookups
from store.resources.approvers import Policy
from store.runs import executions
from store.runs.approvals import open_approval
from store.transaction import Tx
from temporal_workflows.graph.model import ChannelName, Problem
from temporal_workflows.marks import ON_NODE, marks
from temporal_workflows.nodes.contract import Failed, Site, Suspend
from temporal_workflows.wire import Seconds

_LOOKING_UP = "looking up commits"
_PATIENCE_SECONDS = 10


class Approval(BuiltIn):
    """Waits until enough people approve, or one rejects."""

    kind, title, group = "approval", "Approval", "core"
    asks_a_person = True

    class Config(Policy):
        approval_message: Annotated[str, marks(on_node=True, text=True, multiline=True)] = ""
        approval_timeout: Annotated[Seconds | None, ON_NODE, Field(description="Without one, it waits for ever.")] = (
            None
        )
        channel: Annotated[ChannelName | None, Field(description="Where it is posted, with buttons.")] = None

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        policy = Policy.model_validate(config)
        if policy.names and policy.quorum > len(policy.names):
            yield site.problem(f'A "quorum" of {policy.quorum} cannot be met: "approvers" names {len(policy.names)}.')

    async def run(self, ctx: EngineContext, config: Config) -> Suspend:
        timeout = timedelta(seconds=config.approval_timeout) if config.approval_timeout else None
        wait = Suspend(timeout=timeout, why="It waits for someone to approve or reject.")
        message, execution_id = config.approval_message or None, ctx.execution.id

        def try_to_open(tx: Tx) -> str | None:
            return open_approval(tx, ctx.run, execution_id, config, message, config.channel, wait)

        def open_or_park(tx: Tx) -> Suspend:
            if (why_not := try_to_open(tx)) is None:
                return wait
            executions.suspend(tx, execution_id, parked := Suspend(_LOOKING_UP, timeout, why=why_not))
            return parked

        if await ctx.db.write(try_to_open) is None:
            return wait
        # A lookup most often takes a moment, and then the node never shows as waiting before it can be decided.
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await ctx.db.until(lookups.ANSWERED, lookups.have_come_back, execution_id)
        return await ctx.db.write(open_or_park)

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> Any:
        """Once it is open, the event is the list of decisions, which only the store's `decide` delivers."""
        if state == _LOOKING_UP:
            return await self.run(ctx, config)
        last = event[-1]
        if last["status"] != "approved":
            comment = f": {last['comment']}" if last["comment"] else "."
            raise Failed(f"Rejected by {last['user']}{comment}", result=event, reason="rejected")
        return event
