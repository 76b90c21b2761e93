"""A run from its first node to its final status, clean-up included."""

import asyncio

from temporal_workflows import limits
from temporal_workflows.engine.catch_up import STOP, Past, key_of
from temporal_workflows.engine.flow import Frame
from temporal_workflows.engine.interpreter import Interpreter
from temporal_workflows.engine.messages import CUT_SHORT, RunEnding, Topology
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.stopping import ends_before, stop_all
from temporal_workflows.nodes.contract import Failure, NodeTypes

_TICK_SECONDS = 10
_PATHS_NAMED = 3


async def run_to_its_end(run: RunState, topology: Topology, types: NodeTypes, past: Past | None = None) -> str:
    run.graph_key = key_of(topology.links)
    main = asyncio.create_task(Interpreter(run, topology, types).run_pass(Frame()))
    if past:
        run.catch_up.begin(past)
        run.executions, run.defers_stop = past.executions, True
        await run.catch_up.wait_for(STOP)
        run.defers_stop = False
    await run.runtime.until(lambda: main.done() or run.is_over_for(cleanup=False))
    await _wind_down(run, main)
    executions = run.executions if run.is_over_for(cleanup=False) else None
    return await run.store.finish(RunEnding(run.store.run_id, run.error, run.output, executions))


async def _wind_down(run: RunState, main: asyncio.Task[object]) -> None:
    main.cancel()
    if run.runtime.is_cancelled():
        await run.store.stop_run()
    # The clock of the clean-up starts with its first branch, after the stopped tasks have had their grace.
    await run.runtime.until(lambda: main.done() or bool(run.cleanups))
    if not main.done():
        if not await ends_before(main, asyncio.create_task(_time_for_cleanup(run))):
            run.error = _cut_short(run)
        run.cleanup_expired = True
        await stop_all([*run.cleanups, main])
    if not main.cancelled():
        main.result()


async def _time_for_cleanup(run: RunState) -> None:
    """Temporal's timers run on through an outage. A chain of short ones stands still, and loses one link at most."""
    if not run.runtime.patched("clean-up-in-ticks"):
        return await run.runtime.sleep(limits.CLEANUP_SECONDS, "Clean-up times out")
    for left in range(limits.CLEANUP_SECONDS, 0, -_TICK_SECONDS):
        # Between two branches, the run only waits for a stopped task, whose runner may be away.
        await run.runtime.until(lambda: bool(run.cleanups))
        await run.runtime.sleep(min(left, _TICK_SECONDS), f"Clean-up has {left} s left")
        await asyncio.shield(run.store.reach())
    return None


def _cut_short(run: RunState) -> Failure:
    """It replaces an earlier failure, which has its node to show it."""
    paths = [f'"{path}"' for path in run.waiters.steps][:_PATHS_NAMED]
    where = f", at {', '.join(paths)}" if paths else ""
    earlier = f" Before that, the run had failed: {run.error}" if run.error else ""
    return Failure("", "timeout", f"{CUT_SHORT} by its limit of {limits.CLEANUP_SECONDS} s{where}.{earlier}")
