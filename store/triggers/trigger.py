"""What schedules and webhooks have in common: what they start, and with which values."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, cast

from pydantic import Field, model_validator

from store import tables
from store.resources.base import Resource
from store.resources.pinned import PinnedWorkflow
from store.resources.templates import Template
from store.secrets import Owner
from store.transaction import Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import AppParams, TaskParams
from temporal_workflows.marks import refers_to
from temporal_workflows.nodes.contract import Project
from temporal_workflows.values.survey import coerce_given, require
from temporal_workflows.wire import Name, OptionalId, json_object

Target = Template | PinnedWorkflow


class Trigger(Resource):
    called: ClassVar[str]
    """The `trigger` of the runs that it starts."""

    name: Name
    workflow_id: Annotated[OptionalId, refers_to("workflow")] = None
    template_id: Annotated[OptionalId, refers_to("template")] = None
    active: bool = Field(default=True, description="False pauses it.")
    task_params: TaskParams = Field(default=TaskParams(), description="A workflow takes only `environment`.")

    @classmethod
    def updated(cls, stored: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
        """A new template replaces a workflow, and the other way round."""
        retargeted = sent.get("workflow_id") or sent.get("template_id")
        return {**stored, **({"workflow_id": None, "template_id": None} if retargeted else {}), **sent}

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if bool(self.workflow_id) == bool(self.template_id):
            raise ValueError(f"A {self.called} needs either a workflow or a template to start")
        return self

    @property
    def inputs(self) -> dict[str, Any]:
        return json_object(self.task_params.environment)

    @staticmethod
    def target_in(project: Project, fields: Mapping[str, Any]) -> Target:
        kind = PinnedWorkflow.kind if fields["workflow_id"] else Template.kind
        return cast(Target, project.find(kind, fields[f"{kind}_id"]))

    def check(self, project: Project) -> None:
        """One that has stopped working can still be paused."""
        if not self.active:
            return
        target = self.target_in(project, vars(self))
        if isinstance(target, Template):
            self._check_template(project, target)
        else:
            self._check_workflow(target)
        coerce_given(target.survey_vars, self.inputs)
        self.check_values(target)

    def check_values(self, target: Target) -> None:
        """Raise `Invalid` unless the target can be started with the values that this kind of trigger brings."""

    def save_state(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        if self.active and previous and not previous.active:
            self.forget_restore(tx, owner.id)

    @classmethod
    def forget_restore(cls, tx: Tx, trigger_id: int) -> None:
        """From now on, a pause is somebody's own, and resuming a restore leaves it alone."""
        table = tables.resources[cls.kind]
        tx.run(table.update().where(table.c.id == trigger_id).values(paused_by_restore=None))

    def _check_template(self, project: Project, template: Template) -> None:
        if template.workflow_only:
            raise Invalid(f'The template "{template.name}" is workflow_only, so a {self.called} cannot start it.')
        template.check_arguments(self.task_params.arguments)
        template.check_checkout(project, self.task_params.git_branch)
        template.check_params(self.task_params.params or AppParams())
        if self.task_params.inventory_id:
            template.check_inventory(project.find("inventory", self.task_params.inventory_id))
        require([variable.name for variable in template.survey_vars if variable.type == "secret" and variable.required])

    def _check_workflow(self, workflow: PinnedWorkflow) -> None:
        for field, value in self.task_params.model_dump(exclude={"environment"}).items():
            if any(value.values()) if isinstance(value, dict) else value:
                raise Invalid(f'"task_params.{field}" applies only to a template. A workflow takes "environment".')
        for name in self.inputs:
            check_declared(workflow, name)


def check_declared(target: Target, name: str) -> None:
    declared = [variable.name for variable in target.survey_vars if variable.type != "secret"]
    if name not in declared:
        known = f"It has: {', '.join(declared)}." if declared else "Add it to its survey_vars."
        raise Invalid(f'The {target.kind} "{target.name}" has no input "{name}" that can be set. {known}')
