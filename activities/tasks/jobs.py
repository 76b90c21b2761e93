"""Describes a claimed task to its runner: what its manifest names, with the secrets' values as they are now."""

import logging
from collections.abc import Container, Iterator, Sequence
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from activities.links import Links
from activities.runner.job import Credential, Job, JobInventory, JobVault, Source
from activities.runner.protocol import Lookup, Order
from store import secrets
from store.authority import lookups
from store.authority.manifest import Head, heads_of_task
from store.resources.catalog import LiveProject, Snapshot, load_snapshot
from store.resources.environments import Environment
from store.resources.keys import Key, reveal_key
from store.resources.sources import Inventory, Repository
from store.resources.templates import Template, Vault
from store.runners.stations import Claimant
from store.tasks import commits, requirements, rows
from store.tasks.creation import TaskSpec
from store.tasks.requests import TaskRequest, forbidden_overrides
from store.tasks.variables import check_variable_names
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import AppParams
from temporal_workflows.values.json_values import as_text
from temporal_workflows.wire import json_arguments, json_object

logger = logging.getLogger(__name__)


def orders_for(tx: Tx, tasks: Sequence[Row], links: Links, following: Container[str]) -> list[Order]:
    new = rows.with_their_runs(tx, [task.id for task in tasks if task.key not in following])
    jobs = {task.id: _describe(tx, task, links) for task in new}
    return [
        Order(key=task.key, task_id=task.id, run_id=task.run_id, stop=task.stop, job=jobs.get(task.id))
        for task in tasks
    ]


def credential_of(tx: Tx, project_id: int, key_id: int | None) -> Credential | None:
    parts = key_id and reveal_key(tx, project_id, key_id, LiveProject(tx, project_id).find(Key.kind, key_id))
    return Credential(**parts) if parts else None


def lookups_for(tx: Tx, claimant: Claimant, begun: Container[int]) -> dict[int, Lookup]:
    return {row.id: _lookup(tx, row) for row in lookups.open_for(tx, claimant) if row.id not in begun}


def _lookup(tx: Tx, row: Row) -> Lookup:
    try:
        source = _source_of(tx, row.project_id, load_snapshot(tx, row.snapshot), row.repository_id, row.branch)
    except Invalid as error:
        return Lookup(project_id=row.project_id, refusal=str(error))
    return Lookup(project_id=row.project_id, source=source)


def _source_of(
    tx: Tx, project_id: int, snapshot: Snapshot, repository_id: int, branch: str, commit: str | None = None
) -> Source:
    repository: Repository = snapshot.find(Repository.kind, repository_id)
    repository.check_choice(branch, commit)
    credential = credential_of(tx, project_id, repository.ssh_key_id)
    return Source(
        repository_id=repository_id, url=repository.runner_url, branch=branch, commit=commit, credential=credential
    )


def _describe(tx: Tx, task: Row, links: Links) -> Job:
    """Tasks are claimed together, so a fault in one must not undo the transaction."""
    try:
        return _Description(tx, task, links).job()
    except Invalid as error:
        refusal = str(error)
    except SQLAlchemyError:
        raise
    except Exception as error:
        logger.exception("The task could not be described.", extra={"task_id": task.id, "run_id": task.run_id})
        refusal = f"The task could not be prepared ({type(error).__name__}). The server's log has the cause."
    return Job(key=task.key, log_offset=task.log_shipped, refusal=refusal)


class _Description:
    def __init__(self, tx: Tx, task: Row, links: Links) -> None:
        self.tx, self.task, self.links = tx, task, links
        self.snapshot = load_snapshot(tx, task.snapshot)
        self.spec = TaskSpec.model_validate(task.spec)
        self.template: Template = self.snapshot.find(Template.kind, task.template_id)
        self.unisolated = self.template.unisolated and self._is_still_exempt()
        self.inventory_id = self.spec.inventory_id or self.template.inventory_id

    def job(self) -> Job:
        task, spec, template = self.task, self.spec, self.template
        if template.is_terraform and template.task_params.override_backend:
            # Not refused on save, so that a backup which has it can still be restored.
            raise Invalid(
                'The template has "override_backend", but Signalbox has no built-in state backend. '
                "Move the state to a backend that the configuration names, and turn the option off."
            )
        if self.unisolated:
            self._refuse_overrides()
        own_head, inventory_head = heads_of_task(self.snapshot, template, spec.git_branch, spec.inventory_id)
        job = Job(
            key=task.key,
            log_offset=task.log_shipped,
            project_id=task.project_id,
            template_id=task.template_id,
            app=template.app,
            playbook=spec.playbook or template.playbook,
            script=template.script,
            source=self._source(own_head, spec.commit_hash),
            working_directory=template.working_directory,
            place_overrides=self._place_overrides(),
            inventory=self._inventory(inventory_head),
            vaults=[self._vault(vault) for vault in template.vaults],
            requirements=requirements.of_run(self.tx, task.run_id) if task.run_id and template.app == "ansible" else {},
            template_arguments=json_arguments(template.arguments),
            task_arguments=json_arguments(spec.arguments),
            params=self._params(),
            details=self._details(),
            gives_outputs=task.execution_id is not None,
            keeps_plan=bool(spec.keeps_plan),
            applies_plan=spec.applies is not None,
            confirmed=task.confirmed,
            deadline=task.timeout_seconds and task.start.timestamp() + task.timeout_seconds,
            stop_grace_seconds=template.grace_seconds,
            max_memory_mb=template.max_memory_mb,
            max_cpus=template.max_cpus,
            max_disk_mb=template.max_disk_mb,
            unisolated=self.unisolated,
        )
        self._add_variables(job)
        job.env.update(self._semaphore_env(job.details))
        self._keep_masks(job)
        return job

    def _keep_masks(self, job: Job) -> None:
        """After a restart or a confirmation the task is described again, and its secrets may have changed."""
        task, given = self.task, job.secrets()
        if given and not task.has_secrets:
            rows.update(self.tx, task, has_secrets=True)
        if given or task.has_secrets:
            known = secrets.masks(self.tx, secrets.of_launch(task.project_id, task.id), adding=given)
            job.earlier_secrets = [value for value in known if value not in given]

    def _place_overrides(self) -> str:
        chosen = (self.spec.playbook, self.template.playbook), (self.spec.inventory_id, self.template.inventory_id)
        return "\n".join(str(given) if given and given != own else "" for given, own in chosen)

    def _is_still_exempt(self) -> bool:
        """An old run has no right that an admin has taken away since."""
        current = LiveProject(self.tx, self.task.project_id).find(Template.kind, self.task.template_id)
        return bool(current and current.unisolated)

    def _refuse_overrides(self) -> None:
        """A node or a trigger may otherwise set anything, and those who write them need not be admins."""
        fields = {"arguments", "playbook", "git_branch", "commit_hash", "inventory_id"}
        request = TaskRequest(**self.spec.model_dump(include=fields))
        exempt = f'The template "{self.template.name}" runs without isolation'
        for field, flag in forbidden_overrides(self.snapshot, self.template, request):
            raise Invalid(f'{exempt}, so nothing may set "{field}" while {flag} is off.')
        # A variable such as `ansible_python_interpreter` names a program to run.
        hidden = [row.name for row in secrets.named(self.tx, self._owner("task", self.task.id)) if row.type == "var"]
        for name in sorted({*self.spec.variables, *hidden} - {each.name for each in self.template.survey_vars}):
            raise Invalid(f'{exempt}, so it takes only its survey variables, and "{name}" is none of them.')

    def _add_variables(self, job: Job) -> None:
        """The later one wins, secret or not: the groups in order, the task's values, the task's secrets."""
        plain: dict[str, dict[str, Any]] = {"var": job.variables, "env": job.env}
        hidden = {"var": job.secret_variables, "env": job.secret_env}
        as_env = {variable.name for variable in self.template.survey_vars if variable.target == "env"}

        def put(target: str, name: str, value: Any, *, secret: bool = False, jinja: bool = False) -> None:
            if target == "var":
                (job.jinja_variables.add if jinja else job.jinja_variables.discard)(name)
            target = "env" if name in as_env else target
            (plain if secret else hidden)[target].pop(name, None)
            (hidden if secret else plain)[target][name] = as_text(value) if target == "env" else value

        for group_id in self.template.environment_ids:
            group: Environment = self.snapshot.find(Environment.kind, group_id)
            for target, text in (("var", group.variables), ("env", group.env)):
                for name, value in json_object(text).items():
                    put(target, name, value, jinja=bool(group.jinja))
            for secret in self._secrets_of(job, group_id):
                put(*secret, secret=True)
        for name, value in self.spec.variables.items():
            put("var", name, value)
        for secret in secrets.reveal(self.tx, self._owner("task", self.task.id)) if self.task.has_secrets else ():
            put(*secret, secret=True)
        check_variable_names(job.variables)

    def _secrets_of(self, job: Job, group_id: int) -> Iterator[secrets.Revealed]:
        """Those that the manifest names. Without one of them, a plain variable of its name would take its place."""
        stored = {secret[:2]: secret for secret in secrets.reveal(self.tx, self._owner(Environment.kind, group_id))}
        for named in self.snapshot.secrets_of(group_id):
            if named in stored:
                yield stored[named]
            else:
                group = self.snapshot.find(Environment.kind, group_id).name
                job.refusal = f'The secret "{named[1]}" of the variable group "{group}" was removed after the start.'

    def _owner(self, kind: str, owner_id: int) -> secrets.Owner:
        return secrets.Owner(self.task.project_id, kind, owner_id)

    def _credential(self, key_id: int | None) -> Credential | None:
        return credential_of(self.tx, self.task.project_id, key_id)

    def _source(self, head: Head | None, commit: str | None = None) -> Source | None:
        if head is None:
            return None
        if self.task.run_id and not commit:
            commit = commits.pinned(self.tx, self.task.run_id, head.repository_id, head.branch)
        return _source_of(self.tx, self.task.project_id, self.snapshot, head.repository_id, head.branch, commit)

    def _inventory(self, head: Head | None) -> JobInventory | None:
        inventory: Inventory | None = self.snapshot.find(Inventory.kind, self.inventory_id)
        if inventory is None:
            return None
        return JobInventory(
            type=inventory.type,
            content=inventory.inventory,
            source=self._source(head),
            credential=self._credential(inventory.ssh_key_id),
            become=self._credential(inventory.become_key_id),
        )

    def _vault(self, vault: Vault) -> JobVault:
        if vault.type == "script":
            return JobVault(name=vault.name, script=vault.script)
        credential = self._credential(vault.vault_key_id)
        if not (credential and credential.password):
            raise Invalid(f'The key of the vault "{vault.name or "default"}" has no password.')
        return JobVault(name=vault.name, password=credential.password)

    def _params(self) -> AppParams:
        defaults = self.template.task_params.model_dump(include=set(AppParams.model_fields))
        return AppParams(**{**defaults, **{name: value for name, value in self.spec.params if value}})

    def _details(self) -> dict[str, Any]:
        task, template = self.task, self.template
        details = {"id": task.id, "username": task.username, "message": self.spec.message}
        details["url"] = self.links.task(task.project_id, task.template_id, task.id)
        for kind, resource_id in (("inventory", self.inventory_id), ("repository", template.repository_id)):
            if resource := self.snapshot.find(kind, resource_id):
                details |= {f"{kind}_id": resource_id, f"{kind}_name": resource.name}
        if template.type:
            details |= {"type": template.type, "incoming_version": rows.incoming_version(self.tx, task)}
        if template.type == "build":
            details["target_version"] = task.version
        return details

    def _semaphore_env(self, details: dict[str, Any]) -> dict[str, str]:
        task = self.task
        values = {
            "PROJECT_ID": task.project_id,
            "TASK_ID": task.id,
            **{f"TASK_{name.upper()}": details.get(name) for name in ("type", "incoming_version", "target_version")},
        }
        if task.run_id:
            values |= {
                "WORKFLOW_ID": task.workflow_id,
                "WORKFLOW_RUN_ID": task.run_id,
                "WORKFLOW_VERSION": task.run_version,
                "WORKFLOW_URL": self.links.run(task.project_id, task.workflow_id, task.run_id),
            }
        return {f"SEMAPHORE_{name}": str(value) for name, value in values.items() if value}
