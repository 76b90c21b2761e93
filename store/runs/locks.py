"""Project-wide locks. A claim lasts until its node gives it up or its run ends, and neither outruns a process."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from sqlalchemy import ColumnElement, bindparam, select

from store import changes
from store.runs import executions, runs
from store.tables import executions as execution_table
from store.tables import lock_claims as claims
from store.tables import runs as run_table
from store.tables import workflows
from store.transaction import Row, Tx
from temporal_workflows.nodes.contract import Failed, Suspend

IfBusy = Literal["wait", "skip", "fail"]

# Each change of holder is written to this many waiters, and not to a whole queue of any length.
_TOLD_OF_HOLDER = 20

_WAITS = claims.c.holds.is_(None)
# Stop ends a waiter's execution at once, and its claim counts for nothing from then on.
_LIVE = (
    select(claims, *run_table.c["workflow_id", "username"], workflows.c.name.label("workflow_name"))
    .join(execution_table, execution_table.c.id == claims.c.execution_id)
    .join(run_table, run_table.c.id == claims.c.run_id)
    .join(workflows, workflows.c.id == run_table.c.workflow_id)
    .where(claims.c.project_id == bindparam("project_id"), ~_WAITS | executions.UNFINISHED)
    .order_by(claims.c.id)
)
_NAMED = _LIVE.where(claims.c.name == bindparam("name"))
_HOLDER = _NAMED.where(claims.c.holds).limit(1)
_FIRST = _NAMED.limit(1)
_FRONT = _NAMED.where(_WAITS).limit(_TOLD_OF_HOLDER)


def of_project(tx: Tx, project_id: int) -> Sequence[Row]:
    """Oldest first, so each lock's holder comes before its waiters."""
    return tx.all(_LIVE, project_id=project_id)


def take(tx: Tx, run: Row, execution_id: int, path: str, name: str, if_busy: IfBusy) -> bool | Suspend:
    """Whether the node at `path` now holds the lock, or the wait that its execution has begun. Safe to repeat."""
    if executions.is_over(tx, execution_id):
        return False
    holder = tx.first(_HOLDER, project_id=run.project_id, name=name)
    if holder and holder.execution_id == execution_id:
        return True
    inside = list(_enclosing(tx, run, path))
    if holder and holder.id in inside:
        again = f'It is already inside the lock "{name}", which "{holder.path}" of run #{holder.run_id} holds.'
        raise Failed(again, reason="error")
    if holder and if_busy == "skip":
        return False
    if holder and if_busy == "fail":
        raise Failed(f'The lock "{name}" is busy: {_described(holder)} holds it.')
    if holder and inside:
        _refuse_deadlock(tx, holder, inside)
    place = {"project_id": run.project_id, "run_id": run.id, "path": path, "execution_id": execution_id}
    is_far_back = holder and len(tx.all(_FRONT, project_id=run.project_id, name=name)) == _TOLD_OF_HOLDER
    tx.insert(claims, name=name, holds=None if holder else True, since=tx.now, inside=inside or None, **place)
    runs.update(tx, run.id, claimed_locks=True)
    if holder is None:
        return True
    # The wait begins in this commit, so that a change of holder always finds it.
    wait = Suspend(why=f'It waits for the lock "{name}".' if is_far_back else _why(holder))
    executions.suspend(tx, execution_id, wait)
    return wait


def give_up(tx: Tx, run_id: int, path: str) -> None:
    """Free the lock of the node at `path`, or leave its queue."""
    _remove(tx, claims.c.run_id == run_id, claims.c.path == path)


def give_up_all(tx: Tx, run: Row) -> None:
    """For a run that has ended, perhaps with no workflow left to free them."""
    if run.claimed_locks:
        _remove(tx, claims.c.run_id == run.id)


def _remove(tx: Tx, *chosen: ColumnElement[bool]) -> None:
    for claim in tx.all(claims.delete().where(*chosen).returning(*claims.c["project_id", "name", "holds"])):
        if claim.holds and (heir := tx.first(_FIRST, project_id=claim.project_id, name=claim.name)):
            _hand_over(tx, heir)


def _hand_over(tx: Tx, heir: Row) -> None:
    tx.run(claims.update().where(claims.c.id == heir.id).values(holds=True, since=tx.now))
    executions.deliver(tx, heir.execution_id, True)
    waiters = tx.all(_FRONT, project_id=heir.project_id, name=heir.name)
    told = execution_table.c.id.in_([waiter.execution_id for waiter in waiters])
    tx.run(execution_table.update().where(told).values(why=_why(heir)))
    tx.announce(*(changes.run_changed(waiter.run_id) for waiter in waiters))


def _enclosing(tx: Tx, run: Row, path: str) -> Iterator[int]:
    """The claims of the lock nodes around this place, in its own run and in those that it is a subflow of."""
    while True:
        held = tx.all(select(*claims.c["id", "path"]).where(claims.c.run_id == run.id, claims.c.holds))
        yield from (claim.id for claim in held if path.startswith(f"{claim.path}/"))
        if not (parent := run.parent_execution_id and executions.by_id(tx, run.parent_execution_id)):
            return
        run, path = runs.by_id(tx, parent.run_id), parent.path


def _refuse_deadlock(tx: Tx, wanted: Row, inside: Sequence[int]) -> None:
    """Only a new waiter can close a circle: whoever is handed a lock has nothing waiting inside it yet."""
    live = of_project(tx, wanted.project_id)
    holders = {claim.name: claim for claim in live if claim.holds}
    awaited: dict[int, list[Row]] = defaultdict(list)
    for waiter in (claim for claim in live if not claim.holds):
        for outer in waiter.inside or ():
            awaited[outer].append(holders[waiter.name])
    reached, seen = [wanted], {wanted.id}
    for holder in reached:
        if holder.id in inside:
            raise Failed(
                f'Waiting for the lock "{wanted.name}" would be a deadlock: {_described(wanted)} holds it, and '
                f'cannot finish without "{holder.name}", which this node is inside. Take locks in one order.'
            )
        for other in awaited[holder.id]:
            if other.id not in seen:
                seen.add(other.id)
                reached.append(other)


def _described(claim: Row) -> str:
    return f'"{claim.path}" of {claim.workflow_name} #{claim.run_id}'


def _why(holder: Row) -> str:
    return f'It waits for the lock "{holder.name}", which {_described(holder)} holds.'
