import asyncio
from collections.abc import Iterable, Mapping
from typing import Any

from activities.engine.context import BuiltIn, EngineContext
from activities.nodes.task.checks import task_problems
from activities.nodes.task.config import Config as TaskConfig
from activities.nodes.task.queueing import queue_for_node
from store.tasks import rows
from store.transaction import Tx
from temporal_workflows.graph.model import Problem
from temporal_workflows.nodes.contract import Site, Suspend

# A task that is not running after this long gives up its activity, and wakes the workflow when it ends.
_PATIENCE_SECONDS = 5


class Task(BuiltIn):
    """Runs a task template. Its result is the task's outputs."""

    kind, title, group = "task", "Task", "core"
    is_ended_by_store, exchanges_outputs, has_effects = True, True, True

    Config = TaskConfig

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        return task_problems(config, site)

    @classmethod
    def begin(cls, tx: Tx, ctx: EngineContext, config: TaskConfig) -> None:
        queue_for_node(tx, ctx, config)

    async def run(self, ctx: EngineContext, config: TaskConfig) -> Suspend:
        """The store ends the execution in the commit that ends its task, and this is then cancelled."""
        while True:
            await asyncio.sleep(_PATIENCE_SECONDS)
            if not await ctx.db.read(rows.is_with_runner, ctx.execution.id):
                return Suspend(why="It waits for its task.")
