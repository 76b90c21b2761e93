"""A refusal of the launch check. It names its rule, and is in the audit log."""

from typing import Any, Literal, NamedTuple

from store.people.events import Actor, record
from store.transaction import Audited, Tx
from temporal_workflows.errors import Forbidden

Rule = Literal["not due", "direct start", "undeclared variables", "outdated rerun"]


class Subject(NamedTuple):
    kind: str
    id: int
    name: str


class Refusal(Forbidden, Audited):
    def __init__(self, actor: Actor, subject: Subject, rule: Rule, message: str, **details: Any) -> None:
        super().__init__(message, rule=rule, **details)
        self._actor, self._subject, self._rule = actor, subject, rule

    def record(self, tx: Tx) -> None:
        record(tx, self._actor, *self._subject, f"was refused by the launch check ({self._rule}). {self}")
