"""The commands that look at runs: `runs`, `show` and `logs`."""

from functools import partial
from typing import Annotated, Literal

import typer

from signalbox.cli.arguments import FollowOption, NodeArgument, RunArgument, complete_workflows
from signalbox.client import JsonOption, ProjectOption, connect, open_project, output, pick, wording
from signalbox.client.following import Follower, exit_as
from signalbox.client.http import Json
from signalbox.client.logs import Logs
from signalbox.client.names import suggestion
from signalbox.client.patience import Patience
from signalbox.client.report import Report
from signalbox.client.subjects import Run, Subject, find, steps_at
from temporal_workflows.errors import NotFound


def add_commands(app: typer.Typer) -> None:
    app.command("runs")(_runs)
    app.command("show")(_show)
    app.command("logs")(_logs)


def _runs(
    workflow: Annotated[str | None, typer.Argument(help="Only this one's.", autocompletion=complete_workflows)] = None,
    status: Annotated[
        Literal["running", "approval", "success", "failed", "stopped"] | None, typer.Option(help="Only these.")
    ] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many.")] = 20,
    before: Annotated[int | None, typer.Option(min=1, metavar="RUN", help="Only older ones.")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a project's runs, newest first."""
    with connect() as api:
        opened = open_project(api, project)
        workflow_id = pick(opened.get("/workflows"), workflow, "workflow")["id"] if workflow else None
        runs = opened.get("/runs", workflow_id=workflow_id, status=status, limit=limit, before=before)
    if as_json:
        output.as_json(runs)
    elif runs:
        headings = ["run", "workflow", "status", "started", "took", "by", "failed at", "waits for"]
        output.table(headings, [*map(_row, runs)])
    else:
        output.say("No runs. Start one with `signalbox run WORKFLOW`.", err=True)


def _row(run: Json) -> list[output.Part]:
    return [
        str(run["id"]),
        run["workflow_name"],
        output.status(run["status"]),
        wording.moment(run["start"], "%Y-%m-%d %H:%M"),
        wording.duration(run["start"], run.get("end")),
        run.get("username") or run["trigger"],
        run.get("error", {}).get("path", ""),
        (run.get("waits_for", ""), "yellow"),
    ]


def _show(run: RunArgument, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show how a run stands: what failed and why, what waits, and what to type next."""
    with connect() as api:
        report = Report(find(api, run, project))
        if as_json:
            output.as_json(report.as_json())
        else:
            report.print_all()


def _logs(
    run: RunArgument,
    node: NodeArgument = None,
    follow: FollowOption = False,
    project: ProjectOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each line.")] = False,
) -> None:
    """Print the logs of a run's tasks, or of one node's."""
    with connect() as api:
        subject = find(api, run, project)
        logs = Logs(subject.project, as_json=as_json)
        steps = steps_at(subject.steps(), node)
        if node and not steps:
            _check_node(subject, node)
        if follow:
            Follower(subject, logs, node, notes_to_stderr=as_json).until_the_end()
            exit_as(subject)
        tasks = sorted((step for step in steps if "task_id" in step), key=lambda step: step["task_id"])
        for step in tasks:
            # A proxy drops an answer that a pager has left unread for a while.
            Patience().call(partial(logs.print_news, step, wording.step_name(step) if len(tasks) > 1 else None))
        if not tasks:
            output.say(f"No task has started there. See `{wording.command('show', subject.handle)}`.", err=True)


def _check_node(subject: Subject, node: str) -> None:
    keys = [entry["node"]["key"] for entry in subject.get(brief=True)["nodes"]] if isinstance(subject, Run) else []
    if node.rpartition("/")[2] not in keys:
        raise NotFound(f'{subject.title} has no node "{node}". {suggestion(node, keys)}'.strip())
