"""The launch check for what a person starts: a task, a run or a rerun.

Whoever may edit a project's workflows could take any gate out, so these rules bind only those who may not. Schedules
and webhooks have no user, and were written by someone who may. A subflow runs on its parent's rights.
"""

from collections.abc import Collection, Iterable, Iterator

from store.authority.gates import Gates, routing
from store.authority.refusals import Refusal, Subject
from store.people import roles
from store.people.events import Actor
from store.people.roles import Permission
from store.resources.catalog import LiveProject, Snapshot, load_snapshot, reachable
from store.resources.pinned import PinnedWorkflow
from store.resources.revisions import graph_of
from store.resources.templates import Template
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.gates import avoidable
from temporal_workflows.graph.stored import Graph
from temporal_workflows.values.survey_checks import run_inputs


def check_task(tx: Tx, actor: Actor, template_id: int, template: Template, variables: Iterable[str]) -> None:
    """`variables` are the names that the task is given, secret or not."""
    if _may_edit(tx, actor):
        return
    subject = Subject(Template.kind, template_id, template.name)
    if not template.allow_direct_start:
        _refuse_behind_gate(actor, subject, Gates(tx, actor.project_id))
    if not (template.allow_undeclared_variables or template.allow_override_args_in_task):
        for name in sorted(set(variables) - {variable.name for variable in template.survey_vars}):
            raise Refusal(
                actor,
                subject,
                "undeclared variables",
                f'The template "{template.name}" has no survey variable "{name[:255]}". Only a manager may set others, '
                "unless the template has allow_undeclared_variables.",
            )


def check_run(tx: Tx, actor: Actor, workflow: Row) -> None:
    """`workflow` is the current head."""
    if not (graph_of(tx, workflow).workflow.allow_direct_start or _may_edit(tx, actor)):
        _refuse_behind_gate(
            actor, Subject(PinnedWorkflow.kind, workflow.id, workflow.name), Gates(tx, actor.project_id)
        )


def check_same_again(tx: Tx, actor: Actor, workflow: Row, run: Row) -> None:
    """For a rerun with the manifest of `run`, which must have no rights that a new run would lack."""
    if not _may_edit(tx, actor):
        for change in _lost_rights(tx, workflow, run):
            raise Refusal(
                actor,
                Subject(PinnedWorkflow.kind, workflow.id, workflow.name),
                "outdated rerun",
                f'Only a manager may repeat run #{run.id} as it was. {change} Rerun it with "latest".',
                needs_latest=True,
            )


def check_keep(tx: Tx, actor: Actor, workflow: Row, snapshot: Snapshot, keep: Collection[str]) -> bool:
    """Returns whether the person may keep successes that have changed, and refuses `keep` if not.

    What a task reported of the old commit must not decide whether the new one needs an approval.
    """

    def asks(graph: Graph, node: int) -> bool:
        called = (snapshot.find(PinnedWorkflow.kind, each) for each in graph.called_workflows(node))
        return graph.asks_a_person(node) or any(each.reach(snapshot).asks_a_person for each in called)

    graphs = (graph_of(tx, each) for each in (workflow, *snapshot.of_kind(PinnedWorkflow.kind).values()))
    gates = (graph.nodes[node].key for graph in graphs for node in sorted(avoidable(graph)) if asks(graph, node))
    if _may_edit(tx, actor) or (gate := next(gates, None)) is None:
        return True
    if keep:
        raise Refusal(
            actor,
            Subject(PinnedWorkflow.kind, workflow.id, workflow.name),
            "outdated rerun",
            f'Only a manager may keep what has changed, because an old result could decide whether "{gate}" is asked.',
        )
    return False


def _lost_rights(tx: Tx, workflow: Row, run: Row) -> Iterator[str]:
    try:
        run_inputs(graph_of(tx, workflow).workflow.survey_vars, run.environment)
    except Invalid as error:
        yield f"Its inputs would be refused today. {error}"
    project, own = LiveProject(tx, run.project_id), (PinnedWorkflow.kind, workflow.id)
    then, now = {**load_snapshot(tx, run.snapshot).resources, own: run}, reachable(project, [own])
    if now[own].reach(project).asks_a_person:
        for reference in sorted(then.keys() & now.keys()):
            if reference[0] == own[0] and routing(graph_of(tx, then[reference])) != routing(
                graph_of(tx, now[reference])
            ):
                yield f'The approvals of "{now[reference].name}", or the steps around them, have changed since.'
    gates = Gates(tx, run.project_id)
    for reference in sorted(then.keys() - now.keys()):
        if reference[0] in (Template.kind, own[0]) and (gate := gates.before(reference)):
            yield f'Its {reference[0]} "{then[reference].name}" now stands behind the approval {gate}.'


def _may_edit(tx: Tx, actor: Actor) -> bool:
    if actor.user_id is None:
        return True
    return Permission.MANAGE_RESOURCES in (roles.of_user(tx, actor.project_id, actor.user_id) or roles.NONE)


def _refuse_behind_gate(actor: Actor, subject: Subject, gates: Gates) -> None:
    if gate := gates.before((subject.kind, subject.id)):
        raise Refusal(
            actor,
            subject,
            "direct start",
            f'The {subject.kind} "{subject.name}" stands behind the approval {gate}. Start that workflow. '
            f"Only a manager may start this {subject.kind} by itself, unless it has allow_direct_start.",
        )
