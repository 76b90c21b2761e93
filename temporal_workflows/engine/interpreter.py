"""Runs the main flow and every branch. It knows actions and control nodes, and no kind."""

import asyncio
from itertools import count

from temporal_workflows.engine.controls import run_control
from temporal_workflows.engine.flow import Frame, Opener
from temporal_workflows.engine.messages import PlannedNode, Progress, Step, Topology
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.steps import StepDriver
from temporal_workflows.engine.stopping import stop_all
from temporal_workflows.graph.scheduler import Schedule, Start
from temporal_workflows.graph.shape import Shape
from temporal_workflows.nodes.contract import Control, NodeTypes, Outcome

_STOPPED = Outcome("stopped")


class Interpreter:
    def __init__(self, run: RunState, topology: Topology, types: NodeTypes) -> None:
        self._run, self._types = run, types
        self._nodes = {node.id: node for node in topology.nodes}
        self._shape = Shape(self._nodes, topology.links)
        self._any_joins = {node.id for node in topology.nodes if node.any_join}

    async def run_pass(self, frame: Frame) -> Outcome:
        """A failure cancels nothing beside it. The pass fails with its first failure that is not allowed."""
        schedule = Schedule(self._shape, self._any_joins, frame.branch)
        running: dict[asyncio.Task[Outcome], PlannedNode] = {}
        finished: asyncio.Queue[asyncio.Task[Outcome]] = asyncio.Queue()
        starts, cut_short, error = schedule.begin(), False, None
        try:
            while starts or running:
                # Temporal hands out activities in order, and an approval must not open behind hundreds of tasks.
                for start in sorted(starts, key=lambda start: not self._nodes[start.node].waits):
                    task = asyncio.create_task(self._run_node(start, frame))
                    task.add_done_callback(finished.put_nowait)
                    running[task] = self._nodes[start.node]
                task = await finished.get()
                node, outcome = running.pop(task), _STOPPED if task.cancelled() else task.result()
                if outcome.status == "stopped":
                    cut_short = True
                elif not node.allow_failure:
                    error = error or outcome.error
                if frame.branch is None:
                    self._run.fail(error)
                starts = schedule.finish(node.id, outcome.status)
        except asyncio.CancelledError:
            await stop_all(running)
            raise
        if error:
            return Outcome("failed", error, frame.prefix)
        return Outcome("stopped" if cut_short else "success", path=frame.prefix)

    async def _run_node(self, start: Start, frame: Frame) -> Outcome:
        node = self._nodes[start.node]
        opener = Opener(node, self._shape.labels(node.id), self.run_pass) if node.control else None
        path, catch_up = frame.prefix + node.key, self._run.catch_up
        for attempt in count(1):
            step = Step(self._run.store.run_id, node.id, path, attempt, start.edge, frame.cleanup, frame.scopes)
            progress = await self._attempt(node, step, opener)
            reason = progress.error.reason if progress.error and not progress.is_kept else None
            if not node.retry or (delay := node.retry.delay_after(attempt, reason)) is None:
                break
            if stored := catch_up.stored(path, attempt):
                delay = 0 if catch_up.stored(path, attempt + 1) else max(delay - stored.age, 0)
                if opener:
                    opener.counts.update(stored.counts)
            if delay:
                await self._run.runtime.sleep(delay, f"retry {path}")
        assert progress.status not in ("running", "waiting")
        return Outcome(progress.status, progress.error, path)

    async def _attempt(self, node: PlannedNode, step: Step, opener: Opener | None) -> Progress:
        store = self._run.store
        self._run.executions += not self._run.catch_up.stored(step.path, step.attempt)
        lane = store.answer_lane if opener else store.quick_lane if node.waits else store.work_lane
        driver = StepDriver(self._run, step, lane)
        async with driver.cut_off_if_stopped():
            progress = await driver.drive()
            if opener and progress.status == "running":
                control = self._types[node.control or ""]
                assert issubclass(control, Control)
                progress = await run_control(self._run, opener, control, step, progress)
        return progress
