"""A webhook, which Semaphore calls an integration."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from store.resources.sources import KeyId
from store.resources.templates import Template
from store.secrets import Owner
from store.transaction import Tx
from store.triggers import aliases, part_ids
from store.triggers.trigger import Target, Trigger, check_declared
from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.contract import Project
from temporal_workflows.values.paths import check_path
from temporal_workflows.values.survey import apply_survey
from temporal_workflows.wire import KEY_CHARACTERS, Line, Name, Wire, empty_means, matching

Source = Annotated[Literal["body", "header"], empty_means("body")]
BodyType = Annotated[Literal["json", "string"], empty_means("json")]
_Key = Annotated[Line, Field(description="A header's name, or a path in the JSON body, such as alerts.0.status.")]

# What a sender may set on a task, and the flag by which a template allows it.
TASK_FIELDS = {
    "message": None,
    "git_branch": "allow_override_branch_in_task",
    "commit_hash": "allow_override_branch_in_task",
    "limit": "allow_override_limit",
    "tags": "allow_override_tags",
    "skip_tags": "allow_override_skip_tags",
}
_FIXED_HEADERS = {"github": "X-Hub-Signature-256", "bitbucket": "X-Hub-Signature", "basic": "Authorization"}


class Matcher(Wire):
    name: Line = ""
    match_type: Source = "body"
    body_data_type: BodyType = "json"
    key: _Key = ""
    method: Annotated[Literal["equals", "unequals", "contains"], empty_means("equals")] = "equals"
    value: Line = ""

    @model_validator(mode="after")
    def _check_key(self) -> Self:
        if not self.key and (self.match_type, self.body_data_type) != ("body", "string"):
            raise ValueError('A matcher needs a "key": the name of a header, or a path in the body')
        return self


class ExtractedValue(Wire):
    name: Line = ""
    value_source: Source = "body"
    body_data_type: BodyType = "json"
    key: _Key = ""
    variable: Name
    variable_type: Annotated[Literal["environment", "task"], empty_means("environment")] = "environment"

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.value_source == "header" and not self.key:
            raise ValueError('A value from a header needs the header\'s name as its "key"')
        if self.variable_type == "task" and self.variable not in TASK_FIELDS:
            raise ValueError(f"Of a task, a webhook can set only: {', '.join(TASK_FIELDS)}")
        return self


class Integration(Trigger):
    kind, called = "integration", "webhook"

    auth_method: Literal["", "token", "hmac", "github", "bitbucket", "basic"] = ""
    auth_secret_id: KeyId = None
    auth_header: Annotated[str, matching(r"^[A-Za-z0-9_-]*$", KEY_CHARACTERS), Field(max_length=255)] = ""
    searchable: bool = Field(default=False, description="The project's own aliases reach it too.")
    matchers: list[Matcher] = Field(default=[], max_length=100, description="All must pass.")
    extract_values: list[ExtractedValue] = Field(default=[], max_length=100)
    deduplicate_by: Line = Field(
        default="", description="A path in the body. While a run is unfinished, its value starts no other."
    )

    @property
    def proof_header(self) -> str:
        return _FIXED_HEADERS.get(self.auth_method) or self.auth_header or "Authorization"

    @property
    def _paths(self) -> list[str]:
        parts: list[Matcher | ExtractedValue] = [*self.matchers, *self.extract_values]
        return [self.deduplicate_by, *(part.key for part in parts if part.body_data_type == "json")]

    @model_validator(mode="after")
    def _check_authentication(self) -> Self:
        if bool(self.auth_method) != bool(self.auth_secret_id):
            raise ValueError('A webhook has both an "auth_method" and a key as its secret, or neither')
        if self.auth_method == "hmac" and not self.auth_header:
            raise ValueError('HMAC authentication needs "auth_header", the header that holds the signature')
        headers = {value.key.lower() for value in self.extract_values if value.value_source == "header"}
        if self.auth_method and self.proof_header.lower() in headers:
            raise ValueError(f"The header {self.proof_header} holds the secret, so it cannot become a variable")
        return self

    def check(self, project: Project) -> None:
        super().check(project)
        for path in self._paths if self.active else ():
            check_path(path)
        key = project.find("key", self.auth_secret_id or 0)
        if self.active and key and key.type not in ("string", "login_password"):
            raise Invalid(f'The key "{key.name}" must be of type "string" or "login_password" to guard a webhook.')

    def _check_template(self, project: Project, template: Template) -> None:
        super()._check_template(project, template)
        repository = project.find("repository", template.repository_id or 0)
        for value in self.extract_values:
            if repository and value.variable_type == "task" and value.variable in ("git_branch", "commit_hash"):
                repository.refuse_if_folder(value.variable)

    def check_required(self, target: Target) -> None:
        """It is no part of `check`, because Semaphore's clients make a webhook first and add its values later."""
        brought = {value.variable for value in self.extract_values if value.variable_type == "environment"}
        apply_survey([variable for variable in target.survey_vars if variable.name not in brought], self.inputs)

    def check_values(self, target: Target) -> None:
        for value in self.extract_values:
            if value.variable_type == "environment":
                check_declared(target, value.variable)
            elif not isinstance(target, Template):
                raise Invalid(f'"{value.variable}" is a field of a task, and a workflow takes only inputs.')
            elif (flag := TASK_FIELDS[value.variable]) and not {**vars(target), **vars(target.task_params)}[flag]:
                raise Invalid(f'The template "{target.name}" lets no webhook set "{value.variable}": {flag} is off.')

    def save_state(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        super().save_state(tx, owner, previous)
        part_ids.renumber(tx, owner.id, self, previous)
        if previous is None:
            aliases.add(tx, owner.project_id, owner.id)
