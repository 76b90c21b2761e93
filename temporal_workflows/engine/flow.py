"""The `flow` that a control node is given."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from temporal_workflows.engine.messages import PlannedNode, Step
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.stopping import stop_all, uninterrupted
from temporal_workflows.graph.paths import pass_prefix
from temporal_workflows.graph.shape import Branch
from temporal_workflows.nodes.contract import Control, Outcome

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
    passes: Counter[str] = field(default_factory=Counter)


class RunningFlow:
    def __init__(self, run: RunState, opener: Opener, control: type[Control], step: Step) -> None:
        self._run, self._opener, self._control, self._step = run, opener, control, step
        self._calls: dict[asyncio.Task[Any], None] = {}
        self._closed = False

    @property
    def branches(self) -> list[str]:
        return list(self._opener.labels)

    async def branch(self, label: str, /, **local: Any) -> Outcome:
        if self._control.branches is not None and label not in self._control.branches:
            raise ValueError(f'"{label}" is not one of the branches of "{self._control.kind}"')
        is_cleanup = label in self._control.cleanup_branches
        frame = Frame(
            Branch(self._opener.node.id, label),
            pass_prefix(self._step.path, label, self._opener.passes[label]),
            self._step.cleanup or is_cleanup,
            {**self._step.scopes, self._opener.node.key: local},
        )
        self._opener.passes[label] += 1
        self._stop_if_over(cleanup=frame.cleanup)
        work = self._opener.run_pass(frame)
        outcome = await (self._clean_up(work) if is_cleanup else self._tracked(work))
        # A pass that Stop cut short must not be taken for one that failed.
        self._stop_if_over(cleanup=frame.cleanup)
        return outcome

    async def close(self) -> None:
        """Stop whatever the node left running."""
        self._closed = True
        calls = list(self._calls)
        cleanups = [call for call in calls if call in self._run.cleanups]
        try:
            await stop_all(call for call in calls if call not in self._run.cleanups)
        finally:
            if cleanups:
                await uninterrupted(asyncio.gather(*cleanups, return_exceptions=True))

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
