"""Approvals as one user sees them: with who may still decide, and whether that user may."""

from functools import cache, partial

from pydantic import Field

from api.views import runs
from store.people.roles import who_may_run
from store.runs.electorate import Electorate, Rules
from store.transaction import Row, Tx


class Ballot(runs.Approval):
    """The fields of its own are there while it is pending."""

    awaited: list[str] | None = Field(default=None, description="The users who may decide, and have not.")
    barred: str | None = Field(default=None, description="Why the caller may not decide.")
    may_reject: bool | None = Field(default=None, description="True also for a caller who has already approved.")
    shortfall: str | None = Field(default=None, description="Why the quorum cannot be met as things stand.")


class Ballots:
    def __init__(self, tx: Tx, user_id: int) -> None:
        self._user_id = user_id
        self._who_may_run = cache(partial(who_may_run, tx))

    def of(self, project_id: int, row: Row) -> Ballot:
        ballot = Ballot(**vars(runs.approval(project_id, row)))
        if row.status == "pending":
            electorate = Electorate(Rules.of(row), self._who_may_run(project_id), row.decisions)
            ballot.awaited, ballot.shortfall = electorate.awaited, electorate.shortfall
            ballot.barred = electorate.bar(self._user_id)
            ballot.may_reject = not electorate.exclusion(self._user_id)
        return ballot
