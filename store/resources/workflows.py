"""Saves workflows. Each save is a new revision."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from sqlalchemy import select

from store.people.events import Actor, record
from store.resources import approvers
from store.resources.catalog import LiveProject, digest_of, fingerprint_of
from store.resources.dependents import broken_by
from store.resources.names import refuse_if_taken
from store.resources.revisions import graph_of, head
from store.resources.usage import refuse_if_used
from store.tables import revisions, runs, workflows
from store.transaction import Row, Tx
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.graph.model import Problem, Workflow
from temporal_workflows.graph.numbering import number
from temporal_workflows.graph.stored import Graph
from temporal_workflows.graph.validation import Occasion, refuse_errors, validate


def examine(
    tx: Tx,
    project_id: int,
    sent: Workflow,
    workflow_id: int | None,
    last_node_id: int = 0,
    tolerated: Collection[approvers.Gap] = (),
    occasion: Occasion = "save",
) -> tuple[Graph, list[Problem]]:
    """The graph as it would be saved, and its problems under the node ids that it was sent with."""
    workflow, sent_ids = number(sent, last_node_id)
    graph = Graph(workflow, tx.node_types)
    problems = validate(graph, LiveProject(tx, project_id), workflow_id, occasion)
    problems += approvers.problems(tx, project_id, graph, tolerated)
    for problem in problems:
        problem.node_id = sent_ids.get(problem.node_id or 0, problem.node_id)
    return graph, problems


def examine_edit(tx: Tx, project_id: int, sent: Workflow, current: Row | None) -> tuple[Graph, list[Problem]]:
    """As `examine`, and also finds what the edit would break elsewhere. Without a `current` head, it is new."""
    if current is None:
        return examine(tx, project_id, sent, None)
    graph, problems = examine(tx, project_id, sent, current.id, current.last_node_id)
    surveys = graph_of(tx, current).workflow.survey_vars, sent.survey_vars
    broken = broken_by(tx, project_id, ("workflow", current.id), *surveys)
    return graph, [*problems, *(Problem(message=fault) for fault in broken)]


class Checked(NamedTuple):
    """A workflow that may be saved. Checking takes far longer than saving, so it is done in a read."""

    graph: Graph
    current: Row | None
    fingerprint: str
    again: Callable[[Tx], "Checked"]


def check(
    tx: Tx, project_id: int, sent: Workflow, workflow_id: int | None = None, based_on: int | None = None
) -> Checked:
    """Without an id, it is a new workflow."""
    current = head(tx, project_id, workflow_id) if workflow_id else None
    if current and based_on and based_on != current.number:
        raise Conflict(
            f"The workflow is at revision {current.number}, and this edit began at revision {based_on}. "
            "Load it again, so that nobody's changes are lost."
        )
    graph, problems = examine_edit(tx, project_id, sent, current)
    refuse_errors(problems)
    again = partial(check, project_id=project_id, sent=sent, workflow_id=workflow_id, based_on=based_on)
    return Checked(graph, current, fingerprint_of(tx, project_id), again)


def save_checked(tx: Tx, actor: Actor, checked: Checked) -> int:
    if checked.fingerprint != fingerprint_of(tx, actor.project_id):
        checked = checked.again(tx)
    return save(tx, actor, checked.graph, checked.current)


def save(tx: Tx, actor: Actor, graph: Graph, current: Row | None) -> int:
    """For a graph in which `examine` found no error. Without a `current` head, it is a new workflow."""
    name, revision = graph.workflow.name, current.number + 1 if current else 1
    if not current or name != current.name:
        refuse_if_taken(tx, actor.project_id, "workflow", name)
    last_node_id = max(current.last_node_id if current else 0, *graph.nodes)
    columns = {"name": name, "revision": revision, "last_node_id": last_node_id}
    if current:
        tx.run(workflows.update().where(workflows.c.id == current.id).values(columns))
    workflow_id: int = current.id if current else tx.insert(workflows, project_id=actor.project_id, **columns)
    _add_revision(tx, actor, workflow_id, revision, graph)
    record(tx, actor, "workflow", workflow_id, name, f"saved as revision {revision}" if current else "created")
    return workflow_id


def delete(tx: Tx, actor: Actor, workflow_id: int) -> None:
    """Its runs go with it. Their tasks and logs stay."""
    current = head(tx, actor.project_id, workflow_id)
    refuse_if_used(tx, actor.project_id, "workflow", workflow_id, current.name)
    delete_unused(tx, actor, current)


def delete_unused(tx: Tx, actor: Actor, current: Row) -> None:
    """For a caller that knows that nothing else holds its id."""
    if run := tx.scalar(select(runs.c.id).where(runs.c.workflow_id == current.id, runs.c.end.is_(None))):
        raise Invalid(f'The workflow "{current.name}" has an unfinished run, #{run}. Stop it first.', inUse=True)
    tx.run(workflows.delete().where(workflows.c.id == current.id))
    record(tx, actor, "workflow", current.id, current.name, "deleted")


def body_of(graph: Graph) -> str:
    return graph.workflow.model_dump_json(include=set(Workflow.model_fields), exclude_none=True)


def _add_revision(tx: Tx, actor: Actor, workflow_id: int, revision: int, graph: Graph) -> None:
    body = body_of(graph)
    revision_id = tx.insert(
        revisions,
        workflow_id=workflow_id,
        number=revision,
        created=tx.now,
        user_id=actor.user_id,
        digest=digest_of(body),
        uses=graph.references,
        body=body,
    )
    approvers.pin(tx, revision_id, graph)
