"""Plans, waits for an answer where one is needed, and applies that very plan."""

import asyncio
import json
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from activities.runner.apps.base import App, Program
from activities.runner.apps.terraform import variables
from activities.runner.apps.terraform.arguments import Stages, stages
from activities.runner.apps.terraform.commands import Commands, engines, install_hint
from activities.runner.apps.terraform.outputs import capture_plan, capture_state_outputs
from activities.runner.apps.terraform.saved_plan import PLAN_FILE, SavedPlan, digest_of
from activities.runner.apps.terraform.wrapper import options, planned_variables
from activities.runner.apps.terraform.wrapper.settings import OWN_INIT, Refused
from activities.runner.job import AwaitingConfirmation, JobFailed, reporting
from activities.runner.session import Session
from temporal_workflows.values.outputs import Outputs

_PLAN_JSON, _PLAN_TEXT, _STATE_OUTPUTS = "plan.json", "plan.txt", "state-outputs.json"
_PLANNED_DIGESTS = "planned-digests.json"
_NO_CHANGES, _CHANGES = 0, 2
_STALE = "The plan is stale: the state has changed since it was made. Make a new plan."
# The exit code does not tell these from other errors.
_EXPLANATIONS = {
    b"Saved plan is stale": _STALE,
    b"Saved plan does not match the given state": _STALE,
    b"Saving a generated plan is currently not supported": (
        "Nothing was planned: the workspace uses remote execution, which saves no plan, and a task applies only the "
        "plan that it has shown. Set the workspace's execution mode to local. Its state stays where it is."
    ),
}
_LOG_TAIL_BYTES = 8192


class TerraformApp(App):
    stop_signal = signal.SIGINT

    async def run(self, session: Session, root: Path) -> None:
        session.excess_grace_seconds = session.job.stop_grace_seconds  # To save its state.
        if session.job.confirmed is False:
            raise JobFailed("The plan was rejected, so nothing was applied.", "rejected")
        try:
            await _run_stages(session, Commands(session, root))
        except Refused as refused:
            raise JobFailed(str(refused)) from refused

    def programs(self, name: str, env: Mapping[str, str], *, has_ssh_key: bool) -> Iterator[Program]:
        yield Program((name,), install_hint(name))
        if name == "terragrunt":
            yield Program(engines(env), install_hint("tofu"))

    def add_outputs(self, session: Session, outputs: Outputs) -> None:
        if not session.job.params.plan:
            capture_state_outputs(outputs, session.read(session.workdir.path / _STATE_OUTPUTS))

    def add_summary(self, session: Session, outputs: Outputs) -> None:
        if not session.job.params.plan:
            return
        files = session.workdir.path
        capture_plan(
            outputs,
            changed=session.recall("plan")["code"] == _CHANGES,
            as_json=session.read(files / _PLAN_JSON),
            text=session.read_text(files / _PLAN_TEXT),
            secrets=session.secrets(),
        )


async def _run_stages(session: Session, commands: Commands) -> None:
    job, arguments = session.job, stages(session.job)
    if job.applies_plan:
        await _apply_saved_plan(session, commands, arguments)
    else:
        _note_variables(session, commands, arguments.plan)
        await _initialise(session, commands, arguments.init)
        if await _plan(session, commands, arguments.plan) and not job.params.plan:
            await _apply_own_plan(session, commands, arguments.apply)
    if job.keeps_plan:
        plan = await asyncio.to_thread(SavedPlan.made_by, session, commands)
        with reporting():
            await session.reporter.keep_plan(plan.model_dump_json())
    if job.gives_outputs and job.params.plan:
        await commands.read(_PLAN_JSON, ["show", "-json", str(commands.file(PLAN_FILE))])
        await commands.read(_PLAN_TEXT, ["show", "-no-color", str(commands.file(PLAN_FILE))])
    elif job.gives_outputs:
        await commands.read(_STATE_OUTPUTS, ["output", "-json"])


def _note_variables(session: Session, commands: Commands, plan_arguments: list[str]) -> None:
    """For the commands that come before `plan`."""
    if not session.recall("init"):
        given = [*plan_arguments, *variables.as_arguments(session, commands.settings.unit)]
        session.write_file(planned_variables.file(commands.settings), planned_variables.of_plan(given, commands.env))


async def _initialise(session: Session, commands: Commands, arguments: list[str]) -> None:
    await commands.run("init", ["init", OWN_INIT, *arguments, "-input=false"])
    if not commands.settings.working_directory_link.exists():
        raise JobFailed("Terragrunt did not run init for this directory, so where its state is kept is not known.")
    if not session.recall("state"):
        is_local = bool(session.read(commands.settings.state_note))
        with reporting():
            if refusal := await session.reporter.settle_state(is_local=is_local):
                raise JobFailed(refusal)
        session.remember("state", is_local=is_local)
    if select := options.selecting(commands.settings.workspace, commands.env):
        await commands.run("workspace", select)


async def _plan(session: Session, commands: Commands, arguments: list[str]) -> bool:
    """Returns whether there is anything to apply."""
    if not session.recall("plan"):
        session.write_file(_PLANNED_DIGESTS, json.dumps(variables.digests(session.job)))
    values = variables.as_arguments(session, commands.settings.working_directory_link)
    ours = ["-input=false", "-detailed-exitcode", f"-out={commands.file(PLAN_FILE)}"]
    with _explained(session):
        return await commands.run("plan", ["plan", *arguments, *values, *ours], (_NO_CHANGES, _CHANGES)) == _CHANGES


async def _apply_own_plan(session: Session, commands: Commands, arguments: list[str]) -> None:
    if not session.recall("apply"):
        await _check_plan_file(session, commands.file(PLAN_FILE))
        if not (session.job.params.auto_approve or session.job.confirmed):
            raise AwaitingConfirmation
        if json.loads(session.read(commands.file(_PLANNED_DIGESTS))) != variables.digests(session.job):
            # The plan holds the old value, and would put that in place.
            raise JobFailed("A secret variable has changed since the plan was made, so nothing was applied.")
    await _apply(session, commands, arguments)


async def _apply_saved_plan(session: Session, commands: Commands, arguments: Stages) -> None:
    """A plan with no changes is applied too, since only that shows whether it is stale."""
    with reporting():
        kept = await session.reporter.fetch_plan()
    if plan := None if kept is None else SavedPlan.model_validate_json(kept):
        session.job.earlier_secrets += plan.secrets
    if not session.recall("apply"):
        if plan is None:
            raise JobFailed("The plan is no longer kept, so nothing was applied. Run the plan again.")
        plan.check_variables(session.job)
        if not session.recall("plan file"):
            plan.unpack(session, commands)
            session.remember("plan file", sha256=plan.sha256)
        # This writes the files that the plan's arguments name.
        variables.as_arguments(session, commands.settings.unit)
        await _initialise(session, commands, arguments.init)
        plan.check_state(session, commands.settings)
        await _check_plan_file(session, commands.file(PLAN_FILE))
    await _apply(session, commands, arguments.apply)


async def _apply(session: Session, commands: Commands, arguments: list[str]) -> None:
    with _explained(session):
        await commands.run("apply", ["apply", *arguments, "-input=false", str(commands.file(PLAN_FILE))])


@contextmanager
def _explained(session: Session) -> Iterator[None]:
    try:
        yield
    except JobFailed as failed:
        said = session.workdir.log_tail(_LOG_TAIL_BYTES)
        for words, message in _EXPLANATIONS.items():
            if failed.reason == "failed" and words in said:
                raise JobFailed(message, "failed", failed.exit_code) from failed
        raise


async def _check_plan_file(session: Session, plan: Path) -> None:
    """The first call notes the file's hash, before anyone is asked."""
    if not plan.is_file():
        raise JobFailed("The plan file is gone, so nothing was applied.")
    digest = await asyncio.to_thread(lambda: digest_of(session.read(plan)))
    if not session.recall("plan file"):
        session.remember("plan file", sha256=digest)
    if session.recall("plan file")["sha256"] != digest:
        raise JobFailed("The plan file has changed since it was shown, so nothing was applied.")
