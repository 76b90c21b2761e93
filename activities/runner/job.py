"""All that a runner is told about a task, and all that it tells back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from pydantic import BaseModel, Field

from temporal_workflows.graph.model import AppParams
from temporal_workflows.nodes.contract import Reason


class Credential(BaseModel):
    """A key with its secret: an SSH key has `private_key`, and any other has `password`."""

    login: str = ""
    password: str = Field(default="", repr=False)
    passphrase: str = Field(default="", repr=False)
    private_key: str = Field(default="", repr=False)

    def secrets(self) -> list[str]:
        # The pair is what an HTTP Basic header encodes.
        pair = self.password and f"{self.login}:{self.password}"
        return [value for value in (self.password, self.passphrase, self.private_key, pair) if value]


class Source(BaseModel):
    repository_id: int
    url: str
    branch: str
    """Empty for the repository's default."""
    commit: str | None = None
    credential: Credential | None = None


class JobInventory(BaseModel):
    type: str
    content: str
    """The text, the path or the workspace's name, by type."""
    source: Source | None = None
    """The repository of a `file` inventory, where that is not the template's."""
    credential: Credential | None = None
    become: Credential | None = None


class JobVault(BaseModel):
    name: str | None
    password: str | None = Field(default=None, repr=False)
    script: str | None = None


class Job(BaseModel):
    key: str
    """Names the job's directory. A job is launched at most once under its key."""
    received: bool = False
    """The runner has had it before. It may then have been launched, unless its files prove otherwise."""
    log_offset: int = 0
    """How much of the log file has been reported already."""
    refusal: str | None = None
    """Why no more of its commands may start. It fails with this, once anything that it began has ended."""

    project_id: int = 0
    template_id: int = 0
    app: str = ""
    playbook: str = ""
    script: str | None = None
    source: Source | None = None
    working_directory: str | None = None
    place_overrides: str = ""
    """The playbook and the inventory that the task chose over its template's. Each choice may have its own state."""
    inventory: JobInventory | None = None
    vaults: list[JobVault] = []

    requirements: dict[str, str] = {}
    """The versions that its run has fixed for roles and collections."""

    template_arguments: dict[str, list[str]] = {}
    """By stage. A plain list is under `default`."""
    task_arguments: dict[str, list[str]] = {}
    params: AppParams = AppParams()
    """The template's options with the task's over them. What is here has been allowed."""
    variables: dict[str, Any] = {}
    jinja_variables: set[str] = set()
    """The names of those that Ansible may evaluate, since they come from a group that says so."""
    secret_variables: dict[str, str] = Field(default={}, repr=False)
    env: dict[str, str] = {}
    secret_env: dict[str, str] = Field(default={}, repr=False)
    earlier_secrets: list[str] = Field(default=[], repr=False)
    """Only to be masked: those that it had before they were changed, and those of the plan that it applies."""
    details: dict[str, Any] = {}
    """Semaphore's `task_details`."""

    gives_outputs: bool = False
    """Its app adds outputs of its own to those of the outputs file."""
    keeps_plan: bool = False
    """A later task applies its plan, which goes to `Reporter.keep_plan`."""
    applies_plan: bool = False
    """It makes no plan, and applies the one from `Reporter.fetch_plan`."""
    confirmed: bool | None = None
    """The answer to a plan, once there is one."""
    deadline: float | None = None
    stop_grace_seconds: int = 15
    max_memory_mb: int | None = None
    max_cpus: float | None = None
    max_disk_mb: int | None = None
    unisolated: bool = False

    def secrets(self) -> list[str]:
        values = [*self.secret_variables.values(), *self.secret_env.values(), *self.earlier_secrets]
        values += [vault.password or "" for vault in self.vaults]
        values += [value for key in self._credentials() if key for value in key.secrets()]
        return [value for value in values if value.strip()]

    def _credentials(self) -> Iterator[Credential | None]:
        sources = [self.source]
        if self.inventory:
            yield from (self.inventory.credential, self.inventory.become)
            sources.append(self.inventory.source)
        yield from (source.credential for source in sources if source)


class JobFailed(Exception):
    """Ends the task. The message is the last line of its log."""

    def __init__(self, message: str, reason: Reason = "error", exit_code: int | None = None) -> None:
        super().__init__(message)
        self.reason, self.exit_code = reason, exit_code


class AwaitingConfirmation(Exception):
    """Parks the task. Once someone has answered, the job runs again from the top, with `confirmed` set."""


class ReportFailed(Exception):
    """The store could not be told. Unlike any other fault, this leaves the job to be picked up again."""


class Disowned(ReportFailed):
    """The task has ended without its runner, so the job must end too."""


@contextmanager
def reporting() -> Iterator[None]:
    """For each call of the reporter that an app's run makes."""
    try:
        yield
    except (Disowned, JobFailed):
        raise
    except Exception as error:
        raise ReportFailed from error


class Verdict(BaseModel):
    reason: Reason | None = None
    """None is success."""
    message: str = ""
    exit_code: int | None = None
    artifacts: dict[str, Any] | None = None


@dataclass(frozen=True)
class LogPart:
    offset: int
    data: bytes


class Reporter(Protocol):
    """The runner's way back to the store. Every call can be repeated."""

    async def acknowledge(self) -> None:
        """Returns once the job would come back as `received`. Nothing of it is launched before."""

    async def log(self, part: LogPart) -> None: ...

    async def pin_commit(self, source: Source, commit: str) -> str:
        """Offer the branch's head, and get the commit to use: the first one that the task's run was offered."""

    async def pin_requirement(self, name: str, version: str) -> str:
        """The same for a role or a collection that floats."""

    async def checked_out(self, commit: str, message: str) -> None: ...

    async def settle_state(self, *, is_local: bool) -> str | None:
        """Say where Terraform's `init` found the state. Returns why the task must not go on here."""

    async def keep_plan(self, plan: str) -> None:
        """It is as private as a secret."""

    async def fetch_plan(self) -> str | None: ...

    async def pause(self, last: LogPart) -> None: ...

    async def finish(self, verdict: Verdict, last: LogPart) -> None: ...
