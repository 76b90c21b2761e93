import asyncio
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel

from temporal_workflows.graph.model import Problem
from temporal_workflows.nodes.contract import BuiltInControl, Failed, Failure, Flow, Outcome, Record, Site

# The statuses of a branch that decide the outcome at once.
_DECISIVE = {"all": ("failed",), "any": ("success",), "race": ("success", "failed"), "all_settled": ()}


class Parallel(BuiltInControl):
    """Runs its branches together, and stops the rest once the outcome is decided. It gives each one's status."""

    kind, title, group = "parallel", "Parallel", "control"
    branches = None
    Result = dict[str, str]

    class Config(BaseModel):
        mode: Literal["all", "any", "race", "all_settled"] = "all"

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        if not site.branches:
            yield site.problem("It needs at least one branch.")

    async def run(self, flow: Flow, config: Config) -> dict[str, str]:
        finished: asyncio.Queue[asyncio.Task[Outcome]] = asyncio.Queue()
        labels = {asyncio.create_task(flow.branch(label)): label for label in flow.branches}
        for task in labels:
            task.add_done_callback(finished.put_nowait)
        statuses = dict.fromkeys(flow.branches, "stopped")
        error: Failure | None = None
        for _ in labels:
            outcome = (task := await finished.get()).result()
            statuses[labels[task]] = outcome.status
            error = error or outcome.error
            if outcome.status in _DECISIVE[config.mode]:
                error = outcome.error
                break
        if error and config.mode != "all_settled":
            raise Failed(error, result=statuses)
        return statuses

    @classmethod
    def passes_due(cls, config: Config, record: Record, label: str) -> int:
        return 1

    @classmethod
    def has_succeeded(cls, config: Config, record: Record, result: Any) -> bool:
        if not isinstance(result, dict) or result.keys() != set(record.branches):
            return False
        ended = [status for status in result.values() if status != "stopped"]
        if any(status != "stopped" and record.passes(label) != [status] for label, status in result.items()):
            return False
        if config.mode in ("any", "race"):
            return "success" in ended
        return len(ended) == len(result) and (config.mode == "all_settled" or "failed" not in ended)
