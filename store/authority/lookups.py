"""Lookups: requests for the commit that a branch is at, which a runner answers where the branch's tasks would run.

An approval asks before it opens, and the answer joins its run's manifest. A rerun asks, to say what has changed.
"""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import bindparam, select

from store import changes
from store.authority.manifest import Head, unknown_behind
from store.resources.catalog import load_snapshot
from store.resources.sources import Repository
from store.runners.holdups import Holdups
from store.runners.stations import Claimant
from store.runs import children, executions
from store.tables import executions as execution_table
from store.tables import lookups
from store.tasks import commits
from store.transaction import Row, Tx

ASKED, ANSWERED = "lookups", "answers to lookups"
_FORGOTTEN_AFTER = timedelta(minutes=2)

_IS_UNANSWERED = lookups.c.commit_hash.is_(None) & lookups.c.fault.is_(None)
_OPEN = (
    select(lookups)
    .outerjoin(execution_table)
    .where(execution_table.c.end.is_(None), lookups.c.execution_id.is_not(None) | _IS_UNANSWERED)
    .order_by(lookups.c.id)
)
_OF_EXECUTION = select(lookups).where(lookups.c.execution_id == bindparam("id")).order_by(lookups.c.id)


def ask_for_approval(tx: Tx, run: Row, execution_id: int) -> str | None:
    """Returns why the approval cannot open yet. Safe to repeat."""
    execution: Row = executions.by_id(tx, execution_id)
    if not (heads := unknown_behind(tx, run, execution.node_id)):
        if execution.why:
            tx.run(lookups.delete().where(lookups.c.execution_id == execution_id))
        return None
    if not tx.first(_OF_EXECUTION, id=execution_id):
        waiter = {"run_id": children.outermost(tx, run).id, "execution_id": execution_id}
        ask(tx, run.project_id, run.snapshot, heads, **waiter)
    return _explain(tx, execution_id)


def ask(tx: Tx, project_id: int, snapshot: str, heads: Iterable[Head], **waiter: int) -> list[int]:
    tx.run(lookups.delete().where(lookups.c.execution_id.is_(None), lookups.c.created < tx.now - _FORGOTTEN_AFTER))
    tx.announce(ASKED, changes.RUNNERS)
    holdups, asked = Holdups(tx), {"project_id": project_id, "snapshot": snapshot, "created": tx.now, **waiter}
    return [
        tx.insert(lookups, fault=holdups.lack_of_runner(project_id, head.runner_tag or None), **head._asdict(), **asked)
        for head in heads
    ]


def open_for(tx: Tx, claimant: Claimant) -> list[Row]:
    """An approval's lookup stays open after a fault, and is tried again. Of those that ask the same, one is enough."""
    distinct: dict[object, Row] = {}
    for row in tx.all(_OPEN) if claimant.capacity else ():
        if claimant.takes(row.project_id, row.runner_tag or None):
            distinct.setdefault((row.run_id or -row.id, row.repository_id, row.branch), row)
    return list(distinct.values())


def answer(tx: Tx, claimant: Claimant, lookup_id: int, commit: str | None, fault: str | None) -> None:
    lookup = tx.first(select(lookups).where(lookups.c.id == lookup_id))
    if not (lookup and claimant.takes(lookup.project_id, lookup.runner_tag or None)):
        return
    tx.announce(ANSWERED)
    if lookup.run_id is None:
        tx.run(lookups.update().where(lookups.c.id == lookup_id).values(commit_hash=commit, fault=fault))
        return
    alike = [lookups.c[name] == lookup._mapping[name] for name in ("run_id", "repository_id", "branch")]
    if commit:
        commits.pin(tx, lookup.run_id, lookup.repository_id, lookup.branch, commit)
    change = lookups.delete() if commit else lookups.update().values(fault=fault)
    for execution_id in set(tx.scalars(change.where(*alike).returning(lookups.c.execution_id))):
        execution: Row = executions.by_id(tx, execution_id)
        # One that still runs is watching. An event would end the wait for votes that it is about to begin.
        if not _explain(tx, execution_id) and execution.status == "waiting":
            executions.deliver(tx, execution_id, None)


def have_come_back(tx: Tx, execution_id: int) -> bool:
    """Whether each lookup of this approval has its commit, or one has met a fault."""
    left = tx.all(_OF_EXECUTION, id=execution_id)
    return not left or any(row.fault for row in left)


def are_answered(tx: Tx, ids: Sequence[int]) -> bool:
    return not tx.first(select(lookups.c.id).where(lookups.c.id.in_(ids), _IS_UNANSWERED))


def collect(tx: Tx, ids: Sequence[int]) -> Sequence[Row]:
    """Ends these lookups, answered or not."""
    return tx.all(lookups.delete().where(lookups.c.id.in_(ids)).returning(lookups))


def subject_of(tx: Tx, lookup: Row) -> str:
    repository: Repository = load_snapshot(tx, lookup.snapshot).find(Repository.kind, lookup.repository_id)
    return f'"{repository.name}" ({lookup.branch or "default branch"})'


def _explain(tx: Tx, execution_id: int) -> str | None:
    """Puts on the node what it waits for, and returns that."""
    if not (left := tx.all(_OF_EXECUTION, id=execution_id)):
        return None
    lookup = next((row for row in left if row.fault), left[0])
    why = f"It opens once the commit of {subject_of(tx, lookup)} is known. {lookup.fault or ''}".rstrip()
    executions.update(tx, execution_id, why=why)
    return why
