"""What Temporal is owed. Each message commits with its cause, so a crash can only delay it."""

from collections.abc import Collection, Sequence
from typing import Literal

from sqlalchemy import bindparam, select

from store import changes
from store.tables import outbox, runs
from store.transaction import Row, Tx

Action = Literal["start", "wake", "cancel", "terminate"]

_PENDING = (
    select(outbox, *runs.c["temporal_workflow_id", "revision_id", "revision_digest"])
    .join(runs, runs.c.id == outbox.c.run_id)
    .where(outbox.c.run_id.not_in(bindparam("busy", expanding=True)))
    .order_by(outbox.c.id)
    .limit(500)
)
_CONFIRM = outbox.delete().where(outbox.c.id.in_(bindparam("ids", expanding=True)))


def send(tx: Tx, run_id: int, action: Action, path: str | None = None) -> None:
    tx.insert(outbox, run_id=run_id, action=action, path=path)
    tx.announce(changes.OUTBOX)


def pending(tx: Tx, busy_runs: Collection[int]) -> Sequence[Row]:
    """Oldest first."""
    return tx.all(_PENDING, busy=list(busy_runs))


def confirm(tx: Tx, ids: Sequence[int]) -> None:
    tx.run(_CONFIRM, ids=ids)
