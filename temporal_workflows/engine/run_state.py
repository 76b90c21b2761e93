"""What every node of one run shares: its limits, and whether and why it is ending early."""

import asyncio
from typing import Any

from temporal_workflows import limits
from temporal_workflows.engine.catch_up import CatchUp
from temporal_workflows.engine.messages import Step
from temporal_workflows.engine.runtime import Runtime
from temporal_workflows.engine.store_link import StoreLink
from temporal_workflows.engine.waiting import Waiters
from temporal_workflows.nodes.contract import Failure

# Clean-up may go past the limits by this much. That is still short of Temporal's own.
_CLEANUP_ALLOWANCE = 1.1


class RunState:
    def __init__(self, run_id: int, runtime: Runtime) -> None:
        self.runtime = runtime
        self.store = StoreLink(run_id, runtime)
        self.waiters = Waiters()
        self.catch_up = CatchUp(runtime)
        self.graph_key: str | None = None
        self.defers_stop = False
        self.error: Failure | None = None
        """The first failure of the main flow."""
        self.output: Any = None
        self.halted = False
        self.cleanup_expired = False
        self.cleanups: dict[asyncio.Task[Any], None] = {}
        """The clean-up branches under way, in the order that they began."""
        self.signal_bytes = 0
        self.executions = 0

    def fail(self, error: Failure | None) -> None:
        self.error = self.error or error

    def end(self, error: Failure | None, output: Any) -> None:
        """The first ending stands. It cannot erase a failure of the main flow."""
        if not self.is_over_for(cleanup=False):
            self.halted, self.output = True, output
            self.fail(error)

    def is_over_for(self, *, cleanup: bool) -> bool:
        # The SDK can swallow a cancel that lands with a completion, so ask for it each time.
        stopping = self.halted or (self.runtime.is_cancelled() and not self.defers_stop)
        return self.cleanup_expired if cleanup else stopping

    def halt(self, error: Failure) -> None:
        self.fail(error)
        self.halted = True

    def admit(self, step: Step) -> None:
        """Call before each activity of a node. Stops the node where the run may not go on."""
        if limit := self._limit_reached(_CLEANUP_ALLOWANCE if step.cleanup else 1):
            self.halt(Failure(step.path, "error", f"The run reached its limit of {limit}."))
            raise asyncio.CancelledError
        if self.is_over_for(cleanup=step.cleanup):
            raise asyncio.CancelledError

    def _limit_reached(self, allowance: float) -> str | None:
        history = self.runtime.history()
        if self.executions > limits.EXECUTIONS * allowance:
            return f"{limits.EXECUTIONS:,} node executions"
        if history.events > limits.HISTORY_EVENTS * allowance:
            return f"{limits.HISTORY_EVENTS:,} history events"
        if history.size > limits.HISTORY_BYTES * allowance:
            by_signals = self.signal_bytes // limits.MB
            cause = f", of which signals sent to its workflow took {by_signals} MB" if by_signals else ""
            return f"{limits.HISTORY_BYTES // limits.MB} MB of history{cause}"
        return None
