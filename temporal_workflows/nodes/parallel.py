import asyncio
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel

from temporal_workflows.graph.model import Problem
from temporal_workflows.nodes.contract import Control, Failed, Failure, Flow, Outcome, Site

# The statuses of a branch that decide the outcome at once.
_DECISIVE = {"all": ("failed",), "any": ("success",), "race": ("success", "failed"), "all_settled": ()}


class Parallel(Control):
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
