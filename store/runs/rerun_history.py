"""Reads what became of a run, for the rule that chooses what its rerun keeps."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import bindparam, case, select

from store.resources.catalog import Snapshot, load_snapshot
from store.resources.pinned import PinnedWorkflow
from store.resources.revisions import graph_of
from store.runs.executions import SUBFLOW
from store.tables import executions, keepings, runs
from store.transaction import Row, Tx
from temporal_workflows.graph.paths import caller_of, is_in_branch, key_of, opener_of, pass_of
from temporal_workflows.graph.stored import Graph
from temporal_workflows.rerun.past import INTO_SUBFLOW, History, Pass, Past, has_asked

_COLUMNS = (
    *executions.c["id", "status", "reason", "attempt", "kept_from_run_id"],
    case((executions.c.is_call, executions.c.config)).label("call"),
    SUBFLOW.label("child_id"),
)
_EXECUTIONS = (
    select(executions.c.path, *_COLUMNS).where(executions.c.run_id == bindparam("run_id")).order_by(executions.c.id)
)
_KEEPINGS = (
    select(*keepings.c["path", "how"], *_COLUMNS)
    .outerjoin(executions, executions.c.id == keepings.c.execution_id)
    .where(keepings.c.run_id == bindparam("run_id"))
    .order_by(keepings.c.id)
)
_RUN = select(*runs.c["id", "workflow_id", "revision_id", "revision_digest"]).where(runs.c.id == bindparam("id"))


def history_of(tx: Tx, run: Row) -> History:
    """For a rerun, what it meant to keep and never reached counts as kept: a stop or a rejection loses nothing."""
    return _of_run(tx, load_snapshot(tx, run.snapshot), graph_of(tx, run), run.id)


def _of_run(tx: Tx, snapshot: Snapshot, graph: Graph, run_id: int) -> History:
    planned, done = ({row.path: row for row in tx.all(each, run_id=run_id)} for each in (_KEEPINGS, _EXECUTIONS))
    return _history(tx, snapshot, graph, planned, done)


def _history(tx: Tx, snapshot: Snapshot, graph: Graph, planned: dict[str, Row], done: dict[str, Row]) -> History:
    own: dict[str, Row] = {}
    in_subflows: dict[str, dict[str, Row]] = defaultdict(dict)
    for path, row in planned.items():
        outer, _, inner = path.partition(INTO_SUBFLOW)
        (in_subflows[outer] if inner else own)[inner or outer] = row
    rows = own | done
    pasts = {path: _past(row, own.get(path)) for path, row in rows.items()}
    for path, row in {path: row for path, row in (*own.items(), *done.items()) if row.child_id}.items():
        child = tx.one(_RUN, id=row.child_id)
        # A subflow that a rerun with `latest` has kept may be of an older revision than the one in its manifest.
        called = graph_of(tx, snapshot.find(PinnedWorkflow.kind, child.workflow_id) or child)
        if path in own and row is own[path] and row.how != "keep":
            # The rerun never began it. The earlier subflow also has the successes that were not to be kept.
            pasts[path].subflow = _history(tx, snapshot, called, in_subflows[path], {})
        else:
            pasts[path].subflow = _of_run(tx, snapshot, called, child.id)
    return History(graph, _tree(graph, rows, pasts))


def _past(row: Row, planned: Row | None) -> Past:
    was_finished = planned is not None and planned.how == "revisit"
    if planned is None or row is not planned:
        return Past(row.status, row.id, row.reason, row.kept_from_run_id is not None, was_finished)
    if planned.how == "keep":
        return Past(planned.status or "stopped", planned.id, planned.reason, was_kept=True)
    return Past("stopped", planned.id, was_finished=was_finished)


def _tree(graph: Graph, rows: dict[str, Row], pasts: dict[str, Past]) -> Pass:
    main: Pass = {}
    earlier = _passes_of_earlier_attempts(rows)
    for path, row in rows.items():
        if caller := caller_of(path):
            _add_call(pasts[caller], path.removeprefix(caller), pasts[path], row.call, rows[caller])
        elif (node := graph.ids.get(key_of(path))) is None:
            continue
        elif is_in_branch(path):
            opener, (label, index) = opener_of(path), pass_of(path)
            pasts[opener].passes.setdefault((label, index - earlier[opener, label]), {})[node] = pasts[path]
        else:
            main[node] = pasts[path]
    return main


def _passes_of_earlier_attempts(rows: dict[str, Row]) -> Counter[tuple[str, str]]:
    """By opener and label. A rerun begins at the first attempt, and counts the passes from 0 again."""
    counts: Counter[tuple[str, str]] = Counter()
    for path, row in rows.items():
        if is_in_branch(path) and _is_of_earlier_attempt(row, rows[opener := opener_of(path)]):
            label, index = pass_of(path)
            counts[opener, label] = max(counts[opener, label], index + 1)
    return counts


def _is_of_earlier_attempt(row: Row, opener: Row) -> bool:
    return bool(opener.attempt > 1 and (row.id or 0) < opener.id)


def _add_call(caller: Past, ending: str, call: Past, config: Any, caller_row: Row) -> None:
    if call.subflow and has_asked(*call.subflow):
        caller.asked_in_a_call = True
    is_verdict = call.status == "success" and list(config or ()) == ["expression"]
    if is_verdict and call.execution_id and caller_row.attempt == 1:
        caller.verdicts[ending] = call.execution_id
