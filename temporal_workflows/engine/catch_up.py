"""How a workflow that was started again finds the place where its run stands.

It walks the graph from the start, and the store answers each step that has ended. Joins, races and loops depend on
which step ended first, so the answers are handed on one at a time, in the stored order. Nothing is cancelled or begun
until they are used up: a branch that was not entered again could not run its clean-up.
"""

import asyncio
import hashlib
import heapq
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Literal, NamedTuple

from temporal_workflows.engine.runtime import Runtime

RECALL, REENTER = "recall", "reenter"

# These turns come after those of all stored results, which are numbered from 0.
ENDINGS, STOP, NEW_WORK = range(10**9, 10**9 + 3)


def key_of(*parts: Any) -> str:
    """A short digest, since the paths of a large run would not fit in one payload."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


class StoredStep(NamedTuple):
    state: Literal["ended", "entered", "unsettled"]
    """It has a result; it is a control node that must be run again; or it is under way or was cut off."""
    turn: int
    age: float
    """Seconds since it ended, if it has a result, and otherwise since it began."""
    counts: dict[str, int]
    """For a control node's failed attempt: by label, the number of the next attempt's first pass."""


@dataclass(frozen=True)
class Past:
    """What the store has of a run. It leaves out what lies inside a control node that has a result."""

    steps: dict[str, StoredStep] = field(default_factory=dict)
    """By the key of its path and attempt."""
    calls: dict[str, list[int]] = field(default_factory=dict)
    """The numbers of a control node's calls, by the key of its path and attempt and their config."""
    executions: int = 0


class CatchUp:
    """With no past, as in a run's first workflow, it does nothing and never yields."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._past = runtime, Past()
        self._waiting: list[tuple[int, int, asyncio.Event]] = []
        self._arrivals, self._questions = count(), 0
        self._giving_turns: asyncio.Task[None] | None = None

    def begin(self, past: Past) -> None:
        self._past, self._giving_turns = past, asyncio.create_task(self._give_turns())

    def stored(self, path: str, attempt: int) -> StoredStep | None:
        return self._past.steps.get(key_of(path, attempt)) if self._past.steps else None

    def stored_call(self, path: str, attempt: int, config: Any) -> int | None:
        """The number of such a call, each once. Passes that run side by side make their calls in no fixed order."""
        numbers = self._past.calls.get(key_of(path, attempt, config)) if self._past.calls else None
        return numbers.pop(0) if numbers else None

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Nobody gets a turn while a stored step is being read."""
        self._questions += 1
        try:
            yield
        finally:
            self._questions -= 1

    async def wait_for(self, turn: int) -> None:
        if self._giving_turns:
            heapq.heappush(self._waiting, (turn, next(self._arrivals), given := asyncio.Event()))
            await given.wait()

    async def _give_turns(self) -> None:
        """A condition is looked at only when every task is blocked, so each turn has had all its effects by then."""
        while True:
            await self._runtime.until(lambda: bool(self._waiting) and not self._questions)
            heapq.heappop(self._waiting)[-1].set()
