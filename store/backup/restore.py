"""Makes a new project from a backup. A broken file stores nothing; what Signalbox cannot run is left out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, get_args

from pydantic import BaseModel, ValidationError

from store.backup import addresses, losses
from store.backup.format import KINDS, Entry, Named
from store.backup.plan import Plan
from store.backup.reading import malformed
from store.backup.references import Reference
from store.people import projects
from store.people.events import Actor
from store.resources import approvers, crud, workflows
from store.resources.base import Resource
from store.resources.catalog import LiveProject
from store.resources.sources import Inventory
from store.resources.templates import App
from store.transaction import Row, Tx
from store.triggers import resuming
from store.triggers.schedule import Schedule
from store.triggers.trigger import Trigger
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import Workflow
from temporal_workflows.graph.validation import refuse_errors, validate
from temporal_workflows.wire import explain


class Restored(NamedTuple):
    project: Row
    not_restored: list[str]


class _LeftOut(Exception):
    """Its message is the reason."""


def restore(tx: Tx, actor: Actor, plan: Plan) -> Restored:
    project = projects.create(tx, actor, plan.backup.meta)
    lost = list(_Restore(tx, replace(actor, project_id=project.id), plan).run())
    lost += addresses.restore(tx, project.id, None, plan.backup.integration_aliases, "project")
    return Restored(project, [*lost, *losses.of_sections(plan.backup.model_extra)])


class _Restore:
    def __init__(self, tx: Tx, actor: Actor, plan: Plan) -> None:
        self.tx, self.actor, self.plan = tx, actor, plan
        self.ids: dict[Named, int] = {}

    def run(self) -> Iterator[str]:
        """Yields a sentence for each loss."""
        for named, entry in self.plan.entries.items():
            try:
                restored = self._parse(named)
                notes = list(self._store(named, restored))
            except _LeftOut as reason:
                yield f"The {named} was left out. {reason}"
            else:
                yield from (*notes, *losses.of_entry(named, entry, restored))
        for inventory, template in self.plan.owners.items():
            if inventory in self.ids and template in self.ids:
                stored = crud.get(self.tx, self.actor.project_id, inventory.kind, self.ids[inventory]).spec
                linked = Inventory.model_validate({**stored, "template_id": self.ids[template]})
                crud.write_spec(self.tx, self.ids[inventory], linked)

    def _parse(self, named: Named) -> BaseModel:
        entry = self.plan.entries[named]
        _check_supported(named, entry)
        for reference in self.plan.references[named]:
            self._point_at_id(reference)
        try:
            # The model would take `environment_id` for an id of this server.
            parsed = KINDS[named.kind].model_validate({**entry, "environment_id": None})
        except ValidationError as invalid:
            raise malformed(named, invalid, entry) or _LeftOut(explain(invalid.errors()[0], entry)) from invalid
        if isinstance(parsed, Workflow):
            _check_edges(named, parsed)
        return parsed

    def _point_at_id(self, reference: Reference) -> None:
        if (target := Named(reference.kind, reference.target)) not in self.ids:
            raise _LeftOut(f"It needs the {target}, which was left out.")
        reference.point_at(self.ids[target])

    def _store(self, named: Named, parsed: BaseModel) -> Iterator[str]:
        """Each refusal comes before the first insert."""
        try:
            if isinstance(parsed, Workflow):
                yield from self._store_workflow(named, parsed)
            elif isinstance(parsed, Trigger):
                yield from self._store_trigger(named, parsed)
            elif isinstance(parsed, Resource):
                self.ids[named] = crud.create(self.tx, self.actor, parsed, restored=True)
        except Invalid as refusal:
            raise _LeftOut(str(refusal)) from refusal

    def _store_trigger(self, named: Named, trigger: Trigger) -> Iterator[str]:
        paused = trigger.model_copy(update={"active": False})
        self.ids[named] = crud.create(self.tx, self.actor, paused, restored=True)
        if trigger.active:
            resuming.mark_paused(self.tx, named.kind, self.ids[named], "project")
        try:
            trigger.check(LiveProject(self.tx, self.actor.project_id))
        except Invalid as refusal:
            # Semaphore lets a webhook set any variable, so many need an edit. That is easier than making them again.
            yield f"The {named} stays paused until it is edited. {refusal}"
        if isinstance(trigger, Schedule) and self.plan.timezone not in (None, trigger.timezone):
            yield f"The {named} keeps its own time zone, {trigger.timezone}."
        if named.kind == "integration":
            written = self.plan.entries[named].get("aliases")
            yield from addresses.restore(self.tx, self.actor.project_id, self.ids[named], written, str(named))

    def _store_workflow(self, named: Named, workflow: Workflow) -> Iterator[str]:
        project_id = self.actor.project_id
        graph, problems = workflows.examine(
            self.tx, project_id, workflow, None, tolerated=("users", "members"), occasion="restore"
        )
        refuse_errors(problems)
        self.ids[named] = workflows.save(self.tx, self.actor, graph, None)
        for problem in validate(graph, LiveProject(self.tx, project_id), occasion="save"):
            if problem.severity == "error":
                yield f"The {named} needs an edit. {problem.message}"
        for problem in approvers.problems(self.tx, project_id, graph):
            yield f"Add the approvers of the {named} as members, and save it again. {problem.message}"


def _check_supported(named: Named, entry: Entry) -> None:
    app = entry.get("app")
    if named.kind == "template" and app and isinstance(app, str) and app not in get_args(App):
        raise _LeftOut(f'Signalbox cannot run its app, "{app}".')
    if named.kind == "key" and entry.get("owner"):
        raise _LeftOut("It stands for a secret of a variable group or of a secret storage. Set that again.")


def _check_edges(named: Named, workflow: Workflow) -> None:
    known = {node.id or -position for position, node in enumerate(workflow.nodes, 1)}
    for edge in workflow.edges:
        for end in {edge.source_node_id, edge.destination_node_id} - known:
            raise Invalid(f"The backup's {named} has an edge to or from the node {end}, which it does not have.")
