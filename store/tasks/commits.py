"""A run uses one commit for each repository and branch: the first that a task or a lookup found for it.

Its subflows share them, or a push after an approval would change what a subflow runs.
"""

from sqlalchemy import bindparam, select

from store import changes
from store.runs import children, runs
from store.tables import pinned_commits
from store.tasks import rows
from store.transaction import Row, Tx

Commits = dict[tuple[int, str], str]
"""By repository and branch."""

_OF_RUN = select(pinned_commits).where(pinned_commits.c.run_id == bindparam("run_id"))


def of_run(tx: Tx, run: Row) -> Commits:
    """A subflow that an earlier release began has commits of its own, and keeps them."""
    holders = dict.fromkeys((children.outermost(tx, run).id, run.id))
    return {(row.repository_id, row.branch): row.commit_hash for id_ in holders for row in tx.all(_OF_RUN, run_id=id_)}


def pinned(tx: Tx, run_id: int, repository_id: int, branch: str) -> str | None:
    return of_run(tx, runs.by_id(tx, run_id)).get((repository_id, branch))


def pin(tx: Tx, run_id: int, repository_id: int, branch: str, commit: str) -> str:
    if earlier := pinned(tx, run_id, repository_id, branch):
        return earlier
    holder = children.outermost_id(tx, run_id)
    tx.insert(pinned_commits, run_id=holder, repository_id=repository_id, branch=branch, commit_hash=commit)
    tx.announce(changes.run_changed(holder))
    return commit


def record_checkout(tx: Tx, task_id: int, commit: str, message: str) -> None:
    if task := rows.brief(tx, task_id):
        rows.update(tx, task, commit_hash=commit, commit_message=message)
