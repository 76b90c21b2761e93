import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, Field

from temporal_workflows.graph.model import Problem
from temporal_workflows.nodes.contract import BuiltInControl, Failed, Failure, Flow, Record, Site


class Caught(BaseModel, extra="forbid"):
    error: Failure


class Try(BuiltInControl):
    """Runs `body`, then `catch` if that failed, then `finally` whatever happened, Stop included."""

    kind, title, group = "try", "Try", "control"
    branches, cleanup_branches, branches_in_order = ("body", "catch", "finally"), ("finally",), True
    branch_locals, undoing_branches = {"catch": Caught}, ("catch",)

    class Config(BaseModel):
        recover: bool = Field(default=False, description="Succeed if `catch` does. A rollback is still a failure.")

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        if "body" not in site.branches:
            yield site.problem('It needs a "body" branch.')

    async def run(self, flow: Flow, config: Config) -> None:
        try:
            error = await self._attempt(flow, config)
        except asyncio.CancelledError:
            await flow.branch("finally")
            raise
        cleanup = await flow.branch("finally")
        if error := error or cleanup.error:
            raise Failed(error)

    async def _attempt(self, flow: Flow, config: Config) -> Failure | None:
        if (error := (await flow.branch("body")).error) is None:
            return None
        caught = await flow.branch("catch", error=asdict(error))
        return caught.error if config.recover else error

    @classmethod
    def passes_due(cls, config: Config, record: Record, label: str) -> int:
        return int(label != "catch" or record.passes("body") == ["failed"])

    @classmethod
    def has_succeeded(cls, config: Config, record: Record, result: Any) -> bool:
        recovers = config.recover and record.passes("body") == ["failed"]
        return record.passes("catch" if recovers else "body") == record.passes("finally") == ["success"]
