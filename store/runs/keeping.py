"""What a rerun keeps. All of it is chosen when the run is created, and each part is taken up when its node is reached.

So a kept success behind a rejected approval, or in a branch that is not taken, is never shown and never read.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select

from store.resources.revisions import graph_of
from store.runs import executions, runs
from store.tables import executions as execution_table
from store.tables import keepings, tasks
from store.tables import runs as run_table
from store.transaction import Row, Tx
from temporal_workflows.graph.paths import beside, is_in_branch, opener_of
from temporal_workflows.nodes.contract import Failed
from temporal_workflows.rerun.past import INTO_SUBFLOW
from temporal_workflows.rerun.steps import Step

_UNDONE = "It was to be kept, but what ran after a rejection may have undone it. The next rerun runs it."
_AFTER_KEY = re.compile(rf"[/#{INTO_SUBFLOW}].*")
_AS_THEY_WERE = "reason", "message", "failed_path", "after_task_id", "config", "result"
_WITH_SOURCE = (
    select(
        *keepings.c["id", "path", "node_id", "how", "execution_id"],
        *execution_table.c["status", "reason", "message", "failed_path", "is_call", "producers", "config", "result"],
        func.coalesce(execution_table.c.kept_from_run_id, execution_table.c.run_id).label("origin_run_id"),
        executions.ORIGIN.label("origin_id"),
        func.coalesce(tasks.c.id, execution_table.c.after_task_id).label("after_task_id"),
    )
    .outerjoin(execution_table, execution_table.c.id == keepings.c.execution_id)
    .outerjoin(tasks, tasks.c.execution_id == execution_table.c.id)
    .where(keepings.c.run_id == bindparam("run_id"))
    .order_by(keepings.c.id)
)
_AT_PATH = _WITH_SOURCE.where(keepings.c.path == bindparam("path"))
_CHILDREN = select(run_table).join(execution_table, run_table.c.parent_execution_id == executions.ORIGIN)
_PLANNED_CHILD = _CHILDREN.join(keepings, keepings.c.execution_id == execution_table.c.id).where(
    keepings.c.run_id == bindparam("run_id"), keepings.c.path == bindparam("path")
)
_EARLIER_CHILD = (
    _CHILDREN.where(execution_table.c.run_id == bindparam("run_id"), execution_table.c.path == bindparam("path"))
    .where(run_table.c.workflow_id == bindparam("workflow_id"))
    .order_by(execution_table.c.attempt.desc())
)


def plan(tx: Tx, run_id: int, steps: Iterable[Step]) -> None:
    if rows := [{"run_id": run_id, **row} for step in steps for row in _rows_of(step)]:
        tx.connection.execute(keepings.insert(), rows)


def _rows_of(step: Step) -> Iterator[dict[str, Any]]:
    """An opener that had not finished evaluates its expressions again: a condition on the time may be false by now."""
    if step.use and step.past:
        yield {"path": step.path, "node_id": step.node_id, "how": step.use, "execution_id": step.past.execution_id}
        for ending, call in step.past.verdicts.items() if step.use != "resume" else ():
            yield {"path": step.path + ending, "node_id": step.node_id, "how": "keep", "execution_id": call}


def take_up(tx: Tx, run: Row, execution: Row) -> Row | None:
    """For an execution that has just been opened. Returns it, ended or with its earlier config, if it has a past."""
    if execution.attempt > 1:
        # A retry repeats the branches, and numbers their passes anew.
        tx.run(keepings.delete().where(keepings.c.run_id == run.id, _inside(execution.path)))
        return None
    if (row := tx.first(_AT_PATH, run_id=run.id, path=execution.path)) is None:
        graph = graph_of(tx, run)
        if not (graph.control(execution.node_id) or graph.asks_a_person(execution.node_id)):
            _distrust_all_behind(tx, run, execution.path)
        return None
    if row.how == "undone":
        # Nor may it run, since the preview did not show that. No `retry` repeats this reason.
        return None if execution.is_call else executions.fail(tx, execution.id, Failed(_UNDONE, reason="rejected"))
    if row.how != "keep":
        # The same items, so that each kept pass is the same pass. A callback's URL cannot be used twice.
        is_reusable = row.config is not None and not execution.callback_token
        return executions.update(tx, execution.id, config=row.config) if is_reusable else None
    if execution.is_call and execution.config != row.config:
        return None
    inner = _rows_inside(tx, run.id, row)
    if inner:
        fixed = {"attempt": 1, "cleanup": False, "called_back": False, "has_event": False, "resumed": False}
        place = [{"run_id": run.id, "path": each.path, "node_id": each.node_id, "start": tx.now} for each in inner]
        copies = [fixed | at | _copied(tx, run, each) for at, each in zip(place, inner, strict=True)]
        tx.connection.execute(execution_table.insert(), copies)
    tx.run(keepings.delete().where(keepings.c.run_id == run.id, keepings.c.id.between(row.id, (row, *inner)[-1].id)))
    return executions.update(tx, execution.id, **_copied(tx, run, row))


def _distrust_all_behind(tx: Tx, run: Row, path: str) -> None:
    """For new work. Nothing is kept behind what was planned, but a "no" can set off a rollback."""
    graph, prefix = graph_of(tx, run), beside(path, "")

    def node_at(other: str) -> int:
        return graph.ids[_AFTER_KEY.sub("", other.removeprefix(prefix))]

    in_this_pass = func.substr(keepings.c.path, 1, len(prefix)) == prefix
    to_keep = select(*keepings.c["id", "path"]).where(keepings.c.run_id == run.id, keepings.c.how == "keep")
    others = tx.all(to_keep.where(in_this_pass, ~_inside(path)))
    if behind := [row.id for row in others if graph.visibility.sees(node_at(row.path), node_at(path))]:
        tx.run(keepings.update().where(keepings.c.id.in_(behind)).values(how="undone"))
    if is_in_branch(path):
        _distrust_all_behind(tx, run, opener_of(path))
    elif parent := run.parent_execution_id and executions.by_id(tx, run.parent_execution_id):
        _distrust_all_behind(tx, runs.by_id(tx, parent.run_id), parent.path)


def _rows_inside(tx: Tx, run_id: int, opener: Row) -> list[Row]:
    """They directly follow their opener, so this reads one row more than it needs and not the whole run."""
    later = keepings.c.id > opener.id
    outside = select(keepings.c.id).where(keepings.c.run_id == run_id, later, ~_inside(opener.path))
    end = tx.scalar(outside.order_by(keepings.c.id).limit(1))
    return list(tx.all(_WITH_SOURCE.where(later, *([keepings.c.id < end] if end else [])), run_id=run_id))


def _copied(tx: Tx, run: Row, row: Row) -> dict[str, Any]:
    """With no source, it is a node that was stopped before it could begin."""
    return {
        **{name: row._mapping[name] for name in _AS_THEY_WERE},
        "status": row.status or "stopped",
        "end": tx.now,
        "is_call": bool(row.is_call),
        # A task's outputs are read from the execution that made them.
        "producers": [row.origin_id] if row.producers is None and row.origin_id else row.producers,
        "kept_from_run_id": row.origin_run_id or run.rerun_of_run_id,
        "kept_from_execution_id": row.origin_id,
    }


def _inside(path: str) -> ColumnElement[bool]:
    return func.substr(keepings.c.path, 1, len(path) + 1).in_([path + sign for sign in ("/", "#", INTO_SUBFLOW)])


def earlier_subflow(tx: Tx, run: Row, path: str, workflow_id: int) -> Row | None:
    """The run of that workflow that this node last started, in the runs that `run` is a rerun of."""
    # In an opener that was retried, the one to pick up was at another path.
    if child := tx.first(_PLANNED_CHILD, run_id=run.id, path=path):
        return child
    for earlier in runs.earlier_tries(tx, run):
        if child := tx.first(_EARLIER_CHILD, run_id=earlier.id, path=path, workflow_id=workflow_id):
            return child
    return None


def hand_down(tx: Tx, parent_id: int, path: str, child_id: int) -> None:
    """Give a subflow's run what was chosen for it, before it was there."""
    own_path = func.substr(keepings.c.path, len(path) + 2)
    chosen = keepings.update().where(keepings.c.run_id == parent_id, _inside(path))
    tx.run(chosen.values(run_id=child_id, path=own_path))
    # Even if it keeps nothing: `take_up` must see a rollback in it, since its parent may keep what follows.
    if tx.first(_AT_PATH, run_id=parent_id, path=path):
        runs.update(tx, child_id, rerun_mode="failed")
