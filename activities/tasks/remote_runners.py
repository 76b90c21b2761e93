"""The server's side of a remote runner's polls and reports. Each checks the token in its own transaction."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec

from pydantic_core import to_json

from activities.doctor.needs import needs_of
from activities.links import Links
from activities.runner.job import Verdict
from activities.runner.protocol import Backend, Checkout, Findings, Found, Last, Orders, Pin, Poll, Receipt, Requirement
from activities.tasks.jobs import lookups_for, orders_for
from store import checkups
from store.authority import lookups
from store.authority.manifest import heads_of_task
from store.resources.catalog import load_snapshot
from store.runners import examinations, local_state, registry, stations
from store.tasks import autorun, commits, endings, logs, plans, queue, requirements, rows
from store.transaction import Row, Tx
from temporal_workflows import limits
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.values.json_values import kilobytes, parse_json, size
from temporal_workflows.values.outputs import Outputs, checked_outputs

P = ParamSpec("P")

_JOBS_IN_AN_ANSWER = 32
_LONGEST_MESSAGE = 32 * limits.KB


@dataclass(frozen=True)
class Sender:
    token: str
    station: str


def answer_poll(tx: Tx, token: str, poll: Poll, links: Links) -> Orders:
    claimant = _claimant(tx, token, poll)
    _refuse_twin(tx, poll)
    stations.note_contact(tx, claimant.runner.id, {**dict(poll.station), "process": poll.process})
    queue.claim(tx, claimant)
    begun = queue.begun_at(tx, claimant.name)
    own = {task.key for task in begun}
    received = stations.note_received(tx, claimant.name, own, poll.held)
    news = [task for task in queue.resume(tx, begun) if _is_news(task, poll)][:_JOBS_IN_AN_ANSWER]
    orders = orders_for(tx, news, links, poll.following)
    for order in orders:
        if order.job:
            order.job.received = order.key in received
    needs = {row.id: needs_of(tx, row.project_id, claimant.runner.tags) for row in _new_checkups(tx, claimant, poll)}
    asked = lookups_for(tx, claimant, poll.looking_up)
    return Orders(
        orders=orders, discard=sorted(poll.held - own), checkups=needs, lookups=asked, time=tx.now.timestamp()
    )


def has_news(tx: Tx, token: str, poll: Poll) -> bool:
    """Whether it should poll again. What it has itself reported as ended is no reason."""
    claimant = _claimant(tx, token, poll)
    due = (task for task in queue.begun_at(tx, claimant.name) if queue.is_due(tx, task))
    has_tasks = any(_is_news(task, poll) for task in due) or queue.has_work_for(tx, claimant)
    has_lookups = any(row.id not in poll.looking_up for row in lookups.open_for(tx, claimant))
    return has_tasks or has_lookups or bool(_new_checkups(tx, claimant, poll))


def _new_checkups(tx: Tx, claimant: stations.Claimant, poll: Poll) -> list[Row]:
    unanswered = examinations.unanswered_by(tx, claimant.name)
    return [row for row in unanswered if row.id not in poll.examining and row.project_id in claimant.runner.project_ids]


def _claimant(tx: Tx, token: str, poll: Poll) -> stations.Claimant:
    station = poll.station
    return stations.Claimant(station.name, station.state_store, station.capacity, registry.holder(tx, token))


def _refuse_twin(tx: Tx, poll: Poll) -> None:
    known: Row = stations.named(tx, poll.station.name)
    if not (poll.is_first or stations.is_away(known, tx.now) or known.process == poll.process):
        raise Conflict("Another runner has started with a copy of this data directory. Give each an empty one.")


def _is_news(task: Row, poll: Poll) -> bool:
    return task.key not in poll.following or task.stop not in (None, poll.following[task.key])


def receive(
    tx: Tx,
    sender: Sender,
    task_id: int,
    report: Callable[Concatenate[Tx, Row, P], str | None],
    *args: P.args,
    **kwargs: P.kwargs,
) -> Receipt:
    task = rows.by_id(tx, task_id)
    if not (_is_genuine(tx, sender) and task and task.runner == sender.station and task.end is None):
        return Receipt(is_own=False)
    return Receipt(stop=task.stop, value=report(tx, task, *args, **kwargs))


def receive_findings(tx: Tx, sender: Sender, checkup_id: int, sent: Findings) -> Receipt:
    if is_own := _is_genuine(tx, sender):
        checkups.answer(tx, checkup_id, sender.station, sent.findings)
    return Receipt(is_own=is_own)


def receive_commit(tx: Tx, sender: Sender, lookup_id: int, found: Found) -> Receipt:
    if is_own := _is_genuine(tx, sender):
        claimant = stations.Claimant(sender.station, "", 0, registry.holder(tx, sender.token))
        lookups.answer(tx, claimant, lookup_id, found.commit, found.fault)
    return Receipt(is_own=is_own)


def _is_genuine(tx: Tx, sender: Sender) -> bool:
    runner, station = registry.holder(tx, sender.token), stations.named(tx, sender.station)
    return bool(station and station.runner_id == runner.id)


def acknowledge(tx: Tx, task: Row) -> None:
    stations.note_received(tx, task.runner, {each.key for each in queue.begun_at(tx, task.runner)}, {task.key})


def log(tx: Tx, task: Row, offset: int, data: bytes) -> None:
    rows.update(tx, task, **logs.extend(tx, task, offset, _within_the_log(task, offset, data)))


def pin(tx: Tx, task: Row, sent: Pin) -> str:
    """Other tasks of the run use that commit, so it must be of a branch that this one checks out."""
    snapshot, spec = load_snapshot(tx, task.snapshot), task.spec
    template = snapshot.find("template", task.template_id)
    heads = filter(None, heads_of_task(snapshot, template, spec.get("git_branch"), spec.get("inventory_id")))
    if not task.run_id or (sent.repository_id, sent.branch) not in (head[:2] for head in heads):
        raise Invalid("The task has no commit of that repository to pin.")
    return commits.pin(tx, task.run_id, sent.repository_id, sent.branch, sent.commit)


def requirement(tx: Tx, task: Row, sent: Requirement) -> str:
    if not task.run_id or load_snapshot(tx, task.snapshot).find("template", task.template_id).app != "ansible":
        raise Invalid("The task has no roles or collections to pin.")
    return requirements.pin(tx, task.run_id, sent.name, sent.version)


def checkout(tx: Tx, task: Row, sent: Checkout) -> None:
    commits.record_checkout(tx, task.id, sent.commit, sent.message)


def backend(tx: Tx, task: Row, sent: Backend) -> str | None:
    return local_state.settle(tx, task.id, sent.is_local)


def keep_plan(tx: Tx, task: Row, plan: bytes) -> None:
    if not task.spec.get("keeps_plan"):
        raise Invalid("The task has no plan to keep.")
    plans.keep(tx, task.id, plan.decode(errors="replace"))


def fetch_plan(tx: Tx, task: Row) -> str | None:
    return plans.made_for(tx, task.id) if task.spec.get("applies") else None


def last(tx: Tx, task: Row, sent: Last) -> None:
    data = _within_the_log(task, sent.offset, sent.data)
    if sent.verdict is None:
        endings.pause(tx, task.id, sent.offset, data)
    else:
        autorun.finish_and_deploy(tx, task.id, _ending(sent.verdict), sent.offset, data)


def _within_the_log(task: Row, offset: int, data: bytes) -> bytes:
    """Past the limit there is room for the line that says so."""
    if offset > limits.LOG_BYTES + limits.KB:
        return b""
    if data and offset > task.log_shipped:
        raise Invalid(f"The log has {task.log_shipped} bytes, so a part from {offset} would leave a gap.")
    return data


def _ending(verdict: Verdict) -> endings.Ending:
    if abs(verdict.exit_code or 0) >= 2**31:
        raise Invalid("No process has such an exit code.")
    message = verdict.message.replace("\0", "")[:_LONGEST_MESSAGE]
    return endings.Ending(verdict.reason, message, verdict.exit_code, _artifacts(verdict))


def _artifacts(verdict: Verdict) -> dict[str, object] | None:
    if verdict.artifacts is None:
        return None
    sent = Outputs.model_validate(verdict.artifacts)
    try:
        values = checked_outputs(parse_json(to_json(sent.values))).values
    except Invalid as error:
        raise Invalid(f"Its outputs break a rule: {error}.") from error
    if size(values) > limits.OUTPUTS_BYTES:
        raise Invalid(f"Its outputs are larger than the limit of {kilobytes(limits.OUTPUTS_BYTES)}.")
    return Outputs(values=values, skipped=sent.skipped).model_dump()
