"""Plans, waits for an answer where one is needed, and applies that very plan."""

import asyncio
import hashlib
import signal
from pathlib import Path

from activities.runner.apps.base import App
from activities.runner.apps.terraform import variables
from activities.runner.apps.terraform.arguments import stages
from activities.runner.apps.terraform.commands import Commands
from activities.runner.apps.terraform.outputs import capture_plan, capture_state_outputs
from activities.runner.apps.terraform.wrapper.settings import OWN_INIT, Refused
from activities.runner.job import AwaitingConfirmation, JobFailed
from activities.runner.session import Session
from temporal_workflows.values.outputs import Outputs

_PLAN_FILE, _PLAN_JSON, _PLAN_TEXT, _STATE_OUTPUTS = "plan.tfplan", "plan.json", "plan.txt", "state-outputs.json"
_PLANNED_SECRETS = "planned-secrets"
_NO_CHANGES, _CHANGES = 0, 2


class TerraformApp(App):
    stop_signal = signal.SIGINT

    async def run(self, session: Session, root: Path) -> None:
        if session.job.confirmed is False:
            raise JobFailed("The plan was rejected, so nothing was applied.", "rejected")
        try:
            await _run_stages(session, Commands(session, root))
        except Refused as refused:
            raise JobFailed(str(refused)) from refused

    def add_outputs(self, session: Session, outputs: Outputs) -> None:
        files = session.workdir.path
        if not session.job.params.plan:
            return capture_state_outputs(outputs, (files / _STATE_OUTPUTS).read_bytes())
        return capture_plan(
            outputs,
            changed=session.recall("plan")["code"] == _CHANGES,
            as_json=(files / _PLAN_JSON).read_bytes(),
            text=(files / _PLAN_TEXT).read_text("utf-8", "replace"),
            secrets=session.job.secrets(),
        )


async def _run_stages(session: Session, commands: Commands) -> None:
    job, arguments = session.job, stages(session.job)
    await _initialise(commands, arguments.init)
    if await _plan(session, commands, arguments.plan) and not job.params.plan:
        await _apply(session, commands, arguments.apply)
    if job.gives_outputs and job.params.plan:
        await commands.read(_PLAN_JSON, ["show", "-json", str(commands.file(_PLAN_FILE))])
        await commands.read(_PLAN_TEXT, ["show", "-no-color", str(commands.file(_PLAN_FILE))])
    elif job.gives_outputs:
        await commands.read(_STATE_OUTPUTS, ["output", "-json"])


async def _initialise(commands: Commands, arguments: list[str]) -> None:
    await commands.run("init", ["init", OWN_INIT, *arguments, "-input=false"])
    if not commands.settings.working_directory_link.exists():
        raise JobFailed("Terragrunt did not run init for this directory, so where its state is kept is not known.")
    # The `http` backend has no workspace commands, and Terraform refuses them under TF_WORKSPACE.
    if (workspace := commands.settings.workspace) != "default" and not commands.env.get("TF_WORKSPACE"):
        await commands.run("workspace", ["workspace", "select", "-or-create=true", workspace])


async def _plan(session: Session, commands: Commands, arguments: list[str]) -> bool:
    """Returns whether there is anything to apply."""
    if not session.recall("plan"):
        session.write_file(_PLANNED_SECRETS, variables.secrets_digest(session.job))
    values = variables.as_arguments(session, commands.settings.working_directory_link)
    ours = ["-input=false", "-detailed-exitcode", f"-out={commands.file(_PLAN_FILE)}"]
    return await commands.run("plan", ["plan", *arguments, *values, *ours], (_NO_CHANGES, _CHANGES)) == _CHANGES


async def _apply(session: Session, commands: Commands, arguments: list[str]) -> None:
    plan = commands.file(_PLAN_FILE)
    if not session.recall("apply"):
        await _check_plan_file(session, plan)
        if not (session.job.params.auto_approve or session.job.confirmed):
            raise AwaitingConfirmation
        if commands.file(_PLANNED_SECRETS).read_text() != variables.secrets_digest(session.job):
            # The plan holds the old value, which Terraform would print and which is no longer masked.
            raise JobFailed("A secret variable has changed since the plan was made, so nothing was applied.")
    await commands.run("apply", ["apply", *arguments, "-input=false", str(plan)])


async def _check_plan_file(session: Session, plan: Path) -> None:
    """The first call notes the file's hash, before anyone is asked."""
    if not plan.is_file():
        raise JobFailed("The plan file is gone, so nothing was applied.")
    digest = await asyncio.to_thread(lambda: hashlib.sha256(plan.read_bytes()).hexdigest())
    if not session.recall("plan file"):
        session.remember("plan file", sha256=digest)
    if session.recall("plan file")["sha256"] != digest:
        raise JobFailed("The plan file has changed since it was shown, so nothing was applied.")


TERRAFORM = TerraformApp()
