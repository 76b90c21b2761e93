"""Subflows: a run of its own, started by an execution of another."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from store.people.events import Actor
from store.resources.catalog import load_snapshot
from store.resources.revisions import graph_of
from store.runs import executions, keeping, runs
from store.tables import runs as run_table
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.values.survey_checks import input_faults


def of_executions(tx: Tx, execution_ids: Sequence[int]) -> Sequence[Row]:
    return tx.all(select(run_table).where(run_table.c.parent_execution_id.in_(execution_ids)))


def start(tx: Tx, parent: Row, execution_id: int, workflow_id: int, inputs: Mapping[str, Any]) -> int:
    """At most one for each execution. It has the parent's user, and the revision in the parent's snapshot."""
    for child in of_executions(tx, [execution_id]):
        return int(child.id)
    caller = executions.by_id(tx, execution_id)
    if caller is None or caller.end is not None:
        raise Invalid("The node was stopped before its subflow began.")
    if workflow_id not in graph_of(tx, parent).called_workflows(caller.node_id):
        raise Invalid(f"The workflow with the id {workflow_id} is not one that this node refers to.")
    snapshot = load_snapshot(tx, parent.snapshot)
    pinned = snapshot.find("workflow", workflow_id)
    for fault in input_faults(pinned.survey_vars, inputs, f'The workflow "{pinned.name}"'):
        raise Invalid(fault)
    actor = Actor(parent.user_id, parent.username, parent.project_id)
    columns = {"trigger": "subflow", "parent_execution_id": execution_id}
    if earlier := keeping.earlier_subflow(tx, parent, caller.path, workflow_id):
        columns |= {"rerun_of_run_id": earlier.id, "rerun_mode": "all", "version": earlier.version}
    child_id: int = runs.create(tx, actor, pinned, snapshot, inputs, **columns).id
    if earlier:
        keeping.hand_down(tx, parent.id, caller.path, child_id)
    return child_id


def parent_of(tx: Tx, run: Row) -> Row | None:
    caller = run.parent_execution_id and executions.by_id(tx, run.parent_execution_id)
    return runs.by_id(tx, caller.run_id) if caller else None


def outermost(tx: Tx, run: Row) -> Row:
    """The run itself, unless it is a subflow."""
    while parent := parent_of(tx, run):
        run = parent
    return run


def started_by(tx: Tx, run: Row) -> str | None:
    """The username, or else the schedule or webhook, that started it or the run around it."""
    if run.username:
        return str(run.username)
    run = outermost(tx, run)
    return f"{run.trigger} “{run.trigger_name}”" if run.trigger_name else None


def outermost_id(tx: Tx, run_id: int) -> int:
    """Of the run that holds the commits and versions which its subflows share."""
    return int(outermost(tx, runs.by_id(tx, run_id)).id)


def starters(tx: Tx, run: Row) -> list[int]:
    """The user who started the run or its parents, and for a rerun, whoever started each run before it."""
    run = outermost(tx, run)
    return list(dict.fromkeys(each.user_id for each in (run, *runs.earlier_tries(tx, run)) if each.user_id))
