"""A plan on its way from the task that made it to the one that applies it, which may be on another machine."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict, Field

from activities.runner.apps.terraform import variables
from activities.runner.apps.terraform.commands import Commands
from activities.runner.apps.terraform.wrapper import planned_variables
from activities.runner.apps.terraform.wrapper.settings import Settings
from activities.runner.job import Job, JobFailed
from activities.runner.session import Session
from temporal_workflows import limits

PLAN_FILE = "plan.tfplan"
_LOCK_FILE = ".terraform.lock.hcl"


class SavedPlan(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", hide_input_in_errors=True)

    file: bytes
    sha256: str
    lock_file: bytes | None
    """`init` may have chosen the providers, and a later one must not choose others."""
    variable_arguments: list[str]
    job_directory: str
    """Where those arguments name files."""
    variables: dict[str, str]
    """A digest of each value."""
    workspace: str
    state: str
    """The local state, whose absolute path is in the file. Empty for a remote backend."""
    secrets: list[str] = Field(default=[], repr=False)
    """The plan may hold any secret of the task that made it, which the one that applies it must mask too."""

    @classmethod
    def made_by(cls, session: Session, commands: Commands) -> "SavedPlan":
        settings, plan = commands.settings, commands.file(PLAN_FILE)
        if plan.stat().st_size > limits.PLAN_BYTES:
            raise JobFailed(f"The plan file is larger than the limit of {limits.PLAN_BYTES // limits.MB} MB.")
        lock_file = settings.working_directory_link / _LOCK_FILE
        return cls(
            file=(file := session.read(plan)),
            sha256=digest_of(file),
            lock_file=session.read(lock_file) if lock_file.exists() else None,
            variable_arguments=json.loads(session.read(planned_variables.file(settings))),
            job_directory=settings.job_directory,
            variables=variables.digests(session.job),
            workspace=settings.workspace,
            state=session.read_text(settings.state_note),
            secrets=session.secrets(),
        )

    def unpack(self, session: Session, commands: Commands) -> None:
        """Before `init`. A folder that is used in place still has its lock file, and Terraform checks that."""
        settings = commands.settings
        session.write_file(PLAN_FILE, self.file)
        moved = [argument.replace(self.job_directory, settings.job_directory) for argument in self.variable_arguments]
        session.write_file(planned_variables.file(settings), json.dumps(moved))
        if self.lock_file is not None and not settings.in_place:
            session.write_file(settings.unit / _LOCK_FILE, self.lock_file)

    def check_variables(self, job: Job) -> None:
        """The plan holds the old value of a secret, and would put that in place."""
        if changed := sorted({name for name, _ in self.variables.items() ^ variables.digests(job).items()}):
            raise JobFailed(f"Nothing was applied: these variables are not as they were planned: {', '.join(changed)}.")

    def check_state(self, session: Session, settings: Settings) -> None:
        """After `init`. Terraform would write to the plan's path, even where this runner keeps no state."""
        if settings.workspace != self.workspace:
            raise JobFailed(f'Nothing was applied: the plan is for the workspace "{self.workspace}".')
        if (state := session.read_text(settings.state_note)) != self.state:
            planned, here = (path or "a remote backend" for path in (self.state, state))
            raise JobFailed(
                f"Nothing was applied: the plan is for the state in {planned}, and this task's is in {here}."
            )


def digest_of(plan: bytes) -> str:
    return hashlib.sha256(plan).hexdigest()
