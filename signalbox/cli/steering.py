"""The commands that decide approvals and stop runs."""

from typing import Annotated

import typer

from signalbox.cli.arguments import FollowOption, NodeArgument, RunArgument, YesOption
from signalbox.client import JsonOption, connect, open_project, output, wording
from signalbox.client.following import follow_to_exit
from signalbox.client.http import Json
from signalbox.client.logs import Logs
from signalbox.client.options import ProjectOption, confirm
from signalbox.client.questions import Question, Questions, still_needed
from signalbox.client.report import print_facts
from signalbox.client.subjects import find
from temporal_workflows.errors import Forbidden, Invalid
from temporal_workflows.values import plan_text

_MESSAGE_WIDTH = 100


def add_commands(app: typer.Typer) -> None:
    app.command("approvals")(_approvals)
    app.command("approve", help="Show what a run asks, and approve it.")(_decide)
    app.command("reject", help="Show what a run asks, and reject it.")(_decide)
    app.command("stop")(_stop)


def _approvals(
    project: Annotated[str | None, typer.Option("--project", "-p", metavar="NAME", help="Only this one's.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the approvals that wait for you, in all your projects."""
    with connect() as api:
        only = open_project(api, project).id if project else None
        me, inbox = api.get("/user")["username"], api.get("/user/approvals")
        plans = [each for each in api.get("/user/plans") if only in (None, each["project_id"])]
    waiting = [each for each in inbox if me in each["awaited"] and only in (None, each["project_id"])]
    if as_json:
        output.as_json(waiting)
    elif waiting:
        output.table(["run", "node", "project", "workflow", "by", "waiting", "asks"], [*map(_row, waiting)])
    elif not plans:
        output.say("Nothing waits for you.", err=True)
    for plan in plans:
        name, command = output.one_line(plan["tpl_alias"]), wording.command("approve", f"task:{plan['id']}")
        output.say(f'A plan of "{name}" waits for a confirmation: {command}', err=True)


def _row(approval: Json) -> list[str]:
    return [
        str(approval["workflow_run_id"]),
        approval["path"],
        approval["project_name"],
        approval["workflow_name"],
        approval.get("started_by", ""),
        wording.duration(approval["created"]),
        _gist(approval.get("message", "").strip()),
    ]


def _gist(message: str) -> str:
    start = message.partition("\n")[0][:_MESSAGE_WIDTH]
    return " ".join([start, *(["[…]"] if start != message else []), *plan_text.totals(message.removeprefix(start))])


def _decide(
    context: typer.Context,
    run: RunArgument,
    node: NodeArgument = None,
    comment: Annotated[str, typer.Option("--comment", "-m", help="Kept with the decision.")] = "",
    yes: YesOption = False,
    follow: FollowOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    verb, verdict = ("Approve", "approved") if context.info_name == "approve" else ("Reject", "rejected")
    with connect() as api:
        subject = find(api, run, project, unfinished=True)
        question = Questions(subject).the_one(node)
        if barred := question.approval and question.approval.get("barred"):
            raise Forbidden(barred)
        if comment and question.approval is None:
            raise Invalid("The answer to a task's plan cannot have a comment.")
        _present(question, err=as_json)
        confirm(f"{verb} it?", yes=yes)
        answered = question.answer(verdict, comment)
        output.say((_outcome(answered, verdict), "bold"), err=as_json)
        if follow:
            follow_to_exit(subject, as_json=as_json)
        if as_json:
            output.as_json(answered)


def _present(question: Question, *, err: bool) -> None:
    subject = question.subject
    output.say((output.one_line(f"{subject.title}, at {question.step['place']}"), "bold"), err=err)
    print_facts(subject, err=err)
    output.say(err=err)
    if question.approval is None:
        Logs(subject.project, err=err).print_news(question.step, "   ")
    question.print(err=err)
    output.say(err=err)


def _outcome(answered: Json, verdict: str) -> str:
    needed = still_needed(answered)
    return f"Your approval is counted. {needed}" if needed else f"{verdict.capitalize()}."


def _stop(
    run: RunArgument,
    force: Annotated[bool, typer.Option("--force", help="Kill at once, and skip the clean-up.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop a run. Its tasks get a signal and time to end, and then its `finally` branches run."""
    with connect() as api:
        subject = find(api, run, project, unfinished=True)
        if "end" in subject.state and subject.state["status"] != "stopped":
            raise Invalid(f'{subject.title} has already ended, with the status "{subject.state["status"]}".')
        subject.post("/stop", {"force": force})
        subject.refresh()
    if as_json:
        output.as_json(subject.state)
    elif "end" in subject.state:
        output.say(f"{subject.title} is stopped.")
    else:
        output.say(f"{subject.title} is stopping. Watch it end: {wording.command('logs', subject.handle, '--follow')}")
