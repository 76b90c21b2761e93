"""A task that someone starts by itself, outside any workflow."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field
from sqlalchemy import select

from store.authority import starts
from store.people.events import Actor, record
from store.resources import crud
from store.resources.catalog import LiveProject, Snapshot, digest_of, snapshot_of
from store.resources.templates import Template
from store.tables import tasks
from store.tasks import rows
from store.tasks.creation import NewTask, TaskSpec, enqueue
from store.tasks.variables import check_variable_names, check_variable_sizes, checked_secrets
from store.transaction import Tx
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.graph.model import AppParams, Names
from temporal_workflows.values.survey import apply_survey
from temporal_workflows.wire import (
    ArgumentsText,
    GitBranch,
    JsonObjectText,
    Line,
    OptionalId,
    RepositoryPath,
    Text,
    Wire,
    json_arguments,
    json_object,
    matching,
)

_CommaList = BeforeValidator(
    lambda value: [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value
)


class _Params(AppParams):
    model_config = ConfigDict(extra="ignore")


class TaskRequest(Wire):
    template_id: OptionalId = None
    template_name: Line | None = None
    environment: JsonObjectText | None = None
    secret: JsonObjectText | None = Field(default=None, repr=False)
    arguments: ArgumentsText | None = None
    playbook: RepositoryPath | None = None
    git_branch: GitBranch | None = None
    commit_hash: Annotated[str, matching(r"^([0-9a-fA-F]{7,64})?$", "7 to 64 hexadecimal digits")] | None = None
    message: Text | None = None
    inventory_id: OptionalId = None
    build_task_id: OptionalId = None
    params: _Params = _Params()

    # Older clients send these beside `params`.
    limit: Annotated[Names | None, _CommaList] = None
    dry_run: bool | None = None
    diff: bool | None = None
    debug: bool | None = None

    def all_params(self) -> AppParams:
        beside = self.model_dump(include={"limit", "dry_run", "diff", "debug"})
        given = {name: value for name, value in beside.items() if value}
        return AppParams.model_validate({**self.params.model_dump(), **given})

    def digest(self) -> str:
        """Without the secrets, since a weak one could be guessed from its hash."""
        return digest_of(self.model_dump_json(exclude={"secret"}))


def start(
    tx: Tx, actor: Actor, request: TaskRequest, idempotency_key: str | None = None, *, may_override: bool = False
) -> int:
    """`may_override` is for a schedule or a webhook, which is written by someone who may also edit the template."""
    project = LiveProject(tx, actor.project_id)
    template_id = request.template_id or _id_by_name(tx, actor.project_id, request.template_name)
    template: Template | None = project.find(Template.kind, template_id)
    if template is None:
        raise Invalid(f"This project has no template with the id {template_id}.")
    once = {"idempotency_key": idempotency_key, "request_digest": request.digest()} if idempotency_key else {}
    if once and (earlier := _started_with(tx, template_id, **once)):
        return earlier
    if template.workflow_only:
        raise Invalid(f'The template "{template.name}" is workflow_only: it runs only as a node of a workflow.')
    names = [*json_object(request.environment), *json_object(request.secret)]
    starts.check_task(tx, actor, template_id, template, names)
    for override, flag in () if may_override else forbidden_overrides(project, template, request):
        raise Invalid(f'The template "{template.name}" does not allow a task to set "{override}": {flag} is off.')
    template.check_arguments(request.arguments)
    template.check_checkout(project, request.git_branch, request.commit_hash)
    roots = [(Template.kind, template_id)]
    if request.inventory_id:
        if (inventory := project.find("inventory", request.inventory_id)) is None:
            raise Invalid(f"This project has no inventory with the id {request.inventory_id}.")
        template.check_inventory(inventory)
        roots.append(("inventory", request.inventory_id))
    secrets = checked_secrets(template, json_object(request.secret))
    new = NewTask(
        actor.project_id,
        snapshot_of(tx, project, roots),
        template_id,
        _spec(template, request),
        actor.user_id,
        _build_to_deploy(tx, actor.project_id, template, request.build_task_id),
        secrets=secrets,
    )
    task_id = enqueue(tx, new, started_by=actor.username, **once)
    record(tx, actor, "task", task_id, f"{template.name} #{task_id}", "started")
    return task_id


def _started_with(tx: Tx, template_id: int, idempotency_key: str, request_digest: str) -> int | None:
    same = tasks.c.idempotency_key == idempotency_key, tasks.c.template_id == template_id
    task = tx.first(select(tasks.c.id, tasks.c.request_digest).where(*same))
    if task and task.request_digest != request_digest:
        raise Conflict(f"This Idempotency-Key already started task #{task.id}, with other inputs.")
    return task.id if task else None


def _id_by_name(tx: Tx, project_id: int, name: str | None) -> int:
    if not name:
        raise Invalid('A task needs "template_id" or "template_name".')
    return crud.id_named(tx, project_id, Template.kind, name)


def forbidden_overrides(
    project: LiveProject | Snapshot, template: Template, request: TaskRequest
) -> Iterator[tuple[str, str]]:
    """Each as the field and the flag that would allow it. Sending the template's own value is no override."""
    params, options = request.all_params(), template.task_params
    repository = project.find("repository", template.repository_id or 0)
    branch = template.git_branch or (repository and repository.git_branch)
    overrides = {
        "arguments": ("allow_override_args_in_task", any(json_arguments(request.arguments).values())),
        "playbook": ("allow_override_args_in_task", request.playbook not in (None, "", template.playbook)),
        "git_branch": ("allow_override_branch_in_task", request.git_branch not in (None, "", branch)),
        "commit_hash": ("allow_override_branch_in_task", request.commit_hash),
        "inventory_id": (
            "allow_override_inventory",
            request.inventory_id not in (None, template.inventory_id),
        ),
        "limit": ("allow_override_limit", params.limit not in (None, [], options.limit)),
        "tags": ("allow_override_tags", params.tags not in (None, [], options.tags)),
        "skip_tags": ("allow_override_skip_tags", params.skip_tags not in (None, [], options.skip_tags)),
        "debug": ("allow_debug", params.debug),
        "destroy": ("allow_destroy", params.destroy),
        "auto_approve": ("allow_auto_approve", params.auto_approve and not options.auto_approve),
    }
    flags = {**vars(template), **vars(options)}
    return ((field, flag) for field, (flag, is_set) in overrides.items() if is_set and not flags[flag])


def _spec(template: Template, request: TaskRequest) -> TaskSpec:
    variables = apply_survey(template.survey_vars, json_object(request.environment))
    check_variable_names(variables)
    check_variable_sizes(template, variables)
    if template.script is not None and request.playbook:
        raise Invalid('The template has a "script", so a task cannot set "playbook".')
    template.check_params(request.all_params())
    chosen = {"arguments", "playbook", "git_branch", "commit_hash", "inventory_id", "message"}
    given = {name: value for name, value in request.model_dump(include=chosen).items() if value}
    return TaskSpec(variables=variables, params=request.all_params(), **given)


def _build_to_deploy(tx: Tx, project_id: int, template: Template, build_task_id: int | None) -> int | None:
    """A deploy takes the build that it is given, or else the newest that succeeded."""
    if build_task_id:
        build = rows.by_id(tx, build_task_id)
        if build is None or build.project_id != project_id:
            raise Invalid(f"This project has no task with the id {build_task_id}.")
        if template.type == "deploy" and (build.template_id, build.status) != (
            template.build_template_id,
            "success",
        ):
            raise Invalid(f"Task #{build_task_id} is not a successful task of this template's build template.")
        return build_task_id
    if template.type != "deploy":
        return None
    builds = rows.newest(tx, project_id, 1, template.build_template_id, status="success")
    return builds[0].id if builds else None
