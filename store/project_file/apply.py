"""Makes a project match its file: all of it, or nothing."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from graphlib import CycleError
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from store.backup.format import KINDS, Named
from store.backup.references import used_first
from store.people import projects
from store.people.events import Actor
from store.project_file import pruning, secret_values
from store.project_file.diff import Change
from store.project_file.mistakes import STAND_IN, Mistake, Report
from store.project_file.reading import Document, Entry
from store.project_file.saving import WorkflowSave, blame, keep_pause, save_resource
from store.project_file.scratch import scratch_copy
from store.project_file.stored import Stored
from store.resources import crud
from store.resources.catalog import LiveProject, digest_of, fingerprint_of
from store.resources.dependents import broken_by
from store.resources.templates import Template
from store.transaction import Row, Tx
from store.triggers.trigger import Trigger
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.wire import Closed, Line, Name, Text, explain


class Options(Closed):
    dry_run: bool = Field(default=False, description="Only say what would change.")
    prune: bool = Field(default=False, description="Delete what the file does not have.")
    project: Annotated[Name | None, Field(description="A new project's name, in place of the file's.")] = None
    secrets: dict[Line, Text] = Field(default={}, repr=False, description="Values, by the name of a key or secret.")
    fingerprint: Annotated[Line | None, Field(description="A dry run's. If anything changed since, 409.")] = None


class Applied(BaseModel):
    project: str
    project_id: int | None = Field(description="Absent after the dry run of a new project.")
    changes: list[Change]
    warnings: list[Mistake]
    missing_secrets: list[str] = Field(description="Named in the file, and still without a value.")
    not_in_file: list[str] = Field(description="What `prune` would delete.")
    fingerprint: str


def apply(tx: Tx, actor: Actor, document: Document, options: Options) -> Applied:
    """An actor outside any project makes a new one. Raises `Invalid`, with `mistakes`, for a file that has any.

    A dry run only reads `tx`.
    """
    with scratch_copy(tx, actor.project_id) if options.dry_run else nullcontext(tx) as target:
        report = Report(document.mistakes)
        project = _project(target, actor, document, options, report)
        application = _Application(target, replace(actor, project_id=project.id), document, options, report)
        applied = application.run(project, pruning.run_counts(tx, actor.project_id) if options.prune else {})
    if not actor.project_id:
        applied.changes.insert(0, Change(action="create", kind="project", name=project.name))
        applied.project_id = None if options.dry_run else project.id
    return applied


def _project(tx: Tx, actor: Actor, document: Document, options: Options, report: Report) -> Row:
    if actor.project_id:
        project = projects.get(tx, actor.project_id)
        if document.project not in (None, project.name):
            message = f'The file is for the project "{document.project}", and this one is "{project.name}".'
            report.add(document.project_line, message, "warning")
        return project
    try:
        new = projects.Project.model_validate({"name": options.project or document.project})
    except ValidationError as invalid:
        report.add(document.project_line, explain(invalid.errors()[0] | {"loc": ("project",)}))
        return projects.create(tx, actor, projects.Project(name=str(STAND_IN)))
    if any(project.name == new.name for project in projects.visible(tx, 0, admin=True)):
        raise Conflict(f'There is already a project named "{new.name}". Apply the file to that one.')
    return projects.create(tx, actor, new)


class _Application:
    def __init__(self, tx: Tx, actor: Actor, document: Document, options: Options, report: Report) -> None:
        self.tx, self.actor, self.document, self.options, self.report = tx, actor, document, options, report
        self.stored = Stored(tx, actor.project_id)
        self.wanted = set(document.entries)
        self.changes: dict[Named, Change] = {}
        self.missing: list[str] = []
        # With mistakes, the file may name secrets that could not be read.
        self.values = {} if report.errors else secret_values.assign(document, options.secrets)

    def run(self, project: Row, run_counts: Mapping[int, int]) -> Applied:
        before = fingerprint_of(self.tx, project.id)
        for named in self._in_order():
            self._save(named, self.document.entries[named])
        self._link_workspaces()
        self.report.refuse_errors()
        changes = [self.changes[named] for named in sorted(self.changes, key=_by_section)]
        unwanted = [named for named in self.stored.rows if named not in self.wanted]
        if self.options.prune:
            try:
                changes += pruning.prune(self.stored, self.actor, unwanted, run_counts)
            except Invalid as refusal:
                # What is not in the file has no line of its own.
                self.report.add(self.document.project_line, f"Cannot prune. {refusal}")
            self.report.refuse_errors()
        self._check_dependents()
        fingerprint = digest_of(before + repr(changes))
        if self.options.fingerprint not in (None, fingerprint):
            raise Conflict("The project has changed since you saw the diff. Look at it again, so that nothing is lost.")
        return Applied(
            project=project.name,
            project_id=project.id,
            changes=changes,
            warnings=self.report.mistakes,
            missing_secrets=sorted(self.missing),
            not_in_file=[] if self.options.prune else list(map(str, unwanted)),
            fingerprint=fingerprint,
        )

    def _check_dependents(self) -> None:
        """It comes last, so that one file can add a required input and its values together."""
        project = LiveProject(self.tx, self.actor.project_id)
        for named, change in self.changes.items():
            if change.action == "update" and named.kind in ("template", "workflow"):
                target = named.kind, self.stored.ids[named]
                saved: Any = project.find(*target)
                for fault in broken_by(
                    self.tx, project.id, target, self.stored.model(named).survey_vars, saved.survey_vars
                ):
                    blame(self.report, named, self.document.entries[named].origin, fault)
        self.report.refuse_errors()

    def _in_order(self) -> list[Named]:
        entries = self.document.entries
        uses = {
            named: {Named(r.kind, str(r.target)): None for r in entry.references} for named, entry in entries.items()
        }
        try:
            return used_first(uses)
        except CycleError as cycle:
            circle = cycle.args[1][:0:-1]
            names = " > ".join(str(named) for named in [*circle, circle[0]])
            self.report.add(entries[circle[0]].origin.line, f"These use each other in a cycle: {names}.")
            return used_first(dict.fromkeys(entries, ()))

    def _save(self, named: Named, entry: Entry) -> None:
        for reference in entry.references:
            reference.point_at(self._id_of(reference.kind, reference.target, entry))
        try:
            if named.kind == "workflow":
                change = WorkflowSave(self.stored, self.actor, named, entry, self.report).run()
            else:
                change = self._save_resource(named, entry)
        except ValidationError as invalid:
            for fault in invalid.errors(include_url=False):
                blame(self.report, named, entry.origin, explain(fault))
        except Invalid as refusal:
            blame(self.report, named, entry.origin, str(refusal))
        else:
            self.changes |= {named: change} if change else {}

    def _save_resource(self, named: Named, entry: Entry) -> Change | None:
        fields = entry.fields
        if named.kind == "inventory" and (owner := fields.get("template_id")):
            fields = fields | {"template_id": self.stored.ids.get(Named("template", str(owner)))}
        resource: Any = KINDS[named.kind].model_validate(fields)
        if isinstance(resource, Template) and resource.is_terraform and not resource.inventory_id:
            resource.inventory_id = self._default_workspace(resource)
        if isinstance(resource, Trigger):
            keep_pause(self.stored, named, resource, entry.origin, self.report)
        change = save_resource(self.stored, self.actor, named, resource, self.values.get(named, {}), self.options.prune)
        self.missing += secret_values.missing(self.tx, self.stored.owner(named), named, resource)
        return change

    def _id_of(self, kind: str, name: Any, user: Entry) -> int:
        """Without `prune`, the file may lean on what the project already has."""
        target = Named(kind, str(name))
        if target in self.wanted or (target in self.stored.ids and not self.options.prune):
            return self.stored.ids.get(target, STAND_IN)
        hint = self.report.guess(target.name, (named.name for named in self.wanted if named.kind == kind))
        self.report.add(getattr(name, "line", user.origin.line), f"The file has no {target}.{hint}")
        return STAND_IN

    def _default_workspace(self, template: Template) -> int:
        """One of that name is used as it is, or each apply would make another, or undo a change of workspace."""
        workspace = template.default_workspace()
        named = Named(workspace.kind, workspace.name)
        if named not in self.wanted and named not in self.stored.ids:
            self.stored.add(named, crud.create(self.tx, self.actor, workspace))
            self.changes[named] = Change(action="create", kind=named.kind, name=named.name)
        self.wanted.add(named)
        return self.stored.ids.get(named, STAND_IN)

    def _link_workspaces(self) -> None:
        """An inventory and its template may name each other, so a link to a new template is made last."""
        for named, entry in self.document.entries.items():
            if named.kind == "inventory" and (owner := entry.fields.get("template_id")):
                template_id = self._id_of("template", owner, entry)
                if Named("template", str(owner)) not in self.stored.rows and not self.report.errors:
                    crud.update(self.tx, self.actor, named.kind, self.stored.ids[named], {"template_id": template_id})
                    change = self.changes.setdefault(named, Change(action="update", kind=named.kind, name=named.name))
                    change.details += [f"+ template: {owner}"] if change.action == "update" else []


def _by_section(named: Named) -> tuple[int, str]:
    return list(KINDS).index(named.kind), named.name
