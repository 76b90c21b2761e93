"""Three node types: a plain action, an action that waits for a callback, and a control node."""

import secrets
import string
from datetime import timedelta
from typing import Annotated, Any

import httpx
from pydantic import BaseModel, Field

from signalbox.sdk import VERBATIM, Action, Context, Control, Failed, Flow, Suspend, marks


class RandomDigits(Action):
    """Gives a random string of digits."""

    kind, title = "random_digits", "Random digits"
    idempotent = True
    Result = str

    class Config(BaseModel):
        digits: int = Field(default=6, ge=1, le=10)

    async def run(self, ctx: Context, config: Config) -> str:
        return "".join(secrets.choice(string.digits) for _ in range(config.digits))


class Payment(Action):
    """Asks a payment provider for a charge, and waits until the provider calls back."""

    kind, title = "payment", "Payment"
    # The provider drops a second request with the same key, so a repeat after a crash charges once.
    idempotent = True

    class Config(BaseModel):
        # A placeholder here would let whoever starts a run choose where the provider's key goes.
        provider_url: Annotated[str, VERBATIM]
        amount: int = Field(gt=0, description="In cents.")

    class Result(BaseModel):
        receipt: str

    async def run(self, ctx: Context, config: Config) -> Suspend:
        headers = {"Authorization": f"Bearer {await ctx.secret('payments')}", "Idempotency-Key": ctx.idempotency_key}
        order = {"amount": config.amount, "notify": ctx.callback_url}
        async with httpx.AsyncClient() as client:
            response = await client.post(config.provider_url, json=order, headers=headers)
        return Suspend(state=response.raise_for_status().json()["id"], timeout=timedelta(days=1))

    async def resume(self, ctx: Context, config: Config, state: str, event: Any) -> Result:
        if not event["paid"]:
            raise Failed("The payment was declined.", result=event)
        return self.Result(receipt=state)


class Until(Control):
    """Repeats its body until an expression about that pass is true."""

    kind, title, group = "until", "Repeat until", "control"
    branches = ("body",)
    Result = int

    class Config(BaseModel):
        done: Annotated[str, marks(expression=True, verbatim=True, within="body")]
        tries: int = Field(default=10, ge=1, le=100)
        pause_seconds: int = Field(default=0, ge=0)

    async def run(self, flow: Flow, config: Config) -> int:
        for attempt in range(1, config.tries + 1):
            outcome = await flow.branch("body", attempt=attempt)
            if not outcome.ok:
                raise Failed(outcome.error)
            if await flow.evaluate(config.done, within=outcome):
                return attempt
            if attempt < config.tries and config.pause_seconds:
                await flow.sleep(config.pause_seconds)
        raise Failed(f"It was not done after {config.tries} tries.")
