"""Fields that a request body may have beyond its model's: what a GET returns, and Semaphore's own."""

from dataclasses import dataclass

from pydantic import BaseModel

from api.views import ballots, people, resources, runners, runs, tasks, triggers, workflows


@dataclass(frozen=True)
class Spare:
    """The spare fields of one model. Lists of names are separated by spaces."""

    shown: type[BaseModel] | None = None
    """What a GET answers. It can be sent back."""
    ignored: str = ""
    """Accepted with any value, since it has no bearing on what runs or on who may do what."""
    unsupported: str = ""
    """Accepted only if empty, since a value asks for something that Signalbox would not do."""


# By the model's name. A model also has those of its base classes.
SPARE = {
    "Project": Spare(people.ShownProject, ignored="demo"),
    "User": Spare(people.CurrentUser, ignored="pro has_active_subscription", unsupported="totp email_otp"),
    "NewPassword": Spare(ignored="id"),
    "Login": Spare(ignored="method", unsupported="provider"),
    "NewToken": Spare(people.Token, unsupported="expired expires_at project_id user_id"),
    "NewRole": Spare(people.ShownMember, ignored="user_id"),
    "Bot": Spare(people.ShownBot),
    "Registration": Spare(runners.Runner, unsupported="project_id webhook max_parallel_tasks"),
    "Key": Spare(
        resources.ShownKey,
        ignored="empty plain synchronized",
        unsupported="owner generate_ssh_key source_storage_id source_storage_key source_storage_type",
    ),
    "Repository": Spare(resources.ShownRepository, unsupported="monorepo"),
    "Inventory": Spare(
        resources.ShownInventory, ignored="variable_count", unsupported="runner_tag proxy_id variables mcp_servers"
    ),
    "Environment": Spare(
        resources.ShownEnvironment,
        ignored="password sync_interval last_synced_at last_sync_failed_at",
        unsupported="secret_storage_id secret_storage_key_prefix sync_enabled sync_paths",
    ),
    "SecretChange": Spare(resources.SecretName),
    "View": Spare(resources.ShownView, ignored="type hidden filter sort_column sort_reverse show_template_stats"),
    "Channel": Spare(resources.ShownChannel),
    "Template": Spare(
        resources.ShownTemplate,
        ignored="suppress_error_alerts",
        unsupported="limit vault_id vault_key_id executor_image jwt_params",
    ),
    "AppOptions": Spare(unsupported="environment arguments git_branch message params"),
    "Vault": Spare(ignored="project_id template_id"),
    # Semaphore's form has the whole schedule checked. `Schedule` refuses a repository itself.
    "Timing": Spare(triggers.ShownSchedule, ignored="repository_id"),
    "Activity": Spare(ignored="id"),
    "Integration": Spare(triggers.ShownIntegration),
    "Matcher": Spare(triggers.ShownMatcher),
    "ExtractedValue": Spare(triggers.ShownExtractedValue),
    "Workflow": Spare(workflows.ShownWorkflow),
    "Start": Spare(runs.Run, unsupported="version revision_id"),
    "Vote": Spare(ballots.Ballot),
    "TaskRequest": Spare(tasks.Task, ignored="workflow_version used_runner_id used_runner_name"),
    "NoBody": Spare(ignored="integration_id"),
}
