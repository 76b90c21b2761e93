"""Brings stored times back after the clock was ahead, so that nothing waits for the wrong time to come again.

Records of what happened keep their times. Each time that something waits for is cut to the furthest that a right
clock could have given it.
"""

from datetime import timedelta

from sqlalchemy import select

from store import changes, tables
from store.chat.messages import MESSAGES_DUE
from store.people import guesses
from store.runs import executions, outbox
from store.tables import chat
from store.transaction import Tx
from store.triggers import due

SKEW = timedelta(minutes=1)
"""Less than this is a difference between machines, or an ordinary adjustment."""

_NOW, _HOUR = timedelta(0), timedelta(hours=1)
# Each with how far ahead it can rightly be, and how far ahead it is put otherwise.
_TIMES = (
    (tables.outbox.c.claimed_until, _NOW, _NOW),
    (tables.stations.c.seen, _NOW, _NOW),
    (tables.credentials.c.used, _NOW, _NOW),
    (tables.checkups.c.created, _NOW, _NOW),
    (tables.guesses.c.expires, guesses.WINDOW, guesses.WINDOW),
    (chat.link_codes.c.expires, _HOUR, _NOW),
    # A chat service can ask for a pause of up to an hour.
    (chat.leases.c.until, _HOUR, _NOW),
    (chat.messages.c.due, _HOUR, _NOW),
    (chat.messages.c.changed, _NOW, _NOW),
)


def correct(tx: Tx) -> None:
    """Safe to repeat, and changes nothing where the clock has been right."""
    for column, furthest, instead in _TIMES:
        tx.run(column.table.update().where(column > tx.now + furthest + SKEW).values({column: tx.now + instead}))
    _begin_waits_again(tx)
    due.bring_back(tx)
    tx.announce(changes.OUTBOX, MESSAGES_DUE)


def _begin_waits_again(tx: Tx) -> None:
    """A delay or a timeout that began in the future has its full length from now."""
    rows = tables.executions
    of_open_runs = rows.c.run_id.in_(select(tables.runs.c.id).where(tables.runs.c.end.is_(None)))
    for execution in tx.all(select(rows).where(of_open_runs, executions.UNFINISHED, rows.c.start > tx.now + SKEW)):
        times = {name: getattr(execution, name) for name in ("start", "deadline", "wait_until", "resume_at")}
        ahead = execution.start - tx.now
        executions.update(tx, execution.id, **{name: time - ahead for name, time in times.items() if time})
        outbox.send(tx, execution.run_id, "wake", execution.path)
