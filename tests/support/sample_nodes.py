"""Node types for tests. They are installed as any plugin is, by entry point."""

import asyncio
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel

from signalbox.sdk import Action, Control, Failed, Suspend, refers_to


async def _until_exists(path):
    while not Path(path).exists():
        await asyncio.sleep(0.02)


class Echo(Action):
    kind = "echo"
    idempotent, has_effects = True, False

    class Config(BaseModel):
        value: Any = None

    async def run(self, ctx, config):
        return config.value


class Boom(Action):
    kind = "boom"

    async def run(self, ctx, config):
        raise RuntimeError("kaboom")


class Wait(Action):
    """Shows its callback URL as what it waits for. The event says how it resumes."""

    kind = "wait"
    idempotent = True

    class Config(BaseModel):
        gate: str | None = None
        """`run` writes the URL to `<gate>.url`, and does not return until the file `gate` exists."""
        note: Any = None
        tally: str | None = None

    async def run(self, ctx, config):
        if config.gate:
            Path(f"{config.gate}.url").write_text(ctx.callback_url)
            await _until_exists(config.gate)
        return Suspend(why=ctx.callback_url)

    async def resume(self, ctx, config, state, event):
        if config.tally:
            with open(config.tally, "a") as tally:
                tally.write(f"{ctx.idempotency_key}\n")
        if event == "raise":
            raise RuntimeError("resume broke")
        if event == "refuse":
            raise Failed("refused")
        return event


class Slow(Action):
    """Notes each start in `<gate>.started`, and works until the file `gate` exists."""

    kind = "slow"

    class Config(BaseModel):
        gate: str

    async def run(self, ctx, config):
        with open(f"{config.gate}.started", "a") as started:
            started.write("started\n")
        await _until_exists(config.gate)
        return dict(ctx.upstream)


class Peek(Action):
    """Gives away a secret or, with no key, `ctx.upstream`."""

    kind = "peek"

    class Config(BaseModel):
        key: str | None = None
        fail: bool = False

    async def run(self, ctx, config):
        if config.key is None:
            return dict(ctx.upstream)
        secret = await ctx.secret(config.key)
        if config.fail:
            raise PermissionError(f"refused {secret}")
        return {"secret": secret, "length": len(secret)}


class Host(BaseModel):
    name: str


class Survey(Action):
    """For the editor: it has a nested result, fits only in a `body`, and its hooks can be made to raise."""

    kind = "survey"

    class Result(BaseModel):
        hosts: list[Host]

    @classmethod
    def is_available(cls, placement):
        if placement.workflow.description == "broken":
            raise RuntimeError("hook broke")
        return placement.branch == "body"

    @classmethod
    def result_model(cls, config):
        if config:
            raise RuntimeError("hook broke")
        return cls.Result

    async def run(self, ctx, config):
        return {"hosts": []}


class Twice(Control):
    kind, branches = "twice", ("body",)

    async def run(self, flow, config):
        for attempt in (1, 2):
            outcome = await flow.branch("body", attempt=attempt)
            if outcome.ok:
                return attempt
        raise Failed(outcome.error)


class Announce(Action):
    class Config(BaseModel):
        file: str
        text: str
        gate: str | None

    async def run(self, ctx, config):
        Path(config.file).write_text(config.text)
        await _until_exists(config.gate or config.file)
        return "announced"


class Handshake(Control):
    """Uses `call`, `sleep` and `wait`. Writes its URL to `file`, and begins to wait once any `gate` exists."""

    kind, takes_callbacks, waits = "handshake", True, True

    class Config(BaseModel):
        file: str
        gate: str | None = None
        seconds: float = 3600
        pause: float = 0.01

    async def run(self, flow, config):
        said = await flow.call(Announce, file=config.file, gate=config.gate, text=flow.callback_url)
        await flow.sleep(config.pause)
        return [said, await flow.wait(timedelta(seconds=config.seconds))]


class Delegate(Control):
    """Uses `child`, and survives its failure."""

    kind, waits = "delegate", True

    class Config(BaseModel):
        workflow_id: Annotated[int, refers_to("workflow")]
        inputs: dict[str, Any] = {}

    async def run(self, flow, config):
        try:
            return {"output": await flow.child(config.workflow_id, config.inputs)}
        except Failed as failed:
            return {"reason": failed.reason}


class Misbehave(Action):
    kind = "misbehave"

    class Config(BaseModel):
        how: str

    async def run(self, ctx, config):
        return _misbehave(config.how)


class MisbehaveInWorkflow(Control):
    kind, Config = "misbehave_control", Misbehave.Config

    async def run(self, flow, config):
        return await flow.branch("unknown") if config.how == "suspend" else _misbehave(config.how)


def _misbehave(how):
    raised = {
        "exit": SystemExit(3),
        "cancel": asyncio.CancelledError(),
        "timeout": TimeoutError(),
        "nul": OSError("\0"),
    }
    if how in raised:
        raise raised[how]
    return {"suspend": Suspend(), "object": object(), "huge": "x" * 300_000, "nan": float("nan")}[how]


NODE_TYPES = (Echo, Boom, Wait, Slow, Peek, Survey, Twice, Handshake, Delegate, Misbehave, MisbehaveInWorkflow)
