"""Gives queued tasks to a runner. The claim commits before any process starts, and names its runner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import bindparam, func, select

from store.tables import projects, tasks
from store.tasks import rows
from store.tasks.statuses import PAUSED, UNFINISHED, WITH_RUNNER, status_in
from store.transaction import Row, Tx

_PAGE = 32
_TOLD = ("stopping", "rejected")

_GROUPS = tasks.c["project_id", "template_id", "exclusive", "status", "runner"]
_BEGUN = status_in(*WITH_RUNNER, *PAUSED)
# Counted in SQL: this runs with most commits, and hundreds of tasks may have begun.
_BEGUN_COUNTS = select(*_GROUPS, func.count().label("tasks")).where(_BEGUN).group_by(*_GROUPS)

_LIGHT = select(*_GROUPS, *tasks.c["id", "run_id", "stop", "start", "timeout_seconds", "key"])
_OWN = tasks.c.runner == bindparam("runner")
_OWN_BEGUN = _LIGHT.where(_OWN, _BEGUN)
_OWN_TOLD = _LIGHT.where(_OWN, status_in(*_TOLD))
_CANDIDATES = _LIGHT.add_columns(projects.c.max_parallel_tasks).join(projects, projects.c.id == tasks.c.project_id)
_OWN_CONFIRMED = _CANDIDATES.where(_OWN, tasks.c.status == "confirmed").order_by(tasks.c.id)
_WAITING = _CANDIDATES.where(tasks.c.status == "waiting").order_by(tasks.c.id).limit(_PAGE)
_STILL_WAITING = _WAITING.where(
    tasks.c.id > bindparam("after"),
    tasks.c.template_id.not_in(bindparam("busy_templates", expanding=True)),
    tasks.c.project_id.not_in(bindparam("full_projects", expanding=True)),
)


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


def claim(tx: Tx, runner: str, capacity: int) -> list[Row]:
    """Claim what fits, oldest first. Returns those tasks, and the runner's that were stopped or rejected."""
    slots, statuses = _Slots(capacity), set()
    for group in tx.all(_BEGUN_COUNTS):
        slots.occupy(group, working=group.tasks if group.status in WITH_RUNNER else 0, own=group.runner == runner)
        statuses.add(group.status)
    news = list(tx.all(_OWN_TOLD, runner=runner)) if statuses.intersection(_TOLD) else []
    confirmed = tx.all(_OWN_CONFIRMED, runner=runner) if "confirmed" in statuses else []
    for task in filter(slots.fit, _candidates(tx, slots, confirmed)):
        slots.occupy(task, working=1, own=True)
        rows.update(tx, task, status="running", runner=runner, start=task.start or tx.now)
        news.append(task)
    return news


def _candidates(tx: Tx, slots: _Slots, confirmed: Sequence[Row]) -> Iterator[Row]:
    """SQL passes over what is known to be blocked, so a long queue behind one template stays cheap."""
    yield from confirmed
    yield from (page := tx.all(_WAITING) if slots.free > 0 else [])
    while len(page) == _PAGE and slots.free > 0:
        blocked = {"busy_templates": list(slots.busy_templates), "full_projects": list(slots.full_projects)}
        yield from (page := tx.all(_STILL_WAITING, after=page[-1].id, **blocked))


def work_of(tx: Tx, runner: str) -> list[Row]:
    """All that the runner should be working on. A paused task goes back to it once it is past its timeout."""
    work = []
    for task in tx.all(_OWN_BEGUN, runner=runner):
        if task.status in PAUSED:
            if not task.timeout_seconds or (tx.now - task.start).total_seconds() < task.timeout_seconds:
                continue
            rows.update(tx, task, status="running")
        work.append(task)
    return work


def claimed_by_others(tx: Tx, runner: str) -> Sequence[int]:
    return tx.scalars(select(tasks.c.id).where(_BEGUN, tasks.c.runner != runner))


def keys_in_use(tx: Tx) -> set[str]:
    return set(tx.scalars(select(tasks.c.key).where(UNFINISHED)))
