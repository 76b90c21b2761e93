"""The `flow` that a control node is given."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Literal, TypeVar

from temporal_workflows.engine.catch_up import ENDINGS
from temporal_workflows.engine.messages import CHILD, EVALUATE, KEEP, SLEEP, WAIT, Call, PlannedNode, Step, action_name
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.steps import StepDriver
from temporal_workflows.engine.stopping import followed_by, stop_all, uninterrupted
from temporal_workflows.graph.paths import call_path, pass_prefix
from temporal_workflows.graph.shape import Branch
from temporal_workflows.nodes.contract import Action, Control, Failed, Failure, Outcome
from temporal_workflows.nodes.results import storable
from temporal_workflows.values.json_values import size

_INLINE_LOCALS_BYTES = 512
# A sleep this long is stored, so that its node shows as waiting. A shorter one is not worth an execution.
_NOTICEABLE_SECONDS = 5

T = TypeVar("T")


@dataclass(frozen=True)
class Frame:
    """One pass through the main flow or a branch."""

    branch: Branch | None = None
    prefix: str = ""
    cleanup: bool = False
    scopes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Opener:
    """A control node in one pass. Its counts span its attempts, so that no path is used twice."""

    node: PlannedNode
    labels: list[str]
    run_pass: Callable[[Frame], Coroutine[Any, Any, Outcome]]
    counts: dict[str, int] = field(default_factory=dict)

    def next_number(self, label: str) -> int:
        self.counts[label] = self.counts.get(label, 0) + 1
        return self.counts[label] - 1


class RunningFlow:
    def __init__(
        self, run: RunState, opener: Opener, control: type[Control], step: Step, callback_url: str | None
    ) -> None:
        self._run, self._opener, self._control, self._step = run, opener, control, step
        self._callback_url = callback_url
        self._frames: dict[str, Frame] = {}
        self._calls: dict[asyncio.Task[Any], None] = {}
        self._closed = False

    @property
    def branches(self) -> list[str]:
        return list(self._opener.labels)

    @property
    def callback_url(self) -> str:
        if self._callback_url is None:
            raise ValueError(f'"{self._control.kind}" must set `takes_callbacks = True` to have a callback URL')
        return self._callback_url

    async def branch(self, label: str, /, **local: Any) -> Outcome:
        if self._control.branches is not None and label not in self._control.branches:
            raise ValueError(f'"{label}" is not one of the branches of "{self._control.kind}"')
        is_cleanup = label in self._control.cleanup_branches
        frame = Frame(
            Branch(self._opener.node.id, label),
            pass_prefix(self._step.path, label, self._opener.next_number(label)),
            self._step.cleanup or is_cleanup,
            dict(self._step.scopes),
        )
        local = storable(local, "The branch's locals")
        self._frames[frame.prefix] = frame
        self._stop_if_over(cleanup=frame.cleanup)
        work = self._run_pass(frame, local)
        outcome = await (self._clean_up(work) if is_cleanup else self._tracked(work))
        # A pass that Stop cut short must not be taken for one that failed.
        self._stop_if_over(cleanup=frame.cleanup)
        return outcome

    async def evaluate(self, expression: str, *, within: Outcome | None = None) -> Any:
        if within is None:
            return await self._call(EVALUATE, {"expression": expression})
        frame = self._frames[within.path]
        config = {"expression": expression, "prefix": frame.prefix, "label": frame.branch and frame.branch.label}
        return await self._call(EVALUATE, config, scopes=frame.scopes)

    async def call(self, action: type[Action[Any]], /, **config: Any) -> Any:
        if action.cleans_up:
            step = self._next_step(action_name(action), config, cleanup=True)
            return await uninterrupted(asyncio.create_task(self._drive(step, quick=action.waits)))
        return await self._call(action_name(action), config, quick=action.waits)

    async def sleep(self, duration: timedelta | float) -> None:
        seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
        if seconds >= _NOTICEABLE_SECONDS and self._run.runtime.patched("sleep-is-a-call"):
            await self._call(SLEEP, {"seconds": seconds})
        else:
            await self._run.runtime.sleep(duration, self._step.path)

    async def wait(self, timeout: timedelta | None = None) -> Any:
        seconds = None if timeout is None else timeout.total_seconds()
        return await self._call(WAIT, {"token": self.callback_url.rpartition("/")[2], "seconds": seconds})

    async def child(self, workflow_id: int, inputs: Mapping[str, Any] | None = None) -> Any:
        return await self._call(CHILD, {"workflow_id": workflow_id, "inputs": dict(inputs or {})})

    async def end(self, status: Literal["success", "failed"] = "success", output: Any = None) -> None:
        failure = Failure(self._step.path, "failed", f'"{self._opener.node.key}" ended the run as failed.')
        await self._run.catch_up.wait_for(ENDINGS)
        self._run.end(None if status == "success" else failure, storable(output, "The run's output"))

    async def close(self) -> None:
        """Stop whatever the node left running."""
        await followed_by(self._run.catch_up.wait_for(ENDINGS), self._stop_calls)

    async def _stop_calls(self) -> None:
        self._closed = True
        await stop_all(self._calls, spare=self._run.cleanups)

    async def _run_pass(self, frame: Frame, local: dict[str, Any]) -> Outcome:
        """Locals go with every activity of the pass, so large ones are stored once and known by their path."""
        if size(local) > _INLINE_LOCALS_BYTES:
            step = self._next_step(KEEP, local, cleanup=frame.cleanup)
            await self._drive(step, quick=True)
            frame.scopes[self._opener.node.key] = step.path
        elif local:
            frame.scopes[self._opener.node.key] = local
        outcome = await self._opener.run_pass(frame)
        # No opener is left to pass this on, and a clean-up that failed must not hide behind `end`'s success.
        if frame.cleanup and not self._step.cleanup and self._run.halted and not self._opener.node.allow_failure:
            self._run.fail(outcome.error)
        return outcome

    async def _call(self, action: str, config: dict[str, Any], *, quick: bool = True, **place: Any) -> Any:
        self._stop_if_over(cleanup=self._step.cleanup)
        return await self._tracked(self._drive(self._next_step(action, config, **place), quick=quick))

    def _next_step(self, action: str, config: dict[str, Any], **place: Any) -> Step:
        step, catch_up, call = self._step, self._run.catch_up, Call(action, storable(config, "The call's config"))
        if (number := catch_up.stored_call(step.path, step.attempt, call.config)) is None:
            number = self._opener.next_number("")
            while catch_up.stored(call_path(step.path, number), step.attempt):
                number = self._opener.next_number("")
        return replace(step, path=call_path(step.path, number), call=call, **place)

    async def _drive(self, step: Step, *, quick: bool) -> Any:
        assert step.call
        driver = StepDriver(self._run, step, self._run.store.lane_for(step.call, quick=quick))
        async with driver.cut_off_if_stopped():
            progress = await driver.drive()
        if progress.error:
            raise Failed(progress.error.message, reason=progress.error.reason, result=progress.value)
        return progress.value

    def _stop_if_over(self, *, cleanup: bool) -> None:
        if self._closed or self._run.is_over_for(cleanup=cleanup):
            raise asyncio.CancelledError

    def _tracked(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._calls[task] = None
        task.add_done_callback(self._calls.pop)
        return task

    async def _clean_up(self, work: Coroutine[Any, Any, Outcome]) -> Outcome:
        task = self._tracked(work)
        self._run.cleanups[task] = None
        task.add_done_callback(self._run.cleanups.pop)
        return await uninterrupted(task)
