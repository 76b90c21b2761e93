"""The actions behind `flow.evaluate`, `flow.sleep`, `flow.wait`, `flow.child` and `flow.call`."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pydantic import BaseModel, Field

from activities.engine.context import BuiltIn, EngineContext
from activities.nodes.subflow import Subflow
from store.runs import callbacks
from temporal_workflows import limits
from temporal_workflows.engine import messages
from temporal_workflows.nodes.contract import Action, Suspend


class Evaluate(BuiltIn):
    class Config(BaseModel):
        expression: str = Field(max_length=limits.EXPRESSION_LENGTH)
        label: str | None = None
        prefix: str | None = None

    async def run(self, ctx: EngineContext, config: Config) -> Any:
        return await ctx.evaluate(config.expression, config.label, config.prefix)


class Keep(BuiltIn):
    """Does nothing: a call's config is stored with it, and that is where large locals are read from."""

    cleans_up = True  # The locals may be those of a clean-up branch.

    async def run(self, ctx: EngineContext, config: Any) -> None:
        return None


class Sleep(BuiltIn):
    class Config(BaseModel):
        seconds: float = Field(le=limits.SECONDS)

    async def run(self, ctx: EngineContext, config: Config) -> Suspend:
        return Suspend(resume_after=timedelta(seconds=config.seconds), why="It waits for its timer.")

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> None:
        return None


class Wait(BuiltIn):
    class Config(BaseModel):
        token: str
        seconds: float | None

    async def run(self, ctx: EngineContext, config: Config) -> Suspend:
        await ctx.db.write(callbacks.take_over, config.token, ctx.execution.id)
        return Suspend(timeout=None if config.seconds is None else timedelta(seconds=config.seconds))

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> Any:
        return event


_OWN: dict[str, type[Action[Any]]] = {
    messages.EVALUATE: Evaluate,
    messages.KEEP: Keep,
    messages.SLEEP: Sleep,
    messages.WAIT: Wait,
    messages.CHILD: Subflow,
}


def called_action(name: str) -> type[Action[Any]] | None:
    """Only among the classes that are loaded: a name from Temporal never imports anything."""
    return _OWN.get(name) or next(
        (found for found in _descendants(Action) if messages.action_name(found) == name), None
    )


def _descendants(action: type[Action[Any]]) -> Iterator[type[Action[Any]]]:
    for subclass in action.__subclasses__():
        yield subclass
        yield from _descendants(subclass)
