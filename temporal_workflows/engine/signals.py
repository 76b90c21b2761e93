"""Where signals queue. Anyone who reaches Temporal can send anything, so the store judges them."""

import asyncio
import json
from collections.abc import Sequence
from datetime import timedelta

from temporalio import workflow
from temporalio.api.common.v1 import Payload

from temporal_workflows.engine.messages import EVERY_PATH, WAKE_SIGNAL
from temporal_workflows.engine.run_state import RunState
from temporal_workflows.engine.runtime import RETRY
from temporal_workflows.engine.signal_messages import HEAR_SIGNALS, SIGNAL_BYTES, Hearing, Received, Ruling

_BATCH = 100
_TIMEOUT = timedelta(seconds=60)


def body_of(arguments: Sequence[Payload]) -> str:
    """The text of a signal's one argument. Empty for anything else."""
    is_fit = len(arguments) == 1 and len(arguments[0].data) <= SIGNAL_BYTES
    return arguments[0].data.decode(errors="replace") if is_fit else ""


class SignalQueue:
    """One batch is heard at a time, by a local activity: that adds one event to the history, and no copy of them."""

    def __init__(self, run: RunState) -> None:
        self._run, self._waiters = run, run.waiters
        self._count = 0
        self._filling: Hearing | None = None

    def receive(self, name: str, arguments: Sequence[Payload]) -> None:
        """Never raises: an exception in a handler would wedge the run."""
        self._run.signal_bytes += sum(argument.ByteSize() for argument in arguments)
        if name == WAKE_SIGNAL:
            paths, steps = _paths(arguments), self._waiters.steps
            self._wake(list(steps) if EVERY_PATH in paths else [path for path in paths if path in steps])
        elif _store_hears_signals():
            self._count += 1
            self._batch().signals.append(Received(self._count, name, body_of(arguments)))

    def _wake(self, paths: list[str]) -> None:
        """A needless wake-up costs the history ten events. After a few of them, the store is asked first."""
        if paths and self._waiters.are_woken_needlessly and _store_hears_signals():
            batch = self._batch()
            batch.wakes[:] = dict.fromkeys([*batch.wakes, *paths])
        else:
            self._waiters.wake(paths)

    def _batch(self) -> Hearing:
        if self._filling is None or len(self._filling.signals) == _BATCH:
            self._filling = Hearing(self._run.store.run_id, [], [])
            self._waiters.hearing = asyncio.create_task(self._hear(self._filling, self._waiters.hearing))
        return self._filling

    async def _hear(self, batch: Hearing, earlier: asyncio.Task[None] | None) -> None:
        if earlier:
            await earlier
        if batch is self._filling:
            self._filling = None
        ruling: Ruling = await workflow.execute_local_activity(
            HEAR_SIGNALS,
            batch,
            result_type=Ruling,
            start_to_close_timeout=_TIMEOUT,
            retry_policy=RETRY,
            summary="Check signals",
        )
        self._waiters.wake(ruling.due)


def _store_hears_signals() -> bool:
    return workflow.patched("signed-signals")


def _paths(arguments: Sequence[Payload]) -> list[str]:
    try:
        return [path for path in json.loads(arguments[0].data) if isinstance(path, str)]
    except Exception:
        return []
