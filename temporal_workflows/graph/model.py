"""A workflow as users write it, in Semaphore's wire format."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from temporal_workflows import limits
from temporal_workflows.marks import names_a, refers_to
from temporal_workflows.values.survey import Survey
from temporal_workflows.wire import (
    KEY_CHARACTERS,
    ArgumentsText,
    Closed,
    GitBranch,
    JsonObjectText,
    Line,
    Name,
    OptionalId,
    Text,
    Wire,
    empty_means,
    matching,
)

# The largest whole number that JavaScript holds exactly.
NodeId = Annotated[int, Field(ge=-(2**53), le=2**53)]
Key = Annotated[str, matching(r"^[A-Za-z0-9_-]+$", KEY_CHARACTERS), Field(max_length=64)]
Condition = Literal["on_success", "on_failure", "always"]
Names = Annotated[list[Line], Field(max_length=10_000)]
ChannelName = Annotated[Name, names_a("channel")]
Ending = Literal["success", "failed", "stopped"]


class AppParams(Closed):
    """Options of one task, for Ansible or for the Terraform family."""

    debug: bool | None = None
    debug_level: Annotated[int, Field(ge=0, le=6)] | None = None
    dry_run: bool | None = None
    diff: bool | None = None
    limit: Names | None = None
    tags: Names | None = None
    skip_tags: Names | None = None
    skip_galaxy_install: bool | None = None
    plan: bool | None = None
    destroy: bool | None = None
    auto_approve: bool | None = None
    upgrade: bool | None = None
    reconfigure: bool | None = None


class TaskParams(Closed):
    """What a node sets for its task, over the template."""

    environment: JsonObjectText | None = None
    arguments: ArgumentsText | None = None
    git_branch: GitBranch | None = None
    message: Text | None = None
    version: Line | None = None
    inventory_id: Annotated[OptionalId, refers_to("inventory")] = None
    params: AppParams | None = None


class SurveyInput(Closed):
    var: Name
    workflow_var: Name


class InputMapping(Closed):
    var: Name
    key: Name


class Retry(Closed):
    attempts: Annotated[int, Field(ge=1, le=limits.EXECUTIONS, description="Counts the first attempt.")]
    delay_seconds: Annotated[float, Field(ge=0, le=limits.SECONDS)] = 0
    backoff: Annotated[float, Field(ge=1, le=100)] = 1

    def delay_after(self, attempt: int, reason: str | None) -> float | None:
        """Seconds until the next attempt, or None where a failure for this reason is final."""
        if attempt >= self.attempts or reason not in ("failed", "error", "timeout"):
            return None
        return min(self.delay_seconds * self.backoff ** min(attempt - 1, 100), limits.SECONDS)


class Node(Closed):
    id: NodeId = 0
    workflow_template_id: int | None = None
    key: Annotated[str, matching(r"^[A-Za-z0-9_-]*$", KEY_CHARACTERS), Field(max_length=64)] = ""
    kind: Annotated[Line, empty_means("task")] = "task"
    title: Annotated[str, Field(max_length=255)] | None = None
    config: dict[str, Any] = Field(default_factory=dict)
    convergence_mode: Annotated[Literal["all", "any"], empty_means("all")] = "all"
    allow_failure: bool = False
    timeout_seconds: Annotated[int, Field(ge=1, le=limits.SECONDS)] | None = None
    retry: Retry | None = None
    position_x: NodeId = 0
    position_y: NodeId = 0

    # Semaphore keeps these beside `config`. Each node type checks the ones that it claims.
    template_id: OptionalId = None
    task_params: TaskParams | None = None
    survey_inputs: list[SurveyInput] = Field(default_factory=list, max_length=1000)
    approval_timeout: int | None = None
    approval_message: Text | None = None
    delay_seconds: int | None = None
    note: Text | None = None

    def semaphore_fields(self) -> dict[str, Any]:
        """Those of Semaphore's per-kind fields that are set."""
        fields = self.model_dump(include=SEMAPHORE_FIELDS, exclude_none=True)
        return {name: value for name, value in fields.items() if value not in ("", [], {})}


SEMAPHORE_FIELDS = {
    "template_id",
    "task_params",
    "survey_inputs",
    "approval_timeout",
    "approval_message",
    "delay_seconds",
    "note",
}


class Edge(Closed):
    id: NodeId | None = None
    workflow_template_id: int | None = None
    source_node_id: NodeId
    destination_node_id: NodeId
    condition: Annotated[Condition | None, empty_means(None)] = None
    branch: Annotated[Key | None, empty_means(None)] = None
    input_mode: Annotated[Literal["by_name", "explicit"] | None, empty_means(None)] = None
    input_mappings: Annotated[list[InputMapping], Field(max_length=1000)] | None = None


class Notify(Closed):
    """Where to say that a run has ended, and for which endings."""

    channel: ChannelName
    statuses: Annotated[list[Ending], Field(min_length=1, max_length=3)] = ["success", "failed", "stopped"]


def _unless_blank(fields: Any) -> Any:
    return None if isinstance(fields, dict) and not any(fields.values()) else fields


class Workflow(Wire):
    """What a revision holds."""

    name: Name
    description: Text | None = None
    start_version: Annotated[str, Field(max_length=255)] | None = None
    survey_vars: Survey = []
    sync: bool = False
    max_active_runs: OptionalId = None
    allow_direct_start: bool = Field(
        default=False, description="Whoever may run tasks may start it by itself, though it stands behind an approval."
    )
    notify: Annotated[Notify | None, BeforeValidator(_unless_blank)] = None
    nodes: Annotated[list[Node], Field(max_length=limits.NODES)] = []
    edges: Annotated[list[Edge], Field(max_length=limits.EDGES)] = []


class Problem(Wire):
    severity: Literal["error", "warning"] = "error"
    message: str
    node_id: int | None = None
    edge_index: int | None = None
