"""The commands that start a run: `run` and `rerun`."""

import json
import shlex
import uuid
from typing import Annotated, Any

import typer

from signalbox.cli.arguments import (
    FollowOption,
    RunArgument,
    YesOption,
    complete_inputs,
    complete_nodes,
    complete_startable,
)
from signalbox.client import Api, JsonOption, ProjectOption, Unreachable, connect, open_project, output, wording
from signalbox.client.following import follow_to_exit
from signalbox.client.http import Json
from signalbox.client.inputs import gather
from signalbox.client.options import confirm
from signalbox.client.patience import Patience
from signalbox.client.subjects import Run, Subject, Task, find, is_template, startable
from temporal_workflows.errors import Invalid, SignalboxError

_ACTION_STYLES = {"run": "cyan", "ask": "yellow", "maybe": "", "keep": "dim"}


def add_commands(app: typer.Typer) -> None:
    app.command("run")(_run)
    app.command("rerun")(_rerun)


def _run(
    workflow: Annotated[
        str, typer.Argument(help="A workflow's or a template's name.", autocompletion=complete_startable)
    ],
    values: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Inputs.", autocompletion=complete_inputs)
    ] = None,
    inputs: Annotated[
        typer.FileBinaryRead | None, typer.Option(metavar="FILE", help="Inputs as YAML or JSON; - is standard input.")
    ] = None,
    follow: FollowOption = False,
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="A repeat with this key gives the same run, and starts none.")
    ] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start a workflow, or a template by itself."""
    with connect() as api:
        opened = open_project(api, project)
        chosen = startable(opened, workflow)
        plain, secret = gather(chosen.get("survey_vars") or [], values or [], inputs)
        if is_template(chosen):
            body = {"template_id": chosen["id"], "environment": json.dumps(plain), "secret": json.dumps(secret)}
            subject: Subject = Task(api, _start_once(opened, "/tasks", body, idempotency_key))
        else:
            body = {"environment": plain, "revision": chosen["revision"]}
            run = _start_once(opened, f"/workflows/{chosen['id']}/runs", body, idempotency_key)
            subject = Run(api, {**run, "workflow_name": chosen["name"], "project_name": opened.name})
        _after_start(subject, follow=follow, as_json=as_json)


def _start_once(api: Api, path: str, body: Json, key: str | None = None) -> Any:
    """The key makes it safe to ask again when the answer is lost."""
    if key is not None and not (key.isascii() and key.isprintable() and key.strip()):
        raise Invalid("An idempotency key is printable ASCII, and not empty.")
    headers = {"Idempotency-Key": key.strip() if key else str(uuid.uuid4())}
    # Without `wait`, the start of a `sync` workflow would answer only at its end.
    params = {"wait": 0} if path.endswith("/runs") else {}
    try:
        return Patience().call(lambda: api.post(path, body, headers=headers, params=params))
    except Unreachable as error:
        raise Unreachable(f"{error} It may have started: look at `signalbox runs` before you try again.") from error


def _after_start(subject: Subject, *, follow: bool, as_json: bool) -> None:
    output.say((output.one_line(subject.title), "bold"), f" has started: {subject.page}", err=as_json)
    if follow:
        follow_to_exit(subject, as_json=as_json)
    elif as_json:
        output.as_json(subject.state)
    else:
        output.say("Follow it: ", (wording.command("logs", subject.handle, "--follow"), "bold"))


def _rerun(
    run: RunArgument,
    everything: Annotated[bool, typer.Option("--all", help="Keep nothing of the earlier run.")] = False,
    start_at: Annotated[
        str | None, typer.Option("--from", metavar="NODE", help="Start again here.", autocompletion=complete_nodes)
    ] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Take the current workflow, resources and commits, to use a fix.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NODE",
            help="With --latest, keep this success though it has changed.",
            autocompletion=complete_nodes,
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would run, and start nothing.")] = False,
    yes: YesOption = False,
    follow: FollowOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run again from the failure, keeping what succeeded. It shows first what would run."""
    body = {"mode": "all" if everything else "failed", "from": start_at, "latest": latest, "keep": keep or []}
    with connect() as api:
        earlier = find(api, run, project)
        if not isinstance(earlier, Run):
            raise Invalid("Only a workflow's run can be rerun. Start a template again with `signalbox run`.")
        preview = _preview(earlier, body)
        if not as_json:
            _show_preview(earlier, preview, latest=latest)
        elif dry_run:
            output.as_json(preview)
        for warning in preview["warnings"]:
            output.say((warning, "yellow"), err=True)
        if not dry_run:
            confirm("Start it?", yes=yes)
            names = {name: earlier.state[name] for name in ("workflow_name", "project_name")}
            rerun = _start_once(earlier, "/rerun", {**body, "previewed": preview["digest"]})
            _after_start(Run(api, rerun | names), follow=follow, as_json=as_json)


def _preview(earlier: Run, body: Json) -> Any:
    try:
        return earlier.post("/rerun", {**body, "dry_run": True})
    except SignalboxError as error:
        for needed, option in (("needs_from", "--from NODE"), ("needs_latest", "--latest")):
            if error.details.get(needed):
                raise Invalid(f"{error}\n    {wording.command('rerun', earlier.handle)} {option}") from error
        raise


def _show_preview(earlier: Run, preview: Json, *, latest: bool) -> None:
    output.say((output.one_line(f"{earlier.title}, again:"), "bold"))
    steps = [*preview["kept"], *preview["would_run"]]
    rows: list[list[output.Part]] = [
        [step["path"], (step["action"], _ACTION_STYLES[step["action"]]), step["why"]] for step in steps
    ]
    output.table(["node", "action", "why"], rows)
    if preview["changes"]:
        taken = "The rerun takes these changes:" if latest else "The rerun lacks these changes. --latest takes them:"
        output.say("\n", (taken, "bold"), *(f"\n    {output.one_line(each['message'])}" for each in preview["changes"]))
    if changed := [step["path"] for step in preview["would_run"] if step["may_keep"]]:
        output.say(
            output.one_line(f"To keep a success that has changed, add for example: --keep {shlex.quote(changed[0])}")
        )
