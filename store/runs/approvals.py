"""Approvals. Whoever commits first decides: a person, the timeout or Stop."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Literal

from sqlalchemy import bindparam, select

from store.authority import lookups
from store.chat import messages
from store.people.events import Actor, record
from store.people.roles import who_may_run
from store.resources.approvers import Policy
from store.resources.revisions import graph_of
from store.runs import executions, waits
from store.runs.electorate import ALREADY_APPROVED, Electorate, Rules
from store.tables import approvals
from store.tables import executions as execution_table
from store.transaction import Row, Tx
from temporal_workflows import limits
from temporal_workflows.errors import Forbidden, Invalid, NotFound
from temporal_workflows.nodes.contract import Suspend

Verdict = Literal["approved", "rejected"]

_PENDING = approvals.c.status == "pending"
_ALL = select(approvals, execution_table.c.node_id, execution_table.c.path).join(
    execution_table, execution_table.c.id == approvals.c.execution_id
)
_OF_RUN = _ALL.where(approvals.c.run_id == bindparam("run_id")).order_by(approvals.c.id)
_BY_NONCE = _ALL.where(approvals.c.run_id == bindparam("run_id"), approvals.c.nonce == bindparam("nonce"))
_AT_PATH = _ALL.where(
    execution_table.c.run_id == bindparam("run_id"), execution_table.c.path == bindparam("path")
).order_by(execution_table.c.attempt)
_OF_NODE = _OF_RUN.where(execution_table.c.node_id == bindparam("node_id"))
_OPEN_AT_NODE = _OF_NODE.where(_PENDING).limit(20)
_NONCE = select(approvals.c.nonce).where(approvals.c.execution_id == bindparam("id"))
_UPDATE = approvals.update().where(approvals.c.id == bindparam("approval_id"))


def by_id(tx: Tx, approval_id: int) -> Row:
    return tx.one(_ALL.where(approvals.c.id == approval_id))


def by_nonce(tx: Tx, run_id: int, nonce: str) -> Row:
    if approval := tx.first(_BY_NONCE, run_id=run_id, nonce=nonce):
        return approval
    raise Invalid("No approval of this run has its nonce.")


def of_run(tx: Tx, run_id: int) -> Sequence[Row]:
    return tx.all(_OF_RUN, run_id=run_id)


def with_ids(tx: Tx, approval_ids: Sequence[int]) -> Sequence[Row]:
    return tx.all(_ALL.where(approvals.c.id.in_(approval_ids))) if approval_ids else ()


def nonce_of(tx: Tx, execution_id: int) -> str | None:
    nonce: str | None = tx.scalar(_NONCE, id=execution_id)
    return nonce


def open_approval(
    tx: Tx, run: Row, execution_id: int, policy: Policy, message: str | None, channel: str | None, wait: Suspend
) -> str | None:
    """The wait begins in the same commit, so an open approval always has its deadline.

    It opens only once all that lies behind it is in the manifest. Until then, this returns what it waits for.
    """
    if nonce_of(tx, execution_id) or executions.is_over(tx, execution_id):
        return None
    rules = Rules.in_run(tx, run, policy)
    electorate = Electorate(rules, who_may_run(tx, run.project_id))
    # Without named approvers, a new member can still meet the quorum, so that approval waits and says why.
    if rules.named and (shortfall := electorate.shortfall):
        raise Invalid(shortfall)
    if why_not := lookups.ask_for_approval(tx, run, execution_id):
        return why_not
    executions.suspend(tx, execution_id, replace(wait, why=electorate.why))
    opened = {"status": "pending", "nonce": secrets.token_hex(16), "created": tx.now, "decisions": []}
    approval_id = tx.insert(
        approvals, run_id=run.id, execution_id=execution_id, message=message, rules=asdict(rules), **opened
    )
    waits.update(tx, run.id)
    if channel:
        messages.approval_opened(tx, run, channel, approval_id)
    return None


def decide(tx: Tx, actor: Actor, run: Row, approval: Row, verdict: Verdict, comment: str, channel: str) -> Row:
    """Every vote comes through here, and needs no check before it. A refusal is raised before anything is written.

    Returns the approval, which is still pending after a vote short of the quorum.
    """
    electorate = Electorate.of(tx, run.project_id, approval)
    if bar := electorate.exclusion(actor.user_id):
        raise Forbidden(bar)
    _refuse_if_resolved(tx, approval)
    if verdict == "approved" and actor.user_id in electorate.approved_by:
        raise Invalid(ALREADY_APPROVED)
    if len(comment) > limits.COMMENT_LENGTH:
        raise Invalid(f"The comment is longer than the limit of {limits.COMMENT_LENGTH:,} characters.")
    decision = {"user": actor.username, "user_id": actor.user_id, "status": verdict, "comment": comment}
    decisions = [*approval.decisions, {**decision, "channel": channel, "time": tx.now.isoformat()}]
    tx.run(_UPDATE, approval_id=approval.id, decisions=decisions)
    quorum = electorate.rules.quorum
    if verdict == "rejected" or len(decisions) == quorum:
        tx.run(_UPDATE, approval_id=approval.id, status=verdict, resolved=tx.now, resolved_by=actor.user_id)
        executions.deliver(tx, approval.execution_id, decisions, user_id=actor.user_id)
        waits.update(tx, run.id)
    else:
        electorate.approved_by.add(actor.user_id)
        executions.update(tx, approval.execution_id, why=electorate.why)
    messages.approvals_changed(tx, run, [approval.id])
    count = f" ({len(decisions)} of {quorum})" if verdict == "approved" and quorum > 1 else ""
    record(tx, actor, "approval", approval.id, approval.path, f"of run #{run.id} {verdict} through {channel}{count}")
    return by_id(tx, approval.id)


def _refuse_if_resolved(tx: Tx, approval: Row) -> None:
    if approval.status != "pending":
        last = approval.decisions[-1] if approval.decisions else None
        how = f"by {last['user']}" if last and last["status"] == approval.status else "by a timeout or a stop"
        raise Invalid(f"The approval is already resolved: it was {approval.status} {how}.")
    if executions.has_expired(tx, executions.by_id(tx, approval.execution_id)):
        raise Invalid("The approval is already resolved: it timed out.")


def reject_pending(tx: Tx, run_id: int, execution_ids: Sequence[int]) -> None:
    """For a timeout or a stop, which no user decides."""
    statement = approvals.update().where(approvals.c.execution_id.in_(execution_ids), _PENDING)
    if rejected := tx.scalars(statement.values(status="rejected", resolved=tx.now).returning(approvals.c.id)):
        messages.approvals_changed(tx, waits.update(tx, run_id), rejected)


def at_node(tx: Tx, run: Row, node_id: int, path: str | None) -> Row:
    """The open one, or else the last."""
    graph = graph_of(tx, run)
    if (node := graph.nodes.get(node_id)) is None:
        raise NotFound(f"The run has no node with the id {node_id}.")
    found = _at_node(tx, run.id, node_id, path)
    if len(found) > 1:
        paths = ", ".join(row.path for row in found)
        raise Invalid(f'Several approvals of "{node.key}" are open. Send "path" as one of: {paths}.')
    if found:
        return found[0]
    node_type = graph.types.get(node.kind)
    if not (node_type and node_type.asks_a_person):
        raise Invalid(f'The node "{node.key}" is not an approval.')
    raise NotFound(f'The run has not reached the approval "{path or node.key}".')


def _at_node(tx: Tx, run_id: int, node_id: int, path: str | None) -> Sequence[Row]:
    """A loop may have thousands, so a vote that can count does not read them all."""
    if path:
        return [row for row in tx.all(_AT_PATH, run_id=run_id, path=path) if row.node_id == node_id][-1:]
    return (
        tx.all(_OPEN_AT_NODE, run_id=run_id, node_id=node_id) or tx.all(_OF_NODE, run_id=run_id, node_id=node_id)[-1:]
    )
