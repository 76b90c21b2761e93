"""Loads the variables that a placeholder or an expression reads, and no others."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from store.tables import executions
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Step
from temporal_workflows.graph.paths import beside, prefix_of
from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.values.placeholders import Use

_LAST_ATTEMPT = (
    select(*executions.c["id", "path", "status", "reason", "message", "result"])
    .where(executions.c.run_id == bindparam("run_id"), executions.c.path == bindparam("path"))
    .order_by(executions.c.attempt.desc())
    .limit(1)
)
# LIKE would ignore case in SQLite, and keys do not.
_LATEST_PATH = (
    select(executions.c.path)
    .where(
        executions.c.run_id == bindparam("run_id"),
        executions.c.node_id == bindparam("node_id"),
        executions.c.id > bindparam("after"),
        executions.c.attempt == 1,
        ~executions.c.is_call,
        func.substr(executions.c.path, 1, bindparam("length")) == bindparam("prefix"),
    )
    .order_by(executions.c.id.desc())
    .limit(1)
)
_KEPT = select(executions.c.config).where(
    executions.c.run_id == bindparam("run_id"), executions.c.path == bindparam("path")
)


@dataclass(frozen=True)
class Viewpoint:
    """A step's node or, with `label` and `prefix`, the end of one pass of its branch."""

    run: Row
    run_url: str
    graph: Graph
    step: Step
    label: str | None = None
    prefix: str | None = None


def load(tx: Tx, at: Viewpoint, uses: Iterable[Use]) -> dict[str, Any]:
    run = at.run
    variables: dict[str, Any] = {"nodes": {}, "errors": {}, "scopes": {}, "inputs": {}}
    variables["run"] = {"id": run.id, "version": run.version, "url": at.run_url, "user": run.username}
    for root, key in dict.fromkeys(uses):
        if root == "inputs":
            variables[root] |= {name: value for name, value in _inputs(at).items() if key in (None, name)}
        elif root == "scopes":
            scopes = at.step.scopes.items()
            variables[root] |= {name: _locals(tx, at, local) for name, local in scopes if key in (None, name)}
        elif root in ("nodes", "errors"):
            for node in _readable(at, key):
                _add_outcome(variables, at.graph.nodes[node].key, _execution_of(tx, at, node))
    return variables


def _inputs(at: Viewpoint) -> dict[str, Any]:
    """A whole number is stored as text, as Semaphore has it, and is a number to an expression."""
    numbers = {variable.name for variable in at.graph.workflow.survey_vars if variable.type == "int"}
    return {name: int(value) if name in numbers else value for name, value in at.run.environment.items()}


def _locals(tx: Tx, at: Viewpoint, local: dict[str, Any] | str) -> Any:
    return tx.scalar(_KEPT, run_id=at.run.id, path=local) if isinstance(local, str) else local


def _readable(at: Viewpoint, key: str | None) -> list[int]:
    visibility, node = at.graph.visibility, at.step.node_id
    if key is None:
        return visibility.upstream(node, at.label)
    other = at.graph.ids.get(key)
    return [other] if other is not None and visibility.sees(node, other, at.label) else []


def _execution_of(tx: Tx, at: Viewpoint, node: int) -> Row | None:
    """The one in the passes that the two nodes share. Below those, in each opener's last attempt and pass."""
    mine = at.graph.visibility.scopes(at.step.node_id, at.label)
    theirs = at.graph.visibility.scopes(node)
    shared = next((depth for depth, pair in enumerate(zip(mine, theirs, strict=False)) if pair[0] != pair[1]), None)
    shared = min(len(mine), len(theirs)) if shared is None else shared
    prefix = prefix_of(at.prefix or at.step.path, shared)
    for branch in theirs[shared:]:
        opener = _last_attempt(tx, at, prefix, branch.opener)
        if opener is None or (last_pass := _last_pass(tx, at, opener, branch)) is None:
            return None
        prefix = last_pass
    return _last_attempt(tx, at, prefix, node)


def _last_attempt(tx: Tx, at: Viewpoint, prefix: str, node: int) -> Row | None:
    return tx.first(_LAST_ATTEMPT, run_id=at.run.id, path=prefix + at.graph.nodes[node].key)


def _last_pass(tx: Tx, at: Viewpoint, opener: Row, branch: Branch) -> str | None:
    """Its prefix. Every pass begins with the branch's first node."""
    first, inside = at.graph.shape.members[branch][0], f"{opener.path}/"
    path = tx.scalar(_LATEST_PATH, run_id=at.run.id, node_id=first, after=opener.id, length=len(inside), prefix=inside)
    return beside(path, "") if path else None


def _add_outcome(variables: dict[str, Any], key: str, execution: Row | None) -> None:
    if execution and execution.status == "success":
        variables["nodes"][key] = execution.result
    elif execution and execution.status == "failed":
        variables["errors"][key] = {
            "reason": execution.reason,
            "message": execution.message,
            "result": execution.result,
        }
