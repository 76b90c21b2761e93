"""Task templates, and the views that group them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from store.resources.base import Resource
from store.resources.sources import WORKSPACE_TYPES, Inventory, KeyId
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import AppParams, Names, Node
from temporal_workflows.limits import MB
from temporal_workflows.marks import marks, refers_to
from temporal_workflows.nodes.contract import Project
from temporal_workflows.values.survey import Survey
from temporal_workflows.wire import (
    LARGEST_ID,
    ArgumentsText,
    GitBranch,
    Id,
    Line,
    Name,
    OptionalId,
    RepositoryPath,
    Text,
    Wire,
    empty_means,
    json_arguments,
    matching,
)

App = Literal["ansible", "terraform", "tofu", "terragrunt", "bash", "python", "powershell", "pulumi"]
TERRAFORM_FAMILY = ("terraform", "tofu", "terragrunt")
_SCRIPT_APPS = ("bash", "python", "powershell")
_TERRAFORM_PARAMS = ("plan", "destroy", "auto_approve", "upgrade", "reconfigure")
# Semaphore's forms send these for every app.
_HARMLESS_PARAMS = ("debug_level", "diff")
_CAPS = ("max_memory_mb", "max_cpus", "max_disk_mb")
_UNKNOWN_TO_SEMAPHORE = (
    "script",
    "workflow_only",
    "stop_grace_seconds",
    "unisolated",
    "allow_direct_start",
    "allow_undeclared_variables",
    *_CAPS,
)


class View(Resource):
    kind = "view"

    title: Name
    position: Annotated[int, Field(ge=-LARGEST_ID, le=LARGEST_ID)] = 0


class Vault(Wire):
    id: Annotated[int | None, marks(own_id=True)] = None
    name: Annotated[str, matching(r"^[^@\s]*$", 'a name without spaces or "@"'), Field(max_length=255)] | None = None
    type: Annotated[Literal["password", "script"], empty_means("password")] = "password"
    vault_key_id: KeyId = None
    script: RepositoryPath | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if not (self.script if self.type == "script" else self.vault_key_id):
            raise ValueError('a vault of type "password" needs "vault_key_id", and one of type "script" a "script"')
        return self


class AppOptions(Wire):
    """A template's `task_params`, which differ in shape from a node's."""

    limit: Names | None = None
    tags: Names | None = None
    skip_tags: Names | None = None
    allow_override_limit: bool | None = None
    allow_override_tags: bool | None = None
    allow_override_skip_tags: bool | None = None
    allow_override_inventory: bool | None = None
    allow_debug: bool | None = None
    skip_galaxy_install: bool | None = None
    hide_dry_run: bool | None = None
    hide_diff: bool | None = None
    auto_approve: bool | None = None
    allow_auto_approve: bool | None = None
    allow_destroy: bool | None = None
    override_backend: bool | None = None
    backend_filename: Line | None = None


class Template(Resource):
    kind = "template"

    name: Name
    description: Text | None = None
    app: Annotated[App, empty_means("ansible")] = "ansible"
    playbook: RepositoryPath = ""
    script: Annotated[Annotated[str, Field(max_length=MB)] | None, empty_means(None)] = None
    repository_id: Annotated[OptionalId, refers_to("repository")] = None
    git_branch: GitBranch | None = None
    working_directory: RepositoryPath | None = None
    inventory_id: Annotated[OptionalId, refers_to("inventory")] = None
    environment_ids: Annotated[list[Id], refers_to("environment")] = Field(default=[], max_length=100)
    view_id: Annotated[OptionalId, refers_to("view")] = None
    arguments: ArgumentsText | None = None
    survey_vars: Survey = Field(default=[])
    vaults: list[Vault] = Field(default=[], max_length=100)
    task_params: AppOptions = AppOptions()
    type: Literal["", "build", "deploy"] = ""
    start_version: Annotated[str, Field(max_length=255)] | None = None
    build_template_id: Annotated[OptionalId, refers_to("template")] = None
    autorun: bool = False
    allow_override_args_in_task: bool = False
    allow_override_branch_in_task: bool = False
    allow_parallel_tasks: bool = False
    suppress_success_alerts: bool = Field(default=False, description="Kept for Semaphore's clients. It has no effect.")
    runner_tag: Line | None = None
    workflow_only: bool = False
    allow_direct_start: bool = Field(
        default=False, description="Whoever may run tasks may start it by itself, though it stands behind an approval."
    )
    allow_undeclared_variables: bool = Field(
        default=False, description="Whoever may run tasks may give it variables that are not in `survey_vars`."
    )
    unisolated: bool = Field(
        default=False, description="Its tasks run outside the isolation. Only an admin may set it."
    )
    stop_grace_seconds: Annotated[int, Field(ge=0, le=86_400)] | None = None
    max_memory_mb: Annotated[int, Field(ge=16, le=LARGEST_ID)] | None = None
    max_cpus: Annotated[float, Field(ge=0.01, le=4096)] | None = None
    max_disk_mb: Annotated[int, Field(ge=1, le=LARGEST_ID)] | None = None

    @classmethod
    def updated(cls, stored: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
        """Semaphore's clients send whole templates, but for the fields that they do not know of."""
        fields = {name: stored[name] for name in stored.keys() & _UNKNOWN_TO_SEMAPHORE} | dict(sent)
        # An echo of the `environment_id` that was read must not undo an edit of the list.
        if sent.get("environment_ids") is not None and [sent.get("environment_id")] == stored["environment_ids"][:1]:
            del fields["environment_id"]
        return fields

    @model_validator(mode="before")
    @classmethod
    def _accept_one_environment(cls, data: Any) -> Any:
        """A client that knows only `environment_id` may echo the list that it read beside its own choice."""
        if not isinstance(data, dict) or not (single := data.get("environment_id")):
            return data
        listed = data.get("environment_ids")
        return data if isinstance(listed, list) and single in listed else {**data, "environment_ids": [single]}

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.script is not None and self.playbook:
            raise ValueError('A template has either "script" or "playbook"; send the other as null')
        if self.script is not None and self.app not in (*_SCRIPT_APPS, "ansible"):
            raise ValueError(f'A {self.app} template runs from a repository, so it cannot have a "script"')
        if self.script is None and not self.repository_id:
            raise ValueError('A template needs a "script", or a "repository_id" and a "playbook"')
        if self.script is None and not self.playbook and not self.is_terraform:
            raise ValueError('"playbook" must name the file to run')
        if self.app == "ansible" and not self.inventory_id:
            raise ValueError('An Ansible template needs an "inventory_id"')
        if self.type == "deploy" and not self.build_template_id:
            raise ValueError('A deploy template needs a "build_template_id"')
        return self

    @property
    def is_terraform(self) -> bool:
        return self.app in TERRAFORM_FAMILY

    @property
    def is_script(self) -> bool:
        return self.app in _SCRIPT_APPS

    @property
    def uses_galaxy(self) -> bool:
        """Whether its tasks install the requirements files that its repository may have."""
        return self.app == "ansible" and bool(self.repository_id) and not self.task_params.skip_galaxy_install

    @property
    def grace_seconds(self) -> int:
        default = 600 if self.is_terraform or self.app == "pulumi" else 15
        return default if self.stop_grace_seconds is None else self.stop_grace_seconds

    def default_workspace(self) -> Inventory:
        """What a template of the Terraform family gets if it names no inventory."""
        workspace = {"name": f"{self.name[:240]} default", "type": f"{self.app}-workspace", "inventory": "default"}
        return Inventory.model_validate(workspace)

    def asks_to_confirm(self, node: Node) -> bool:
        """Whether the task of that node stops at its plan, until a person confirms it."""
        params = (node.task_params and node.task_params.params) or AppParams()
        is_settled = params.plan or params.auto_approve or self.task_params.auto_approve
        return self.is_terraform and not (is_settled or node.config.get("apply_plan_of"))

    def check(self, project: Project) -> None:
        self.check_arguments(self.arguments)
        self.check_checkout(project, None)
        if self.inventory_id:
            self.check_inventory(project.find("inventory", self.inventory_id))

    def check_builds(self, project: Project, own_id: int) -> None:
        """In a circle of build templates, `autorun` would never end."""
        build: Template | None = self
        while build and build.build_template_id:
            if build.build_template_id == own_id:
                raise Invalid(f'"build_template_id" leads back to the template "{self.name}" itself.')
            build = project.find(self.kind, build.build_template_id)

    def check_arguments(self, arguments: str | None) -> None:
        if not self.is_terraform and set(json_arguments(arguments)) - {"default"}:
            raise Invalid(f'"arguments" of a {self.app} template must be a JSON array: it has no stages.')

    def check_checkout(self, project: Project, branch: str | None, commit: str | None = None) -> None:
        if repository := project.find("repository", self.repository_id or 0):
            repository.check_choice(branch or self.git_branch, commit)

    def check_params(self, params: AppParams) -> None:
        """A dry run or a plan that the app would ignore would be a real run."""
        for name, value in params:
            applies = self.is_terraform if name in _TERRAFORM_PARAMS else self.app == "ansible"
            if value and name not in _HARMLESS_PARAMS and not applies:
                raise Invalid(f'"{name}" does not apply to the {self.app} template "{self.name}".')

    def check_inventory(self, inventory: Inventory | None) -> None:
        """An inventory of the wrong type would send Ansible, or Terraform, somewhere that nobody chose."""
        if inventory and self.app == "ansible" and inventory.type in WORKSPACE_TYPES:
            raise Invalid(f'The inventory "{inventory.name}" is a workspace, which Ansible cannot use.')
        if inventory and self.is_terraform and inventory.type not in WORKSPACE_TYPES:
            raise Invalid(f'The inventory "{inventory.name}" is not a workspace, which {self.app} needs.')
