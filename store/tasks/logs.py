"""A task's log: its bytes as they were written, in chunks that are known by their position."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, select

from store import changes
from store.tables import log_chunks
from store.tasks import rows
from store.transaction import Row, Tx

_ALWAYS_STORED_BYTES = 64 * 1024
_SHARE_OF_THE_ROOM = 0.25
_NO_ROOM = b"Output is missing here: the database's disk has too little room for it. The task goes on.\n"

_OF_TASK = log_chunks.c.task_id == bindparam("task_id")
_HOLDING = select(func.max(log_chunks.c.position)).where(_OF_TASK, log_chunks.c.position <= bindparam("at"))
_FROM = (
    select(log_chunks)
    .where(_OF_TASK, log_chunks.c.position >= _HOLDING.correlate(None).scalar_subquery())
    .where(log_chunks.c.position < bindparam("until"))
    .order_by(log_chunks.c.position)
)


def extend(tx: Tx, task: Row, offset: int = 0, output: bytes = b"", notice: str = "") -> dict[str, Any]:
    """Store the runner's output from `offset` of its file, then a line of Signalbox's own.

    Output that is stored already is dropped, so a report can be repeated. Returns the task's changed columns.
    """
    if output and offset > task.log_shipped:
        raise ValueError(f"The log of task #{task.id} has {task.log_shipped} bytes, and got a part from {offset}")
    data = output = output[task.log_shipped - offset :]
    if output and not _fits(tx, task.log_size + len(output)):
        data = b"" if tail(tx, task, len(_NO_ROOM)) == _NO_ROOM else _as_own_line(tx, task, b"", _NO_ROOM)
    if notice:
        data = _as_own_line(tx, task, data, f"{notice}\n".encode())
    if data:
        tx.insert(log_chunks, task_id=task.id, position=task.log_size, time=tx.now, data=data)
        tx.announce(changes.log_grew(task.id))
    return {"log_size": task.log_size + len(data), "log_shipped": task.log_shipped + len(output)}


def _fits(tx: Tx, log_size: int) -> bool:
    """One log may take a share of the room, so that a runaway one leaves some for the next."""
    return log_size <= _ALWAYS_STORED_BYTES or log_size <= tx.room_for_logs() * _SHARE_OF_THE_ROOM


def _as_own_line(tx: Tx, task: Row, data: bytes, line: bytes) -> bytes:
    before = data or tail(tx, task, 1)
    return data + (b"" if before[-1:] in (b"", b"\n") else b"\n") + line


def append(tx: Tx, task_id: int, offset: int, output: bytes) -> None:
    task = rows.brief(tx, task_id)
    if task and task.end is None:
        rows.update(tx, task, **extend(tx, task, offset, output))


def chunks(tx: Tx, task_id: int, position: int, size: int) -> Sequence[Row]:
    """From the chunk that holds `position`, until at least `size` bytes past it are there."""
    return tx.all(_FROM, task_id=task_id, at=position, until=position + size)


def tail(tx: Tx, task: Row, size: int) -> bytes:
    if not task.log_size:
        return b""
    found = chunks(tx, task.id, max(task.log_size - size, 0), size)
    return b"".join(chunk.data for chunk in found)[-size:]
