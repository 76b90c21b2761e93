"""A run's manifest: all that it will use. It only grows, and nothing in it changes.

The revision, the resources and the names of the secrets are in the snapshot that the run began with. Each commit is
added by the first task that needs it, or before an approval opens that it lies behind.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, computed_field

from store.resources.catalog import Snapshot, load_snapshot
from store.resources.environments import Environment
from store.resources.pinned import PinnedWorkflow
from store.resources.revisions import graph_of, is_stored, number_of
from store.resources.sources import Inventory, Repository
from store.resources.templates import Template
from store.runs import children, executions, runs
from store.tasks import commits, requirements
from store.transaction import Row, Tx
from temporal_workflows.graph.gates import after
from temporal_workflows.graph.model import TaskParams
from temporal_workflows.graph.stored import Graph
from temporal_workflows.wire import json_object

_SHORT_HASH = 12
_ROLES_FLOAT = "Ansible roles without an exact version are fixed only by their first task"


class Head(NamedTuple):
    """A branch that a task checks out, and the tag of the runners that can reach it."""

    repository_id: int
    branch: str
    runner_tag: str


def heads_of_task(
    snapshot: Snapshot, template: Template, git_branch: str | None, inventory_id: int | None
) -> tuple[Head | None, Head | None]:
    """Of its own files, and of an inventory that is a file in another repository."""

    def head(repository_id: int | None, branch: str | None) -> Head | None:
        repository: Repository | None = snapshot.find(Repository.kind, repository_id)
        if not (repository_id and repository):
            return None
        return Head(repository_id, branch or repository.git_branch, template.runner_tag or "")

    inventory: Inventory | None = snapshot.find(Inventory.kind, inventory_id or template.inventory_id)
    is_elsewhere = inventory and inventory.type == "file" and inventory.repository_id != template.repository_id
    of_inventory = head(inventory.repository_id, None) if inventory and is_elsewhere else None
    return head(template.repository_id, git_branch or template.git_branch), of_inventory


def heads_of_nodes(tx: Tx, snapshot: Snapshot, graph: Graph, nodes: Iterable[int]) -> set[Head]:
    """Subflows included."""
    heads: set[Head] = set()
    for node in map(graph.nodes.__getitem__, nodes):
        # An apply has its plan's commit.
        if (template := snapshot.find(Template.kind, node.template_id)) and not node.config.get("apply_plan_of"):
            params = node.task_params or TaskParams()
            heads.update(filter(None, heads_of_task(snapshot, template, params.git_branch, params.inventory_id)))
        for workflow_id in graph.called_workflows(node.id):
            if (subflow := snapshot.find(PinnedWorkflow.kind, workflow_id)) and is_stored(tx, subflow.revision_id):
                heads |= heads_of_revision(tx, snapshot, subflow)
    return heads


def heads_of_revision(tx: Tx, snapshot: Snapshot, revision: Row) -> set[Head]:
    graph, key = graph_of(tx, revision), ("heads", snapshot.digest, revision.revision_digest)
    return tx.cache.verdict(key, lambda: heads_of_nodes(tx, snapshot, graph, graph.shape.order))


def unknown_behind(tx: Tx, run: Row, node_id: int) -> list[Head]:
    """The branches that can be checked out after this node, here or around this subflow, and have no commit yet."""
    snapshot = load_snapshot(tx, run.snapshot)
    if not any(kind == Repository.kind for kind, _ in snapshot.resources):
        return []
    heads = {head for place in _outwards(tx, run, node_id) for head in _heads_behind(tx, snapshot, *place)}
    known = commits.of_run(tx, run)
    return [head for head in sorted(in_git(snapshot, heads)) if (head.repository_id, head.branch) not in known]


def in_git(snapshot: Snapshot, heads: Iterable[Head]) -> set[Head]:
    return {head for head in heads if not snapshot.find(Repository.kind, head.repository_id).is_folder}


def _outwards(tx: Tx, run: Row, node_id: int) -> Iterator[tuple[Row, int]]:
    yield run, node_id
    if parent := run.parent_execution_id and executions.by_id(tx, run.parent_execution_id):
        yield from _outwards(tx, runs.by_id(tx, parent.run_id), parent.node_id)


def _heads_behind(tx: Tx, snapshot: Snapshot, run: Row, node_id: int) -> set[Head]:
    graph, key = graph_of(tx, run), ("heads behind", snapshot.digest, run.revision_digest, node_id)
    return tx.cache.verdict(key, lambda: heads_of_nodes(tx, snapshot, graph, after(graph, node_id)))


class ManifestEntry(BaseModel):
    id: int
    name: str


class ManifestWorkflow(ManifestEntry):
    revision: int


class ManifestRepository(ManifestEntry):
    url: str
    branch: str = Field(description="Empty for the repository's default.")
    commit: str | None = Field(default=None, description="Absent until a task or an approval needs it.")
    in_place: bool = Field(description="A folder, which cannot be fixed: a task gets it as it is at that moment.")

    @property
    def line(self) -> str:
        if self.in_place:
            return f"{self.name} is not fixed: tasks use the folder as it is when they start"
        commit = f"at {self.commit[:_SHORT_HASH]}" if self.commit else "has no commit yet"
        return f"{self.name} ({self.branch or 'default branch'}) {commit}"


class ManifestTemplate(ManifestEntry):
    app: str
    may_float: bool = Field(description="It may install Ansible roles or collections, which only its task can fix.")


class ManifestGroup(ManifestEntry):
    variables: dict[str, Any]
    env: dict[str, Any]
    secrets: list[str] = Field(description="Their names. Values are read when a task starts.")


class Manifest(BaseModel):
    """A subflow shares the manifest of the run around it."""

    revision: int = Field(description="Of this run's own workflow.")
    workflows: list[ManifestWorkflow] = Field(description="The outermost one, then its subflows.")
    repositories: list[ManifestRepository]
    templates: list[ManifestTemplate]
    inventories: list[ManifestEntry]
    variable_groups: list[ManifestGroup]
    keys: list[ManifestEntry]
    requirements: dict[str, str] = Field(description="The versions of roles and collections that its tasks have fixed.")

    @computed_field(description="The revisions and commits, as lines of text. A folder comes first.")  # type: ignore[prop-decorator]
    @property
    def summary(self) -> list[str]:
        repositories = sorted(self.repositories, key=lambda repository: not repository.in_place)
        revisions = (f"{workflow.name} at revision {workflow.revision}" for workflow in self.workflows)
        roles = [_ROLES_FLOAT] if any(template.may_float for template in self.templates) else []
        return list(dict.fromkeys([*(repository.line for repository in repositories), *roles, *revisions]))


def manifest_of(tx: Tx, run: Row) -> Manifest:
    outermost, snapshot = children.outermost(tx, run), load_snapshot(tx, run.snapshot)
    known = commits.of_run(tx, run)
    branches = sorted(
        {(head.repository_id, head.branch) for head in heads_of_revision(tx, snapshot, outermost)} | {*known}
    )
    revisions = {outermost.workflow_id: outermost, **snapshot.of_kind(PinnedWorkflow.kind)}

    def entries(kind: str) -> list[ManifestEntry]:
        return [ManifestEntry(id=id_, name=resource.name) for id_, resource in snapshot.of_kind(kind).items()]

    return Manifest(
        revision=number_of(tx, run.revision_id),
        workflows=[
            ManifestWorkflow(id=id_, name=graph_of(tx, each).workflow.name, revision=number_of(tx, each.revision_id))
            for id_, each in revisions.items()
            if is_stored(tx, each.revision_id)
        ],
        repositories=[_repository(snapshot, *branch, known.get(branch)) for branch in branches],
        templates=[
            ManifestTemplate(id=id_, name=template.name, app=template.app, may_float=template.uses_galaxy)
            for id_, template in snapshot.of_kind(Template.kind).items()
        ],
        inventories=entries(Inventory.kind),
        variable_groups=[_group(snapshot, id_, group) for id_, group in snapshot.of_kind(Environment.kind).items()],
        keys=entries("key"),
        requirements=dict(sorted(requirements.of_run(tx, run.id).items())),
    )


def _repository(snapshot: Snapshot, repository_id: int, branch: str, commit: str | None) -> ManifestRepository:
    repository: Repository = snapshot.find(Repository.kind, repository_id)
    place = {"url": repository.git_url, "branch": branch, "commit": commit}
    return ManifestRepository(id=repository_id, name=repository.name, in_place=repository.is_folder, **place)


def _group(snapshot: Snapshot, group_id: int, group: Environment) -> ManifestGroup:
    names = [name for _, name in snapshot.secrets_of(group_id)]
    variables, env = json_object(group.variables), json_object(group.env)
    return ManifestGroup(id=group_id, name=group.name, variables=variables, env=env, secrets=names)
