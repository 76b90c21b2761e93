"""An approval's policy as it is written, and what a save makes of the usernames in it."""

from collections.abc import Collection, Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import bindparam, select

from store.people.roles import who_may_run
from store.tables import accounts, approvers
from store.transaction import Tx
from temporal_workflows import limits
from temporal_workflows.graph.model import Problem
from temporal_workflows.graph.stored import Graph
from temporal_workflows.marks import VERBATIM, marks

Gap = Literal["users", "members"]
"""What a policy lacks: an account for a name, or enough members for its quorum."""

_ACCOUNTS = select(accounts.c.id, accounts.c.username)
_PINNED = select(approvers.c.username, approvers.c.account_id).where(approvers.c.revision_id == bindparam("id"))


class Policy(BaseModel):
    """It holds authority, so it takes no placeholders."""

    approvers: Annotated[
        list[str] | None,
        Field(min_length=1, max_length=limits.APPROVERS, description="Without any, whoever may run tasks decides."),
        marks(verbatim=True, usernames=True),
    ] = None
    quorum: Annotated[
        int,
        Field(strict=True, ge=1, le=limits.QUORUM, description="How many must approve. One rejection ends it."),
        VERBATIM,
    ] = 1
    allow_self_approval: Annotated[
        bool | None,
        Field(strict=True, description="Whether the run's starter may decide. By default, only with a quorum of 1."),
        VERBATIM,
    ] = None

    @property
    def bars_starter(self) -> bool:
        return self.quorum > 1 if self.allow_self_approval is None else not self.allow_self_approval

    @property
    def needs_others(self) -> bool:
        """Whether someone who may run tasks could be unable to pass it alone."""
        return bool(self.approvers) or self.quorum > 1 or self.bars_starter

    @property
    def names(self) -> list[str]:
        """Usernames are the same in any case."""
        return list(dict.fromkeys(name.lower() for name in self.approvers or ()))


def problems(tx: Tx, project_id: int, graph: Graph, tolerated: Collection[Gap] = ()) -> Iterator[Problem]:
    """Asked on save only. What has changed in the team since then is told by the node."""
    if not (found := list(policies(graph))):
        return
    known = accounts_named(tx, graph)
    able = {user.username.lower() for user in who_may_run(tx, project_id)}
    for node, policy in found:
        for gap, fault in _faults(policy, known, able):
            yield Problem(
                severity="warning" if gap is None or gap in tolerated else "error",
                message=f'Node "{graph.nodes[node].key}": {fault}',
                node_id=node,
            )


def accounts_named(tx: Tx, graph: Graph) -> dict[str, int]:
    """Members or not, since roles are read when someone votes."""
    names = {name for _, policy in policies(graph) for name in policy.names}
    everyone = tx.all(_ACCOUNTS) if names else ()
    return {name: user.id for user in everyone if (name := user.username.lower()) in names}


def pin(tx: Tx, revision_id: int, graph: Graph) -> None:
    for name, account_id in accounts_named(tx, graph).items():
        tx.insert(approvers, revision_id=revision_id, username=name, account_id=account_id)


def pinned(tx: Tx, revision_id: int) -> dict[str, int]:
    """A user who has been deleted is absent."""
    return {row.username: row.account_id for row in tx.all(_PINNED, id=revision_id)}


def policies(graph: Graph) -> Iterator[tuple[int, Policy]]:
    for node, config in graph.configs.items():
        if issubclass(graph.types[graph.nodes[node].kind].Config, Policy):
            try:
                yield node, Policy.model_validate(config)
            except ValidationError:
                continue  # The graph's own validation reports it.


def _faults(policy: Policy, known: Collection[str], able: Collection[str]) -> Iterator[tuple[Gap | None, str]]:
    """A policy that names too few for its quorum is refused by the node's own check."""
    unknown = [name for name in policy.names if name not in known]
    for name in unknown:
        yield "users", f'"approvers" names "{name}", but nobody of that name has an account.'
    if unknown:
        return
    unmet = f'A "quorum" of {policy.quorum} cannot be met'
    if policy.approvers is None and policy.quorum > len(able):
        yield "members", f"{unmet}: only {len(able)} may run tasks in this project. Add members."
    elif outside := [f'"{name}"' for name in policy.names if name not in able]:
        fault = f'"approvers" names {", ".join(outside)}, who cannot decide without a role that may run tasks here.'
        is_short = len(policy.names) - len(outside) < policy.quorum
        yield ("members", f"{fault} {unmet} until they have one.") if is_short else (None, fault)
