"""Node types for tests. They are installed as any plugin is, by entry point."""

import asyncio
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx
from pydantic import BaseModel

from signalbox.sdk import Action, Control, Failed, Suspend


class Echo(Action):
    kind = "echo"
    idempotent = True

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
        early: Any = None
        tally: str | None = None

    async def run(self, ctx, config):
        if config.early is not None:
            async with httpx.AsyncClient(trust_env=False) as client:
                (await client.post(ctx.callback_url, json=config.early)).raise_for_status()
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
        while not Path(config.gate).exists():
            await asyncio.sleep(0.02)
        return dict(ctx.upstream)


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

    async def run(self, ctx, config):
        Path(config.file).write_text(config.text)
        return "announced"


class Handshake(Control):
    """Uses `call`, `sleep` and `wait`."""

    kind, takes_callbacks, waits = "handshake", True, True

    class Config(BaseModel):
        file: str

    async def run(self, flow, config):
        said = await flow.call(Announce, file=config.file, text=flow.callback_url)
        await flow.sleep(0.01)
        return [said, await flow.wait(timedelta(hours=1))]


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


NODE_TYPES = (Echo, Boom, Wait, Slow, Twice, Handshake, Misbehave, MisbehaveInWorkflow)
