"""Runs one attempt of a control node, so that nothing it does can wedge the run."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from temporal_workflows.engine.catch_up import ENDINGS
from temporal_workflows.engine.flow import Opener, RunningFlow
from temporal_workflows.engine.messages import Closing, Progress, Step
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.stopping import ends_before, followed_by, stop_all, uninterrupted
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.contract import MESSAGE_LENGTH_IN_HISTORY, Control, Failed, Failure, as_failed
from temporal_workflows.nodes.results import storable, storable_or_none, timed_out


async def run_control(run: RunState, opener: Opener, control: type[Control], step: Step, opened: Progress) -> Progress:
    flow = RunningFlow(run, opener, control, step, opened.callback_url)
    try:
        running = followed_by(_run(flow, control, opened.value), flow.close)
        result = await _within_timeout(run, step, running, opener.node.timeout_seconds)
        closing = Closing(step, None, storable(result))
    except (Exception, asyncio.CancelledError) as error:
        # A cancellation that nobody asked for is the node's own fault, and must not pass for a stop.
        if isinstance(error, asyncio.CancelledError) and _is_being_stopped(run, step):
            raise
        failed = as_failed(error)
        failure = Failure(failed.origin or step.path, failed.reason, failed.message[:MESSAGE_LENGTH_IN_HISTORY])
        closing = Closing(step, failure, storable_or_none(failed.result))
    return await uninterrupted(asyncio.create_task(run.store.close(closing)))


def _is_being_stopped(run: RunState, step: Step) -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling()) or run.halted or run.is_over_for(cleanup=step.cleanup)


async def _within_timeout(run: RunState, step: Step, running: Coroutine[Any, Any, Any], seconds: int | None) -> Any:
    if seconds is None:
        return await running
    timer = asyncio.create_task(_time_out(run, step, seconds))
    work = asyncio.create_task(running)
    if not await followed_by(ends_before(work, timer), lambda: stop_all([work])):
        raise timed_out(seconds)
    return work.result()


async def _time_out(run: RunState, step: Step, seconds: float) -> None:
    if stored := run.catch_up.stored(step.path, step.attempt):
        seconds -= stored.age
    if seconds > 0:
        await run.runtime.sleep(seconds, f"{step.path} times out")
    await run.catch_up.wait_for(ENDINGS)


async def _run(flow: RunningFlow, control: type[Control], config: Any) -> Any:
    try:
        return await control().run(flow, parsed_config(control, config))
    except (SystemExit, KeyboardInterrupt) as error:
        raise Failed(f"The node raised {type(error).__name__}.", reason="error") from error
