import asyncio
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from activities.engine.context import BuiltIn, EngineContext
from store.runs import locks
from temporal_workflows.graph.model import Problem
from temporal_workflows.graph.paths import caller_of
from temporal_workflows.marks import TEXT
from temporal_workflows.nodes.contract import BuiltInControl, Failed, Flow, Record, Site, Suspend
from temporal_workflows.wire import Name


class LockConfig(BaseModel):
    name: Annotated[Name, TEXT, Field(description="With a placeholder, there is a lock for each value.")]
    if_busy: locks.IfBusy = Field(default="wait", description="`skip` succeeds without the body.")


class TakeLock(BuiltIn):
    Config = LockConfig

    async def run(self, ctx: EngineContext, config: LockConfig) -> bool | Suspend:
        node = caller_of(ctx.step.path)
        return await ctx.db.write(locks.take, ctx.run, ctx.execution.id, node, config.name, config.if_busy)

    async def resume(self, ctx: EngineContext, config: LockConfig, state: Any, event: Any) -> bool:
        """The only event is the store's, in the commit that hands the lock over."""
        return True


class FreeLock(BuiltIn):
    cleans_up = True

    async def run(self, ctx: EngineContext, config: Any) -> None:
        await ctx.db.write(locks.give_up, ctx.run.id, caller_of(ctx.step.path))


class Lock(BuiltInControl):
    """Runs its body while no other node of the project holds the lock of this name."""

    kind, title, group = "lock", "Lock", "control"
    branches, waits, keeps_others_waiting = ("body",), True, True
    Config, Result, calls = LockConfig, bool, (TakeLock, FreeLock)

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        if not site.branches:
            yield site.problem('It needs a "body" branch.')

    async def run(self, flow: Flow, config: LockConfig) -> bool:
        """A branch returns, or is cancelled, only once its processes are dead."""
        try:
            taken: bool = await flow.call(TakeLock, name=config.name, if_busy=config.if_busy)
            error = (await flow.branch("body")).error if taken else None
        except (Exception, asyncio.CancelledError):
            await flow.call(FreeLock)
            raise
        await flow.call(FreeLock)
        if error:
            raise Failed(error)
        return taken

    @classmethod
    def passes_due(cls, config: LockConfig, record: Record, label: str) -> int:
        return int(record.result_of_call(name=config.name, if_busy=config.if_busy) is True)

    @classmethod
    def has_succeeded(cls, config: LockConfig, record: Record, result: Any) -> bool:
        taken = record.result_of_call(name=config.name, if_busy=config.if_busy)
        return result is taken and (taken is False or record.passes("body") == ["success"])
