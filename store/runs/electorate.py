"""Who may decide one approval. Its rules are fixed when it opens, and people's roles are read each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from sqlalchemy import select

from store.people.roles import who_may_run
from store.resources import approvers
from store.resources.approvers import Policy
from store.runs import children, executions
from store.tables import approvals, runs
from store.tables import executions as execution_table
from store.transaction import Row, Tx

ALREADY_APPROVED = "You have already approved. It waits for someone else."
_NAMED_IN_A_SENTENCE = 5


@dataclass(frozen=True)
class Rules:
    """A policy in one run. It is stored with the approval."""

    quorum: int = 1
    named: dict[str, int | None] | None = None
    """The approvers' ids, by the names that the workflow gives them. A deleted user has none."""
    barred_starters: Sequence[int] = ()

    @classmethod
    def of(cls, approval: Row) -> "Rules":
        return cls(**approval.rules or {})

    @classmethod
    def of_policy(cls, tx: Tx, revision_id: int, policy: Policy, barred_starters: Sequence[int] = ()) -> "Rules":
        pinned = approvers.pinned(tx, revision_id) if policy.names else {}
        return cls(policy.quorum, {name: pinned.get(name) for name in policy.names} or None, barred_starters)

    @classmethod
    def in_run(cls, tx: Tx, run: Row, policy: Policy) -> "Rules":
        """A run that no user started bars nobody."""
        return cls.of_policy(tx, run.revision_id, policy, children.starters(tx, run) if policy.bars_starter else ())


class Electorate:
    def __init__(self, rules: Rules, may_run: Sequence[Row], decisions: Sequence[Any] = ()) -> None:
        self.rules = rules
        self._usernames: dict[int, str] = {user.id: user.username for user in may_run}
        self._named = None if rules.named is None else set(rules.named.values())
        self.approved_by = {vote["user_id"] for vote in decisions if vote["status"] == "approved"}

    @classmethod
    def of(cls, tx: Tx, project_id: int, approval: Row) -> "Electorate":
        return cls(Rules.of(approval), who_may_run(tx, project_id), approval.decisions)

    def bar(self, user_id: int | None) -> str | None:
        """Why this user may not approve, as it is said to them."""
        return ALREADY_APPROVED if user_id in self.approved_by else self.exclusion(user_id)

    def exclusion(self, user_id: int | None) -> str | None:
        """Why this user has no say at all."""
        if user_id not in self._usernames:
            return "Only someone who may run tasks in this project may decide."
        if self._named is not None and user_id not in self._named:
            return f"Only its approvers may decide: {', '.join(self._approvers())}."
        if user_id in self.rules.barred_starters:
            return "You started this run, and its approval must come from someone else."
        return None

    @property
    def awaited(self) -> list[str]:
        """The usernames of those who may decide, and have not."""
        return [name for user, name in self._usernames.items() if self._has_say(user) and user not in self.approved_by]

    @property
    def why(self) -> str:
        """What its node says while it waits."""
        if shortfall := self.shortfall:
            return shortfall
        if self.rules.quorum == 1:
            return f"It waits for {'someone' if self._named is None else self._some_awaited()} to approve or reject."
        count = f"It has {len(self.approved_by)} of the {self.rules.quorum} approvals that it needs"
        return f"{count}, and waits for {'more' if self._named is None else self._some_awaited()}."

    @property
    def shortfall(self) -> str | None:
        """Why the quorum cannot be met as things stand."""
        needed, left = self.rules.quorum - len(self.approved_by), len(self.awaited)
        if needed <= left:
            return None
        named = self.rules.named or {}
        causes = [
            f'"{name}" may no longer run tasks in this project.' if user else f'The user "{name}" is gone.'
            for name, user in named.items()
            if user not in self._usernames and user not in self.approved_by
        ]
        for starter in self.rules.barred_starters:
            if starter in self._usernames and (self._named is None or starter in self._named):
                causes.append(f'"{self._usernames[starter]}" started the run, and so may not decide.')
        people = "1 more person" if needed == 1 else f"{needed} more people"
        able = f"only {left}" if left else "nobody"
        return " ".join([f"Its quorum cannot be met: it needs {people} to approve, and {able} may.", *causes])

    def _has_say(self, user_id: int) -> bool:
        return user_id not in self.rules.barred_starters and (self._named is None or user_id in self._named)

    def _some_awaited(self) -> str:
        awaited = self.awaited
        return " or ".join(awaited) if len(awaited) <= _NAMED_IN_A_SENTENCE else f"{len(awaited)} approvers"

    def _approvers(self) -> list[str]:
        return [self._usernames.get(user or 0, name) for name, user in (self.rules.named or {}).items()]


def retell(tx: Tx, project_id: int | None = None) -> None:
    """After a change of people, in one project or in all, each open approval says what it now waits for."""
    unfinished = select(runs.c.id).where(runs.c.end.is_(None))
    statement = (
        select(*approvals.c["execution_id", "rules", "decisions"], runs.c.project_id, execution_table.c.why)
        .join(runs, runs.c.id == approvals.c.run_id)
        .join(execution_table, execution_table.c.id == approvals.c.execution_id)
        .where(approvals.c.run_id.in_(unfinished), approvals.c.status == "pending")
    )
    may_run = cache(partial(who_may_run, tx))
    for row in tx.all(statement.where(runs.c.project_id == project_id) if project_id else statement):
        if (why := Electorate(Rules.of(row), may_run(row.project_id), row.decisions).why) != row.why:
            executions.update(tx, row.execution_id, why=why)
