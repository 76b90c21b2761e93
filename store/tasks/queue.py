"""Gives queued tasks to a runner. The claim commits before any process starts, and names its runner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import bindparam, func, select

from store import changes, milestones
from store.runners import local_state
from store.runners.stations import Claimant
from store.tables import tasks
from store.tasks import rows, waiting
from store.tasks.statuses import PAUSED, WITH_RUNNER, status_in
from store.transaction import Row, Tx

_TOLD = ("stopping", "rejected")

_GROUPS = tasks.c["project_id", "template_id", "exclusive", "status", "runner"]
_BEGUN = status_in(*WITH_RUNNER, *PAUSED)
# Counted in SQL: this runs with most commits, and hundreds of tasks may have begun.
_BEGUN_COUNTS = select(*_GROUPS, func.count().label("tasks")).where(_BEGUN).group_by(*_GROUPS)

_LIGHT = select(*_GROUPS, *tasks.c["id", "run_id", "stop", "start", "timeout_seconds", "key"])
_OWN = tasks.c.runner == bindparam("runner")
_OWN_BEGUN = _LIGHT.where(_OWN, _BEGUN)
_OWN_TOLD = _LIGHT.where(_OWN, status_in(*_TOLD))
_OWN_CONFIRMED = waiting.CANDIDATES.where(_OWN, tasks.c.status == "confirmed").order_by(tasks.c.id)


@dataclass
class _Slots:
    free: int
    by_project: Counter[int] = field(default_factory=Counter)
    in_use: set[int] = field(default_factory=set)
    """Templates with a task that has begun. A plan that waits for its confirmation holds its template."""
    busy_templates: set[int] = field(default_factory=set)
    full_projects: set[int] = field(default_factory=set)

    def occupy(self, like: Row, *, working: int, own: bool) -> None:
        self.in_use.add(like.template_id)
        if like.exclusive:
            self.busy_templates.add(like.template_id)
        self.by_project[like.project_id] += working
        self.free -= working if own else 0

    def fit(self, task: Row) -> bool:
        if 0 < task.max_parallel_tasks <= self.by_project[task.project_id]:
            self.full_projects.add(task.project_id)
            return False
        if task.exclusive and task.template_id in self.in_use:
            self.busy_templates.add(task.template_id)
        return self.free > 0 and (task.status == "confirmed" or task.template_id not in self.busy_templates)


def claim(tx: Tx, claimant: Claimant) -> list[Row]:
    """Claim what fits, oldest first. Returns those tasks, and the station's that were stopped or rejected."""
    slots, statuses = _survey(tx, claimant)
    told = tx.all(_OWN_TOLD, runner=claimant.name) if statuses.intersection(_TOLD) else ()
    claimed = []
    for task in _fitting(tx, claimant, slots, statuses):
        slots.occupy(task, working=1, own=True)
        claimed.append(task)
        if task.start is None:
            milestones.task_started(tx, task)
    if claimed:
        rows.give_to(tx, claimant.name, claimed)
        if claimant.runner:
            # This may be a poll that the runner has given up for a later one.
            tx.announce(changes.RUNNERS)
    return [*told, *claimed]


def has_work_for(tx: Tx, claimant: Claimant) -> bool:
    return any(_fitting(tx, claimant, *_survey(tx, claimant)))


def _survey(tx: Tx, claimant: Claimant) -> tuple[_Slots, set[str]]:
    # A station that takes no new task still applies its own plans, or they would wait for ever.
    slots, statuses = _Slots(claimant.capacity or 1), set()
    for group in tx.all(_BEGUN_COUNTS):
        working = group.tasks if group.status in WITH_RUNNER else 0
        slots.occupy(group, working=working, own=group.runner == claimant.name)
        statuses.add(group.status)
    return slots, statuses


def _fitting(tx: Tx, claimant: Claimant, slots: _Slots, statuses: set[str]) -> Iterator[Row]:
    if "confirmed" in statuses:
        yield from filter(slots.fit, tx.all(_OWN_CONFIRMED, runner=claimant.name))

    def is_open(lane: waiting.Lane) -> bool:
        is_blocked = lane.template_id in slots.busy_templates or lane.project_id in slots.full_projects
        return not is_blocked and claimant.takes(lane.project_id, lane.runner_tag)

    candidates = filter(slots.fit, waiting.oldest_first(tx, is_open))
    while claimant.capacity and slots.free > 0 and (task := next(candidates, None)):
        if (keeper := local_state.tied_to(tx, task)) and keeper.state_store != claimant.state_store:
            slots.busy_templates.add(task.template_id)
        else:
            yield task


def begun_at(tx: Tx, station: str) -> Sequence[Row]:
    return tx.all(_OWN_BEGUN, runner=station)


def still_waiting(tx: Tx, keys: set[str]) -> set[str]:
    return set(tx.scalars(select(tasks.c.key).where(status_in("waiting"), tasks.c.key.in_(keys)))) if keys else set()


def is_due(tx: Tx, task: Row) -> bool:
    """Whether its runner should be working on it. A paused task goes back to it once it is past its timeout."""
    is_late = task.timeout_seconds and (tx.now - task.start).total_seconds() >= task.timeout_seconds
    return bool(task.status not in PAUSED or is_late)


def resume(tx: Tx, begun: Sequence[Row]) -> list[Row]:
    """Returns those that are due."""
    for task in (due := [task for task in begun if is_due(tx, task)]):
        if task.status in PAUSED:
            rows.update(tx, task, status="running")
    return due
