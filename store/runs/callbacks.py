"""Callback URLs. Each execution has its own, and it takes one POST."""

from typing import Any

from sqlalchemy import bindparam, select

from store.runs import executions
from store.tables import executions as execution_table
from store.transaction import Row, Tx
from temporal_workflows.errors import Conflict, NotFound

_BY_TOKEN = select(execution_table).where(execution_table.c.callback_token == bindparam("token"))


def holder(tx: Tx, token: str) -> Row:
    if execution := tx.first(_BY_TOKEN, token=token):
        return execution
    raise NotFound("There is no such callback.")


def accept(tx: Tx, token: str, event: Any) -> None:
    execution = holder(tx, token)
    if execution.called_back:
        raise Conflict("This callback has been received already.")
    if execution.end is not None or executions.has_expired(tx, execution):
        raise Conflict("This callback is too late: its node no longer waits for it.")
    executions.deliver(tx, execution.id, event, called_back=True)


def take_over(tx: Tx, token: str, execution_id: int) -> None:
    """Move a control node's callback, with any event that came early, to the call that waits for it."""
    previous = holder(tx, token)
    if previous.id == execution_id:
        return
    if previous.is_call:
        raise Conflict("A node can wait for its callback only once.")
    executions.update(tx, previous.id, callback_token=None, has_event=False)
    moved = {"called_back": previous.called_back, "has_event": previous.has_event, "event": previous.event}
    executions.update(tx, execution_id, callback_token=token, **moved)
