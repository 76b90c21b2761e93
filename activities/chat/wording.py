"""What messages say. A card is made when it is sent, so a late one tells how things stand by then."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select

from activities.chat.card import Card
from activities.links import Links
from activities.plain_text import PlainText
from store.authority.manifest import manifest_of
from store.resources.revisions import graph_of
from store.runs import approvals, children, executions, runs
from store.tables import accounts, projects
from store.transaction import Row, Tx

_LOG_LINES = 15
_STANDINGS = {
    "running": "▶️ {} is running",
    "approval": "✋ {} waits for approval",
    "confirmation": "✋ {} waits for a plan to be confirmed",
    "success": "✅ {} succeeded",
    "failed": "❌ {} failed",
    "stopped": "⏹️ {} was stopped",
}
_OUTCOMES = {
    "pending": "✋ Approval needed",
    "approved": "✅ Approved",
    "rejected": "❌ Rejected",
    "timeout": "⌛ Timed out",
    "stopped": "⏹️ Stopped before a decision",
}


def card_of(tx: Tx, links: Links, message: Row) -> Card:
    run = runs.by_id(tx, message.run_id)
    assert run is not None
    if message.approval_id:
        return _approval(tx, links, run, message)
    if message.text is None:
        return run_card(tx, links, run)
    data = {"event": "notice", **_facts(tx, links, run), "message": message.text}
    return Card(name_of(tx, run), body=message.text, url=data["url"], data=data)


def name_of(tx: Tx, run: Row) -> str:
    return f"{graph_of(tx, run).workflow.name} #{run.id}" + (f" ({run.version})" if run.version else "")


def standing(tx: Tx, run: Row) -> str:
    waits_for = run.waits_for if run.status == "running" else None
    return _STANDINGS[waits_for or run.status].format(name_of(tx, run))


def run_card(tx: Tx, links: Links, run: Row) -> Card:
    facts = _facts(tx, links, run)
    notes, log = [_origin(facts)], ""
    if stopper := run.stopped_by and tx.scalar(select(accounts.c.username).where(accounts.c.id == run.stopped_by)):
        notes.append(f"Stopped by {stopper}")
    if error := run.error:
        where = f'Node "{error["path"]}"' if error["path"] else "The run"
        notes.append(f"{where} ({error['reason']}): {error['message']}")
        log = _last_log_lines(tx, run)
    data = {"event": "run", **facts, "status": run.status, "error": run.error, "log_tail": log}
    return Card(standing(tx, run), notes, log, facts["url"], data=data)


def _facts(tx: Tx, links: Links, run: Row) -> dict[str, Any]:
    return {
        "project": tx.scalar(select(projects.c.name).where(projects.c.id == run.project_id)),
        "project_id": run.project_id,
        "workflow": graph_of(tx, run).workflow.name,
        "workflow_id": run.workflow_id,
        "run_id": run.id,
        "version": run.version,
        "started_by": run.username,
        "trigger": run.trigger,
        "temporal_workflow_id": run.temporal_workflow_id,
        "url": links.run(run.project_id, run.workflow_id, run.id),
    }


def _origin(facts: dict[str, Any]) -> str:
    return f"Project {facts['project']}, started by {facts['started_by'] or facts['trigger']}"


def _last_log_lines(tx: Tx, run: Row) -> str:
    """Of the task that failed the run, which may be in a subflow. A log is masked before it is stored."""
    path = run.error["path"] if run.error else ""
    if (failed := executions.at_paths(tx, run.id, [path]).get(path)) is None:
        return ""
    for child in children.of_executions(tx, [failed.id]):
        return _last_log_lines(tx, child)
    execution = executions.by_id(tx, failed.id) if failed.task_id else None
    tail = (execution.result or {}).get("log_tail", "") if execution else ""
    return "\n".join(PlainText().feed(tail.encode(), final=True).decode().rstrip().splitlines()[-_LOG_LINES:])


def _approval(tx: Tx, links: Links, run: Row, message: Row) -> Card:
    approval = approvals.by_id(tx, message.approval_id)
    execution, facts = executions.by_id(tx, approval.execution_id), _facts(tx, links, run)
    assert execution is not None
    outcome, manifest = _outcome(approval, execution), manifest_of(tx, run)
    data = {
        "event": "approval",
        **facts,
        **{name: getattr(approval, name) for name in ("node_id", "path", "nonce", "message", "status", "decisions")},
        "outcome": outcome,
        "manifest": manifest.model_dump(include={"revision", "workflows", "repositories"}),
    }
    node = graph_of(tx, run).nodes[approval.node_id]
    step = approval.path if not node.title else f"{node.title} ({approval.path})"
    notes = [
        _origin(facts),
        f"Uses: {'; '.join(manifest.summary)}",
        *_votes(approval),
        *(_needs(execution) if outcome == "pending" else ()),
    ]
    title = f"{_OUTCOMES[outcome]}: {name_of(tx, run)}, {step}"
    return Card(
        title, notes, approval.message or "", facts["url"], message.token if outcome == "pending" else None, data
    )


def _outcome(approval: Row, execution: Row) -> str:
    """The store calls an approval rejected also where nobody rejected it."""
    if approval.status != "rejected" or any(vote["status"] == "rejected" for vote in approval.decisions):
        return str(approval.status)
    return "timeout" if execution.reason == "timeout" else "stopped"


def _votes(approval: Row) -> Iterator[str]:
    for vote in approval.decisions:
        comment = f": {vote['comment']}" if vote["comment"] else ""
        yield f"{vote['status'].capitalize()} by {vote['user']} through {vote['channel']}{comment}"


def _needs(execution: Row) -> Iterator[str]:
    yield execution.why
    if expiry := executions.expiry(execution):
        yield f"It times out at {expiry:%Y-%m-%d %H:%M} UTC."
