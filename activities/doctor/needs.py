"""Describes what a project's tasks need to the worker or the remote runner that would run them."""

from activities.runner.checks.needs import Needs, RepositoryNeeds, TemplateNeeds
from activities.runner.job import Source
from activities.tasks.jobs import credential_of
from store.resources import crud
from store.resources.catalog import LiveProject
from store.resources.environments import Environment
from store.resources.sources import Inventory, Repository
from store.resources.templates import Template
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.values.json_values import as_text
from temporal_workflows.wire import json_object


def needs_of(tx: Tx, project_id: int, tags: list[str] | None) -> Needs:
    """A runner learns only of its tags' templates and repositories. A worker also checks what no template uses."""
    project = LiveProject(tx, project_id)
    every = [Template.model_validate(row.spec) for row in crud.all_of(tx, project_id, Template.kind)]
    own = [template for template in every if (template.runner_tag or "") in (tags or [""])]
    used, used_here = ({template.repository_id for template in templates} for templates in (every, own))
    repositories = [
        _of_repository(tx, project_id, row, own)
        for row in crud.all_of(tx, project_id, Repository.kind)
        if row.id in used_here or not (tags or row.id in used)
    ]
    templates = [_of_template(project, template) for template in own]
    return Needs(project_id=project_id, templates=templates, repositories=repositories)


def _of_template(project: LiveProject, template: Template) -> TemplateNeeds:
    groups = filter(None, (project.find(Environment.kind, group_id) for group_id in template.environment_ids))
    env = {name: as_text(value) for group in groups for name, value in json_object(group.env).items()}
    inventory = project.find(Inventory.kind, template.inventory_id or 0)
    has_ssh_key = bool(inventory and inventory.ssh_key_id)
    return TemplateNeeds(name=template.name, app=template.app, env=env, has_ssh_key=has_ssh_key)


def _of_repository(tx: Tx, project_id: int, row: Row, templates: list[Template]) -> RepositoryNeeds:
    repository = Repository.model_validate(row.spec)
    source = Source(repository_id=row.id, url=repository.runner_url, branch=repository.git_branch)
    others = (template.git_branch for template in templates if template.repository_id == row.id)
    needs = RepositoryNeeds(name=row.name, source=source, branches=sorted({source.branch, *filter(None, others)}))
    try:
        needs.source.credential = credential_of(tx, project_id, repository.ssh_key_id)
    except Invalid:
        needs.fault = "It was not tried, because its key has no secret."
    return needs
