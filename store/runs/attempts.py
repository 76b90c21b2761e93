"""Reads a run's executions for showing them: all at first, and after that only those that can have changed."""

from collections.abc import Sequence
from types import SimpleNamespace

from sqlalchemy import bindparam, select

from store.runners.holdups import Holdups
from store.runs.executions import ORIGIN, SUBFLOW, UNFINISHED
from store.tables import approvals, executions, runs, tasks
from store.transaction import Row, Tx
from temporal_workflows.graph.paths import caller_of

Attempt = SimpleNamespace
"""The columns of `_LIGHT`, `holdup`: why its task does not get on, and `stopping`: whether its work outlives it."""

_LIGHT = (
    select(
        *executions.c["id", "run_id", "node_id", "path", "attempt", "is_call", "kept_from_run_id"],
        *executions.c["status", "reason", "why", "start", "end"],
        executions.c.message.label("error"),
        *(column.label(f"task_{column.name}") for column in tasks.c["id", "status", "end"]),
        tasks.c.log_size,
        *(column.label(f"approval_{column.name}") for column in approvals.c["id", "status"]),
        SUBFLOW.label("child_run_id"),
        select(runs.c.end).where(runs.c.parent_execution_id == ORIGIN).scalar_subquery().label("child_end"),
    )
    .outerjoin(tasks, tasks.c.execution_id == ORIGIN)
    .outerjoin(approvals, approvals.c.execution_id == executions.c.id)
    .where(~executions.c.is_call | UNFINISHED | SUBFLOW.is_not(None))
    .order_by(executions.c.id)
)
_CHOSEN = _LIGHT.where(executions.c.id.in_(bindparam("ids", expanding=True)))
_LATER = _LIGHT.where(executions.c.run_id == bindparam("run_id"), executions.c.id > bindparam("after"))
_WHOLE = _LATER.add_columns(*executions.c["resume_at", "callback_token", "config", "result"])


def of_nodes(tx: Tx, run_id: int, *, whole: bool) -> list[Attempt]:
    """Oldest first. `whole` adds their large columns."""
    rows = tx.all(_WHOLE if whole else _LATER, run_id=run_id, after=0)
    return [attempt for attempt in _described(tx, rows) if not attempt.is_call]


class Attempts:
    """Writes run one at a time, so no execution can appear with an id below one that has been read."""

    def __init__(self, run_id: int) -> None:
        self._run_id, self._last_id = run_id, 0
        self._open: dict[int, Attempt] = {}

    @property
    def has_live_task(self) -> bool:
        return any(map(_has_live_task, self._open.values()))

    def news(self, tx: Tx) -> list[Attempt]:
        """Those that are new or changed, oldest first. Calls that are unfinished or have a subflow are among them."""
        known = tx.all(_CHOSEN, ids=list(self._open)) if self._open else ()
        later = tx.all(_LATER, run_id=self._run_id, after=self._last_id)
        found = _described(tx, [*known, *later])
        news = [attempt for attempt in found if attempt != self._open.get(attempt.id)]
        self._open = {attempt.id: attempt for attempt in found if not attempt.end or attempt.stopping}
        self._last_id = later[-1].id if later else self._last_id
        return news


def _has_live_task(attempt: Attempt) -> bool:
    return bool(attempt.task_id and not attempt.task_end)


def _described(tx: Tx, rows: Sequence[Row]) -> list[Attempt]:
    names = rows[0]._fields if rows else ()
    found = [Attempt(**dict(zip(names, row, strict=True))) for row in rows]
    holdups = Holdups(tx).of_tasks([attempt.task_id for attempt in found if _has_live_task(attempt)])
    # A control node's own row stays running while a call of it waits, for a callback or a subflow.
    waits = {caller_of(call.path): call.why for call in reversed(found) if call.is_call and call.status == "waiting"}
    for attempt in found:
        attempt.holdup = holdups.get(attempt.task_id)
        is_alive = _has_live_task(attempt) or (attempt.child_run_id and not attempt.child_end)
        attempt.stopping = bool(attempt.end and is_alive)
        if attempt.status == "running":
            attempt.why = waits.get(attempt.path)
            attempt.status = "waiting" if attempt.why else "running"
    return found
