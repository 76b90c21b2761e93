"""What happened in a run or a task, what failed and why, and the commands to type next."""

import json
from functools import partial
from textwrap import indent

from signalbox.client import logs, output, wording
from signalbox.client.http import Json
from signalbox.client.questions import Questions, is_question
from signalbox.client.subjects import Run, Subject

_MOST_SHOWN = 5
_TAIL_LINES = 20


class Report:
    """Everything is read here, so printing cannot fail half way."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._state = subject, subject.state
        steps = subject.steps()
        failed = _first_causes(steps, self._state.get("error", {}).get("path"))
        self._unshown = max(len(failed) - _MOST_SHOWN, 0)
        self._failures = [self._with_task(step) for step in failed[:_MOST_SHOWN]]
        questions = Questions(subject)
        self._questions = [questions.of(step) for step in steps if is_question(step)]

    def _with_task(self, step: Json) -> Json:
        if "task_id" not in step:
            return step
        task = self._subject.project.get(f"/tasks/{step['task_id']}")
        return {**step, "task": task, "log_tail": logs.tail(self._subject.project, task, _TAIL_LINES)}

    def as_json(self) -> Json:
        subject = self._subject
        own = {**subject.get(), "run": self._state} if isinstance(subject, Run) else {"task": self._state}
        waiting = [{**question.step, "approval": question.approval} for question in self._questions]
        return {**own, "failures": self._failures, "waiting": waiting, "next": self._next(), "url": subject.page}

    def print_all(self) -> None:
        self._print_headline(err=False)
        print_facts(self._subject)
        if isinstance(self._subject, Run):
            output.say()
            entries = [entry for entry in self._subject.get(brief=True)["nodes"] if entry["node"]["kind"] != "note"]
            output.table(["node", "status", "why"], [*map(_node_row, entries)])
        self._print_failures(with_logs=True, err=False)
        for question in self._questions[:_MOST_SHOWN]:
            output.say("\n", (f"Waiting: {question.step['place']}", "bold yellow"))
            question.print()
        self._print_next(err=False)

    def print_ending(self, *, err: bool) -> None:
        """After a follow, which has shown the logs."""
        if self._state["status"] != "success":
            self._print_failures(with_logs=False, err=err)
        output.say(err=err)
        self._print_headline(err=err)
        self._print_next(err=err)

    def _print_headline(self, *, err: bool) -> None:
        state = self._state
        took = wording.duration(state["start"], state.get("end")) if "start" in state else None
        after = took and (f" after {took}" if "end" in state else f", {took} so far")
        title = output.one_line(self._subject.title)
        wait = state["status"] in Run.ACTIVE and state.get("waits_for")
        standing = (f"waiting for {wait}", "yellow") if wait else output.status(state["status"])
        output.say((f"{title}: ", "bold"), standing, after or "", err=err)

    def _print_failures(self, *, with_logs: bool, err: bool) -> None:
        say = partial(output.say, err=err)
        # An error with no path is the run's own, such as a clean-up that was cut short.
        if (error := self._state.get("error")) and not (self._failures and error["path"]):
            say("\n", ("Failed: ", "bold red"), error["message"])
        for step in self._failures:
            reason = f" ({step['reason']})" if step.get("reason", "failed") != "failed" else ""
            say("\n", (output.one_line(f"Failed: {wording.step_name(step)}{reason}"), "bold red"))
            lines = [step.get("error"), *_task_lines(step.get("task"))]
            say(indent(output.clean("\n".join(filter(None, lines))), "    "))
            if with_logs:
                output.log(step.get("log_tail", []), "    | ")
        if self._unshown:
            say(f"\n{self._unshown} more failed.")

    def _print_next(self, *, err: bool) -> None:
        if commands := self._next():
            output.say("\nNext:", *((f"\n    {command}", "bold") for command in commands), err=err)

    def _next(self) -> list[str]:
        handle, state, is_run = self._subject.handle, self._state, isinstance(self._subject, Run)
        if self._questions:
            return [command for question in self._questions[:_MOST_SHOWN] for command in question.commands()]
        if "end" not in state:
            force = ["--force"] if state["status"] in ("stopped", "stopping") else []
            return [wording.command("logs", handle, "--follow"), wording.command("stop", handle, *force)]
        if state["status"] == "success":
            return []
        where = [step["place"] for step in self._failures if "task" in step and is_run][:1]
        return [wording.command("logs", handle, *where), *([wording.command("rerun", handle)] if is_run else [])]


def print_facts(subject: Subject, *, err: bool = False) -> None:
    state = subject.state
    if isinstance(subject, Run):
        stopper = "stopped_by" in state and subject.root.get(f"/users/{state['stopped_by']}")["username"]
        facts = {
            "Project": state["project_name"],
            "Started": f"{wording.moment(state['start'])} by {wording.starter(state)}",
            "Rerun": "rerun_of_run_id" in state and f"of run {state['rerun_of_run_id']}",
            "Stopped": stopper and f"by {stopper}",
            "Stalled": state.get("stalled"),
            "Inputs": wording.assignments(state["environment"]),
            "Output": "output" in state and json.dumps(state["output"]),
        }
    else:
        facts = {
            "Started": wording.moment(state["created"]) + (f" by {state['user_name']}" if "user_name" in state else ""),
            "Run": state.get("workflow_run_id"),
            "Commit": state.get("commit_hash"),
            "Inputs": wording.assignments(json.loads(state["environment"])),
        }
    for name, value in {**facts, "Version": state.get("version"), "Page": subject.page}.items():
        if value:
            output.say((f"{name:<9}", "dim"), output.one_line(str(value)), err=err)
    if isinstance(subject, Run):
        for title, lines in _manifest_lines(subject.get("/manifest")).items():
            for number, line in enumerate(filter(None, lines)):
                output.say((f"{'' if number else title:<9}", "dim"), output.one_line(line), err=err)


def _manifest_lines(manifest: Json) -> dict[str, list[str]]:
    def values(group: Json) -> str:
        return wording.assignments(group["variables"] | group["env"] | dict.fromkeys(group["secrets"], "SECRET"))

    def names(kind: str) -> list[str]:
        return [", ".join(each["name"] for each in manifest[kind])]

    groups = [f"{group['name']}: {values(group)}" for group in manifest["variable_groups"]]
    return {"Manifest": manifest["summary"], "Runs": names("templates"), "On": names("inventories"), "With": groups}


def _first_causes(steps: list[Json], first: str | None) -> list[Json]:
    """Leaves out an attempt that was tried again, and a node that only failed because something inside it did."""
    last = {step["place"]: step for step in sorted(steps, key=lambda step: step["attempt"])}
    failed = [step for step in steps if step["status"] == "failed" and last[step["place"]] is step]
    paths = [step["place"].split("/") for step in failed]
    enclosing = {"/".join(parts[:depth]) for parts in paths for depth in range(1, len(parts))}
    return sorted((step for step in failed if step["place"] not in enclosing), key=lambda step: step["place"] != first)


def _task_lines(task: Json | None) -> list[str]:
    if task is None:
        return []
    code = f", exit code {task['exit_code']}" if "exit_code" in task else ""
    lines = [f'Task {task["id"]} of the template "{task["tpl_alias"]}"{code}']
    if "commit_hash" in task:
        lines.append(f"Commit {task['commit_hash'][:12]} {task.get('commit_message', '')}")
    return lines


def _node_row(entry: Json) -> list[output.Part]:
    kept = entry.get("kept_from_run_id")
    why = f"Kept from run {kept}." if kept else entry.get("error") or entry.get("why") or ""
    return [entry["node"]["key"], output.status(entry["status"]), why]
