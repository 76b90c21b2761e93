from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from activities.engine.context import BuiltIn, EngineContext
from activities.nodes.task_checks import HostNames, task_problems
from activities.nodes.task_queueing import queue_for_node
from store import changes
from store.tasks import logs, rows
from store.tasks.statuses import WITH_RUNNER
from store.transaction import Row
from temporal_workflows.graph.model import Problem, SurveyInput, TaskParams
from temporal_workflows.marks import marks
from temporal_workflows.nodes.contract import Failed, Site, Suspend

# A task that is not running after this long gives up its activity, and wakes the workflow when it ends.
_PATIENCE_SECONDS = 5
_LOG_TAIL_BYTES = 4096


class Task(BuiltIn):
    """Runs a task template. Its result is the task's outputs."""

    kind, title, group = "task", "Task", "core"
    keeps_own_time, exchanges_outputs, waits = True, True, False

    class Config(BaseModel):
        template_id: Annotated[int, marks(on_node=True, verbatim=True, refers_to="template")]
        task_params: Annotated[TaskParams, marks(on_node=True, verbatim=True)] = TaskParams()
        survey_inputs: Annotated[list[SurveyInput], marks(on_node=True, verbatim=True)] = []
        inputs: dict[str, Any] = Field(default={}, description="Values for survey variables. They beat edges.")
        limit: HostNames = Field(default=[], description="Names of Ansible hosts or groups.")

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        return task_problems(config, site)

    async def run(self, ctx: EngineContext, config: Config) -> Any:
        with ctx.db.changes.watch(changes.task_ended(ctx.execution.id)) as watch:
            task_id = await ctx.db.write(queue_for_node, ctx, config)
            while True:
                await watch.changed(_PATIENCE_SECONDS)
                task: Row = await ctx.db.read(rows.by_id, task_id)
                if task.end is not None:
                    return await self._result(ctx, task)
                if task.status not in WITH_RUNNER:
                    return Suspend(task_id, why="It waits for its task.")

    async def resume(self, ctx: EngineContext, config: Config, state: Any, event: Any) -> Any:
        return await self._result(ctx, await ctx.db.read(rows.by_id, state))

    async def _result(self, ctx: EngineContext, task: Row) -> Any:
        if task.status == "success":
            return task.artifacts["values"] if task.artifacts else {}
        tail = await ctx.db.read(logs.tail, task, _LOG_TAIL_BYTES)
        result = {"exit_code": task.exit_code, "log_tail": tail.decode(errors="replace").replace("\0", "")}
        raise Failed(task.failure, result=result, reason=task.reason)
