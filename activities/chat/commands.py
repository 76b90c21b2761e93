"""The commands, once for all services. Each is one transaction, and gives the reply."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from sqlalchemy import select

from activities.chat import wording
from activities.chat.adapter import Command
from activities.chat.card import Card
from activities.links import Links
from store.chat import linking
from store.chat.linking import Membership
from store.chat.targets import Target
from store.resources.catalog import digest_of
from store.resources.revisions import graph_of, heads
from store.runs import inbox, runs, stopping
from store.tables import runs as run_table
from store.tables import tasks
from store.transaction import Row, Tx
from temporal_workflows.errors import Forbidden, Invalid, NotFound
from temporal_workflows.values.json_values import parse_json

NOT_LINKED = "Your chat account is not linked to a member of this project. Link it on the project's Channels page."

_LISTED = 10
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019\u00a0", "\"\"'' ")
_USAGE = {
    "run": "<workflow> [name=value ...]",
    "status": "[run number or workflow]",
    "stop": "<run number> [force]",
    "approvals": "",
    "link": "<code>",
    "help": "",
}
NAMES = tuple(_USAGE)
# A run that waits only through a subflow has no line of its own, and must not use up the list.
_ASKS_ITSELF = (run_table.c.status == "approval") | run_table.c.id.in_(
    select(tasks.c.run_id).where(tasks.c.status == "waiting_confirmation")
)


def carry_out(tx: Tx, links: Links, targets: Sequence[Target], command: Command) -> Card:
    """`targets` are the channels that vouch for the command."""
    try:
        name, *words = shlex.split(command.text.translate(_STRAIGHT_QUOTES)) or ["help"]
    except ValueError:
        raise Invalid("A quotation mark is not closed.") from None
    if (name := name.lower()) not in NAMES:
        raise Invalid(f'There is no command "{name}". Try {command.prefix}help.')
    handler: Callable[[list[str]], Card | None] = getattr(_Commands(tx, links, targets, command), name)
    return handler(words) or Card(f"Write it as: {command.prefix}{name} {_USAGE[name]}")


@dataclass
class _Commands:
    """A command returns None if its words make no sense."""

    tx: Tx
    links: Links
    targets: Sequence[Target]
    command: Command

    def help(self, words: list[str]) -> Card:
        lines = (f"{self.command.prefix}{name} {usage}".rstrip() for name, usage in _USAGE.items())
        return Card("Signalbox's commands", [f"This chat's id is {self.command.chats[0]}"], "\n".join(lines))

    def link(self, words: list[str]) -> Card | None:
        if len(words) != 1:
            return None
        member = linking.redeem(self.tx, self.targets, words[0], self.command.user, self.command.user_name[:255])
        return Card(f'You are now linked to the user {member.actor.username} in the project "{member.project_name}".')

    def run(self, words: list[str]) -> Card | None:
        name = list(takewhile(lambda word: "=" not in word, words))
        if not name or not all("=" in word for word in words[len(name) :]):
            return None
        workflow = self._workflow(" ".join(name))
        actor = self._members[workflow.project_id].actor_who_may_run()
        given: dict[str, Any] = dict(word.split("=", 1) for word in words[len(name) :])
        for variable in graph_of(self.tx, workflow).workflow.survey_vars:
            if variable.name in given:
                given[variable.name] = _typed(variable.name, variable.type, given[variable.name])
        once = f"chat-{digest_of(f'{self.command.user} {self.command.id}')}"
        run = runs.start(self.tx, actor, workflow.id, given, self.targets[0].channel.type, once)
        return Card(f"Started {wording.name_of(self.tx, run)}.", url=self._url(run))

    def status(self, words: list[str]) -> Card:
        if not words:
            lines = [wording.standing(self.tx, run) for run in self._unfinished()]
            return _listing("Unfinished runs", lines) if lines else Card("No run is unfinished.")
        if len(words) == 1 and (run := self._numbered(words[0])):
            return wording.run_card(self.tx, self.links, run)
        workflow = self._workflow(" ".join(words))
        for run in runs.newest(self.tx, workflow.id, 1):
            return wording.run_card(self.tx, self.links, run)
        return Card(f"{workflow.name} has never run.")

    def stop(self, words: list[str]) -> Card | None:
        if not (words and words[1:] in ([], ["force"]) and (run := self._numbered(words[0]))):
            return None
        stopping.stop_run(self.tx, self._members[run.project_id].actor_who_may_run(), run, force=len(words) > 1)
        return Card(f"Stopped {wording.name_of(self.tx, run)}.", url=self._url(run))

    def approvals(self, words: list[str]) -> Card:
        lines = [line for run in self._unfinished(_ASKS_ITSELF) for line in self._questions(run)]
        return _listing("Open approvals", lines, self.links.inbox()) if lines else Card("No approval is open.")

    def _questions(self, run: Row) -> list[str]:
        approvals, plans = inbox.open_in_runs(self.tx, [run.id])
        asked = [*(approval.path for approval in approvals), *(f"the plan of task {plan.id}" for plan in plans)]
        return [f"{wording.name_of(self.tx, run)}, {what}" for what in asked]

    @cached_property
    def _members(self) -> dict[int, Membership]:
        """In a channel's own chat, commands are about its project. Elsewhere, about all that the bot serves."""
        here = [target for target in self.targets if target.channel.target in self.command.chats]
        if members := linking.memberships(self.tx, here or self.targets, self.command.user, self.command.alias):
            return members
        raise Forbidden(NOT_LINKED)

    def _workflow(self, name: str) -> Row:
        found = [
            workflow
            for project_id, member in self._members.items()
            for workflow in heads(self.tx, project_id)
            if name in (workflow.name, f"{member.project_name}/{workflow.name}")
        ]
        if len(found) > 1:
            raise Invalid(f'Several workflows are named "{name}". Write project/workflow, or rename one.')
        if not found:
            raise NotFound(f'You have no workflow named "{name}" here.')
        return found[0]

    def _numbered(self, word: str) -> Row | None:
        digits, members = word.removeprefix("#"), self._members
        if not (digits.isascii() and digits.isdigit()):
            return None
        if len(digits) < 10 and (run := runs.by_id(self.tx, int(digits))) and run.project_id in members:
            return run
        raise NotFound(f"You have no run #{digits} here.")

    def _unfinished(self, *chosen: Any) -> Sequence[Row]:
        own = run_table.c.end.is_(None), run_table.c.project_id.in_(self._members)
        return self.tx.all(select(run_table).where(*own, *chosen).order_by(run_table.c.id.desc()).limit(_LISTED + 1))

    def _url(self, run: Row) -> str:
        return self.links.run(run.project_id, run.workflow_id, run.id)


def _typed(name: str, kind: str, text: str) -> Any:
    try:
        return parse_json(text) if kind == "json" else text.split(",") if kind == "select" else text
    except Invalid as error:
        raise Invalid(f'The value of "{name}" must be JSON, in single quotes: {error}.') from error


def _listing(title: str, lines: Sequence[str], url: str | None = None) -> Card:
    return Card(title + (f" (the newest {_LISTED})" if len(lines) > _LISTED else ""), lines[:_LISTED], url=url)
