"""A job's reports, over the link. A step that needs an answer waits for as long as the server is away."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from activities.runner.job import Disowned, JobFailed, LogPart, Source, Verdict
from activities.runner.protocol import Backend, Checkout, Last, Order, Pin, Receipt, Requirement, Stop
from activities.runner.remote.link import Link, Refused

_WITH_THE_STATUS_BYTES = 64 * 1024


@dataclass(frozen=True)
class RemoteReporter:
    link: Link
    order: Order
    stop: Callable[[str, Stop | None], None]

    async def acknowledge(self) -> None:
        await self._report("received", b"")

    async def log(self, part: LogPart) -> None:
        await self._report("log", part.data, params={"offset": part.offset})

    async def pin_commit(self, source: Source, commit: str) -> str:
        if self.order.run_id is None:
            return commit
        pin = Pin(repository_id=source.repository_id, branch=source.branch, commit=commit)
        return await self._ask("pin", pin) or commit

    async def pin_requirement(self, name: str, version: str) -> str:
        if self.order.run_id is None:
            return version
        return await self._ask("requirement", Requirement(name=name, version=version)) or version

    async def checked_out(self, commit: str, message: str) -> None:
        await self._ask("checkout", Checkout(commit=commit, message=message))

    async def settle_state(self, *, is_local: bool) -> str | None:
        return await self._ask("backend", Backend(is_local=is_local))

    async def keep_plan(self, plan: str) -> None:
        await self._ask("keep-plan", plan.encode())

    async def fetch_plan(self) -> str | None:
        return await self._ask("fetch-plan", b"")

    async def pause(self, last: LogPart) -> None:
        await self._conclude(None, last)

    async def finish(self, verdict: Verdict, last: LogPart) -> None:
        try:
            await self._conclude(verdict, last)
        except Refused as refused:
            await self._conclude(Verdict(reason="error", message=f"The task's result was refused. {refused}"), last)

    async def _conclude(self, verdict: Verdict | None, last: LogPart) -> None:
        if len(last.data) > _WITH_THE_STATUS_BYTES:
            await self.log(last)
            last = LogPart(last.offset + len(last.data), b"")
        await self._report("last", Last(offset=last.offset, data=last.data, verdict=verdict))

    async def _ask(self, what: str, sent: BaseModel | bytes) -> str | None:
        try:
            return await self._report(what, sent)
        except Refused as refused:
            raise JobFailed(f"The task cannot go on. {refused}") from refused

    async def _report(self, what: str, sent: BaseModel | bytes, **options: Any) -> str | None:
        async with self.link.turns:
            receipt = await self.link.call(f"/tasks/{self.order.task_id}/{what}", sent, Receipt, **options)
        if not receipt.is_own:
            raise Disowned
        # After a wait for the server, the next command must not start before the poll has brought a Stop.
        self.stop(self.order.key, receipt.stop)
        return receipt.value
