"""What Temporal is owed. Each message commits with its cause, so a crash can only delay it."""

import uuid
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Literal

from sqlalchemy import bindparam, select

from store import changes
from store.tables import outbox, runs
from store.transaction import Row, Tx

Action = Literal["start", "restart", "wake", "cancel", "terminate"]

_CLAIM = timedelta(seconds=10)
_CLAIMED = outbox.alias()
_WITH_OTHERS = select(_CLAIMED.c.run_id).where(
    _CLAIMED.c.courier != bindparam("courier"), _CLAIMED.c.claimed_until > bindparam("now")
)
_PENDING = (
    select(outbox, *runs.c["temporal_workflow_id", "revision_id", "revision_digest", "last_wake"])
    .join(runs, runs.c.id == outbox.c.run_id)
    .where(outbox.c.run_id.not_in(bindparam("busy", expanding=True)), outbox.c.run_id.not_in(_WITH_OTHERS))
    .order_by(outbox.c.id)
    .limit(500)
)
_CONFIRM = outbox.delete().where(outbox.c.id.in_(bindparam("ids", expanding=True)))


def send(tx: Tx, run_id: int, action: Action, path: str | None = None) -> None:
    tx.insert(outbox, run_id=run_id, action=action, path=path, created=tx.now)
    tx.announce(changes.OUTBOX)


def is_owed(tx: Tx, run_id: int, action: Action) -> bool:
    return bool(tx.first(select(outbox.c.id).where(outbox.c.run_id == run_id, outbox.c.action == action)))


def pending(tx: Tx, courier: str, busy_runs: Collection[int]) -> Sequence[Row]:
    """Oldest first. A run's messages stay in order because only one courier at a time has any of them."""
    return tx.all(_PENDING, courier=courier, now=tx.now, busy=list(busy_runs))


def claim(tx: Tx, courier: str, ids: Sequence[int]) -> None:
    """It only spares Temporal repeats, which are harmless, so it lapses soon if its courier dies."""
    tx.run(outbox.update().where(outbox.c.id.in_(ids)).values(courier=courier, claimed_until=tx.now + _CLAIM))


def confirm(tx: Tx, ids: Sequence[int]) -> None:
    tx.run(_CONFIRM, ids=ids)


def note_wake(tx: Tx, run_id: int, request_id: str) -> None:
    """It is sent again from time to time. Temporal drops such a repeat, unless it has lost the first."""
    tx.run(runs.update().where(runs.c.id == run_id).values(last_wake=request_id))


def withdraw_wakes(tx: Tx, run_id: int, paths: Sequence[str]) -> None:
    """For a caller in the run's own workflow, which wakes these paths itself."""
    if paths:
        tx.run(outbox.delete().where(outbox.c.run_id == run_id, outbox.c.action == "wake", outbox.c.path.in_(paths)))
        # An older copy of the workflow would not know of this, so a wake-up follows all the same, later on.
        note_wake(tx, run_id, str(uuid.uuid4()))
