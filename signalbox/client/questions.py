"""What waits for a person: an approval node, or a task whose plan needs a confirmation."""

from dataclasses import dataclass
from textwrap import indent
from typing import Any

from signalbox.client import output, wording
from signalbox.client.http import Api, Json
from signalbox.client.names import listed
from signalbox.client.subjects import Run, Subject, steps_at
from temporal_workflows.errors import Invalid
from temporal_workflows.values import plan_text

_SCREEN_LINES = 24


def is_question(step: Json) -> bool:
    return step.get("approval_status") == "pending" or step.get("task_status") == "waiting_confirmation"


@dataclass(frozen=True)
class Question:
    subject: Subject
    step: Json
    approval: Json | None
    """None for a plan."""

    def print(self, *, err: bool = False) -> None:
        if self.approval is None:
            return output.say(f"    The plan of task {self.step['task_id']} waits for a confirmation.", err=err)
        # The bar keeps the message, which a task's outputs may have filled, apart from what Signalbox says.
        text = _ending_with_its_summary(output.clean(self.approval.get("message", "")).strip())
        message = indent(text, "    > ", lambda _: True)
        notes = [*votes(self.approval), still_needed(self.approval), self.approval.get("barred")]
        lines = [message, *(f"    {output.one_line(note)}" for note in notes if note)]
        return output.say("\n".join(filter(None, lines)), err=err)

    def print_commands(self, *, err: bool = False) -> None:
        for command in self.commands():
            output.say("    ", (command, "bold"), err=err)

    def commands(self) -> list[str]:
        where = [self.step["place"]] if isinstance(self.subject, Run) else []
        return [wording.command(verb, self.subject.handle, *where) for verb in ("approve", "reject")]

    def answer(self, verdict: str, comment: str) -> Any:
        """Returns the approval or the task, as it is afterwards."""
        step = self.step
        if self.approval:
            vote = {"status": verdict, "comment": comment, "path": step["path"]}
            return _run_of(self.subject, step).post(f"/approvals/{step['node_id']}", vote)
        self.subject.project.post(f"/tasks/{step['task_id']}/{'confirm' if verdict == 'approved' else 'reject'}")
        return self.subject.project.get(f"/tasks/{step['task_id']}")


class Questions:
    """Reads each run's approvals once."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._approvals: dict[int, Json] = {}

    def of(self, step: Json, *, afresh: bool = False) -> Question:
        if "approval_id" not in step:
            return Question(self._subject, step, None)
        if afresh or step["approval_id"] not in self._approvals:
            self._approvals |= {each["id"]: each for each in _run_of(self._subject, step).get("/approvals")}
        return Question(self._subject, step, self._approvals[step["approval_id"]])

    def the_one(self, node: str | None) -> Question:
        steps = steps_at(self._subject.steps(), node)
        waiting = [step for step in steps if is_question(step)]
        if len(waiting) > 1:
            places = "".join(f"\n  {step['place']}" for step in waiting)
            raise Invalid(f"Several approvals are open. Name one after the run:{places}")
        if waiting:
            return self.of(waiting[0])
        earlier = [self.of(step).approval for step in steps if "approval_id" in step]
        past = "".join(f"\n  {line}" for line in votes(earlier[-1])) if earlier and earlier[-1] else ""
        where = f' at "{node}"' if node else ""
        raise Invalid(f"{self._subject.title} waits for no approval{where}.{past}")


def _ending_with_its_summary(message: str) -> str:
    """The start of a long plan has scrolled away by the time that the question is asked."""
    summary = plan_text.summary_lines(message)
    is_long = message.count("\n") > len(summary) + _SCREEN_LINES
    return "\n".join([message, "", *summary]) if summary and is_long else message


def votes(approval: Json) -> list[str]:
    return [
        f"{vote['user']} {vote['status']} it at {wording.moment(vote['time'])}"
        + (f": {output.one_line(vote['comment'])}" if vote["comment"] else ".")
        for vote in approval["decisions"]
    ]


def still_needed(approval: Json) -> str | None:
    if approval["status"] != "pending":
        return None
    count, awaited = approval["quorum"] - len(approval["decisions"]), approval["awaited"]
    needed = f"{count}{' more' if approval['decisions'] else ''} approval{'s' if count > 1 else ''}"
    return approval.get("shortfall") or f"It needs {needed}, from: {listed(awaited)}."


def _run_of(subject: Subject, step: Json) -> Api:
    """A step may be a subflow's."""
    return Api(subject.http, f"{subject.project.prefix}/workflows/{step['workflow_template_id']}/runs/{step['run_id']}")
