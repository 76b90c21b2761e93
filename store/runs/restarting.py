"""Gives a run a new workflow when Temporal has lost the old one, or has one that knows less than the store."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import bindparam, case, func, or_, select

from store.people.events import Actor, record
from store.resources.revisions import graph_of
from store.runs import executions, outbox, runs, stopping
from store.tables import executions as execution_table
from store.tables import runs as run_table
from store.transaction import Row, Tx
from temporal_workflows.engine.catch_up import Past, StoredStep, key_of
from temporal_workflows.engine.messages import Step
from temporal_workflows.graph.paths import caller_of, is_in_branch, opener_of, pass_of
from temporal_workflows.graph.stored import Graph

# A workflow that goes wrong in the same way each time must not be started for ever.
_MOST_FAULTS = 10
# After its run's end, a workflow may still wait for a Stop's cancel.
_TIME_TO_CLOSE = timedelta(minutes=1)
_TIMER_IS_LATE = timedelta(minutes=1)
_BEHIND = "Its workflow in Temporal is older than what is stored of the run."

_OF_RUN = execution_table.c.run_id == bindparam("run_id")
_ROWS = (
    select(
        *execution_table.c["id", "node_id", "path", "attempt", "is_call", "status", "start", "end"],
        case((execution_table.c.is_call, execution_table.c.config)).label("call_config"),
    )
    .where(_OF_RUN)
    .order_by(execution_table.c.id)
)
_COUNT = select(func.count()).where(_OF_RUN, ~execution_table.c.is_call, execution_table.c.kept_from_run_id.is_(None))
_CALLBACKS = select(*execution_table.c["path", "config", "callback_token"]).where(
    _OF_RUN,
    execution_table.c.is_call,
    execution_table.c.attempt == bindparam("attempt"),
    execution_table.c.callback_token.is_not(None),
)


def restart(tx: Tx, run_id: int, cause: str, *, is_fault: bool) -> bool:
    """Returns whether the workflow is to be replaced. `is_fault` means that the next one may do the same."""
    run = runs.by_id(tx, run_id)
    if run is None or run.end is not None or run.abandoned:
        return False
    if outbox.is_owed(tx, run_id, "restart"):
        return True
    if (faults := (run.workflow_faults or 0) + is_fault) > _MOST_FAULTS:
        stopping.lose_run(tx, run_id, f"{cause} It was started again {_MOST_FAULTS} times, which is the limit.")
        return False
    runs.update(tx, run_id, workflow_faults=faults, stalled=None)
    outbox.send(tx, run_id, "restart")
    if run.status == "stopped":
        outbox.send(tx, run_id, "cancel")
    name = f"{graph_of(tx, run).workflow.name} #{run_id}"
    record(tx, Actor(project_id=run.project_id), "workflow_run", run_id, name, f"goes on in a new workflow. {cause}")
    return True


def restart_if_begun(tx: Tx, step: Step, caller: str) -> bool:
    """For a step that the workflow takes to be new. One that the store has begun shows a reset or an older copy."""
    if (execution := executions.by_step(tx, step)) is None or not (run := runs.driven_by(tx, step.run_id, caller)):
        return False
    if step.new_in_graph != key_of(graph_of(tx, run).topology.links):
        # Someone has started it with another graph, and it is for the launch check to refuse and record that.
        return False
    # The same workflow may have cut the step off while this request was on its way.
    never_began = execution.status == "stopped" and execution.start == execution.end
    return not never_began and restart(tx, step.run_id, _BEHIND, is_fault=True)


def restart_if_further(tx: Tx, run_id: int, known_executions: int, caller: str) -> bool:
    """For a workflow that ends early. If it has not come as far as the run, it has missed that part's clean-up."""
    is_further = runs.driven_by(tx, run_id, caller) and tx.scalar(_COUNT, run_id=run_id) > known_executions
    return bool(is_further) and restart(tx, run_id, _BEHIND, is_fault=True)


def terminate_leftovers(tx: Tx, open_workflows: Sequence[str]) -> None:
    chosen = run_table.c.temporal_workflow_id.in_(open_workflows), run_table.c.end < tx.now - _TIME_TO_CLOSE
    for run_id in tx.scalars(select(run_table.c.id).where(*chosen)):
        outbox.send(tx, run_id, "terminate")


def wake_overdue(tx: Tx) -> None:
    """Temporal's timers can stand still after its clock was set back."""
    rows = execution_table.c
    is_overdue = or_(*(time < tx.now - _TIMER_IS_LATE for time in rows["resume_at", "wait_until", "deadline"]))
    of_open_runs = rows.run_id.in_(select(run_table.c.id).where(run_table.c.end.is_(None)))
    for wait in tx.all(select(*rows["run_id", "path"]).where(of_open_runs, rows.status == "waiting", is_overdue)):
        outbox.send(tx, wait.run_id, "wake", wait.path)


def past_of(tx: Tx, run: Row) -> Past:
    graph, rows = graph_of(tx, run), tx.all(_ROWS, run_id=run.id)
    inside = _by_owner(rows)
    entered = _to_enter(graph, rows, inside)
    # The list grows as it is walked.
    reached = list(inside[None])
    for row in reached:
        reached += inside[row.id] if row.id in entered else ()
    attempts = {(row.path, row.attempt): row for row in reached}
    steps, calls = {}, defaultdict(list)
    for turn, row in enumerate(sorted(reached, key=lambda row: (row.end or tx.now, row.id))):
        if row.id in entered or row.status not in ("success", "failed"):
            age = (tx.now - row.start).total_seconds()
            stored = StoredStep("entered" if row.id in entered else "unsettled", turn, age, {})
        else:
            retry = attempts.get((row.path, row.attempt + 1))
            counts = _next_numbers(inside[row.id], inside[retry.id] if retry else ()) if row.status == "failed" else {}
            stored = StoredStep("ended", turn, (tx.now - row.end).total_seconds(), counts)
        steps[key_of(row.path, row.attempt)] = stored
    for row in reached:
        if row.is_call:
            calls[key_of(caller_of(row.path), row.attempt, row.call_config)].append(_place(row)[1])
    return Past(steps, {key: sorted(numbers) for key, numbers in calls.items()}, tx.scalar(_COUNT, run_id=run.id))


def callback_token(tx: Tx, control: Row) -> str | None:
    """A control node hands its token on to the call that waits for the callback."""
    if control.callback_token:
        return str(control.callback_token)
    for call in tx.all(_CALLBACKS, run_id=control.run_id, attempt=control.attempt):
        if caller_of(call.path) == control.path and call.config.get("token") == call.callback_token:
            return str(call.callback_token)
    return None


def _by_owner(rows: Sequence[Row]) -> dict[int | None, list[Row]]:
    """By the attempt of the control node that started them. Those of the main flow are under None."""
    inside: dict[int | None, list[Row]] = defaultdict(list)
    latest: dict[str, int] = {}
    for row in rows:
        owner = caller_of(row.path) if row.is_call else opener_of(row.path) if is_in_branch(row.path) else ""
        inside[latest.get(owner)].append(row)
        latest[row.path] = row.id
    return inside


def _to_enter(graph: Graph, rows: Sequence[Row], inside: dict[int | None, list[Row]]) -> set[int]:
    """The control nodes that are open, that may owe a clean-up, or that ended the run or lead to one that did."""
    endings: set[int] = set()
    entered: set[int] = set()
    for row in reversed(rows):
        if row.is_call or (control := graph.control(row.node_id)) is None:
            continue
        if (control.ends_the_run and row.status == "success") or any(each.id in endings for each in inside[row.id]):
            endings.add(row.id)
        elif row.end is None or (row.status == "stopped" and inside[row.id]):
            entered.add(row.id)
    return entered | endings


def _place(row: Row) -> tuple[str, int]:
    """The label and the number of its pass. A call has no label."""
    return ("", int(row.path.rpartition("#")[2])) if row.is_call else pass_of(row.path)


def _next_numbers(earlier: Sequence[Row], later: Sequence[Row]) -> dict[str, int]:
    """By label: the lowest number that the later attempt has used, or else the first that the earlier left free."""
    free = {label: number + 1 for label, number in sorted(map(_place, earlier))}
    return free | dict(sorted(map(_place, later), reverse=True))
