"""The workflow's only way to the store: a few activities, each safe to repeat."""

import asyncio
from dataclasses import replace

from temporal_workflows.engine import messages
from temporal_workflows.engine.catch_up import RECALL, REENTER, Past
from temporal_workflows.engine.messages import EVALUATE, Call, Closing, Progress, RunEnding, Step, Topology
from temporal_workflows.engine.runtime import Runtime
from temporal_workflows.values.json_values import size

# Temporal allows 2,000 pending activities, and 4 MiB of commands from one workflow task.
_LANE_WIDTH = 500
_BULKY_BYTES = 1024
_BULKY_LANE_WIDTH = 4
# An answer can be 256 KB, and those under way must fit between our limit of history and Temporal's.
_ANSWER_LANE_WIDTH = 16
_CUT_OFF_BATCH = 200


class StoreLink:
    """Activities are never cancelled through Temporal, whose cancel is slow and can skip their code.

    To stop a node, `cut_off` ends it in SQL. Its activity sees that, and returns.
    """

    def __init__(self, run_id: int, runtime: Runtime) -> None:
        self.run_id, self._start = run_id, runtime.start_activity
        # Separate lanes keep an approval from queueing behind hundreds of long tasks.
        self.work_lane = asyncio.Semaphore(_LANE_WIDTH)
        self.quick_lane = asyncio.Semaphore(_LANE_WIDTH)
        self.answer_lane = asyncio.Semaphore(_ANSWER_LANE_WIDTH)
        """For what brings a value back: a control node's config, or an expression's."""
        self._bulky_lane = asyncio.Semaphore(_BULKY_LANE_WIDTH)
        self._to_cut: list[Step] = []
        self._cutting: asyncio.Task[None] | None = None

    def lane_for(self, call: Call, *, quick: bool) -> asyncio.Semaphore:
        if size(call.config) > _BULKY_BYTES:
            return self._bulky_lane
        if call.action == EVALUATE:
            return self.answer_lane
        return self.quick_lane if quick else self.work_lane

    def load(self) -> asyncio.Future[Topology]:
        """For a run that an earlier release started. Its history is from before answers had a lane of their own."""
        self.answer_lane = self.quick_lane
        return self._start(messages.LOAD_RUN, self.run_id, Topology, "Load the graph")

    def recall(self) -> asyncio.Future[Past]:
        return self._start(RECALL, self.run_id, Past, "Read where the run stands")

    def reenter(self, step: Step) -> asyncio.Future[Progress]:
        return self._start(REENTER, step, Progress, step.path)

    def advance(self, step: Step, lane: asyncio.Semaphore) -> asyncio.Future[Progress]:
        return self._start(messages.ADVANCE_NODE, step, Progress, step.path, is_work=lane is self.work_lane)

    async def close(self, closing: Closing) -> Progress:
        async with self._bulky_lane if size(closing.result) > _BULKY_BYTES else self.quick_lane:
            progress: Progress = await self._start(messages.CLOSE_CONTROL, closing, Progress, closing.step.path)
            return progress

    def cut_off(self, step: Step) -> asyncio.Future[None]:
        """Ends once the step's processes are dead. Steps that are stopped together share one activity."""
        if self._cutting is None or len(self._to_cut) == _CUT_OFF_BATCH:
            self._to_cut = []
            self._cutting = asyncio.create_task(self._cut_off_batch(self._to_cut))
        self._to_cut.append(replace(step, scopes={}, call=step.call and Call(step.call.action, {})))
        return self._cutting

    async def _cut_off_batch(self, steps: list[Step]) -> None:
        if steps is self._to_cut:
            self._cutting = None
        more = f" and {len(steps) - 1} more" if steps[1:] else ""
        await self._start(messages.CUT_OFF, steps, None, f"Stop {steps[0].path}{more}")

    def stop_run(self) -> asyncio.Future[None]:
        return self._start(messages.STOP_RUN, self.run_id, None, "Stop the run")

    def reach(self) -> asyncio.Future[None]:
        """Ends once the store answers."""
        return self._start(messages.REACH_STORE, self.run_id, None, "Check that the store answers")

    def finish(self, ending: RunEnding) -> asyncio.Future[str]:
        return self._start(messages.FINISH_RUN, ending, str, "Finish the run")
