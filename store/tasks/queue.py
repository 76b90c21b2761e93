"""Gives queued tasks to a runner. The claim commits before any process starts, and names its runner."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select

from store.tables import projects, tasks
from store.tasks import rows
from store.tasks.statuses import PAUSED, UNFINISHED, WITH_RUNNER, status_in
from store.transaction import Row, Tx

_LIGHT = select(
    *tasks.c[
        "id",
        "project_id",
        "template_id",
        "run_id",
        "exclusive",
        "status",
        "runner",
        "stop",
        "start",
        "timeout_seconds",
        "key",
    ]
)
_BEGUN = _LIGHT.where(status_in(*WITH_RUNNER, *PAUSED))
_CANDIDATES = _LIGHT.add_columns(projects.c.max_parallel_tasks).join(projects, projects.c.id == tasks.c.project_id)
_CONFIRMED = _CANDIDATES.where(tasks.c.status == "confirmed").order_by(tasks.c.id)
_PAGE = 32
_WAITING = _CANDIDATES.where(tasks.c.status == "waiting").order_by(tasks.c.id).limit(_PAGE)
_STILL_WAITING = _WAITING.where(
    tasks.c.id > bindparam("after"),
    tasks.c.template_id.not_in(bindparam("busy_templates", expanding=True)),
    tasks.c.project_id.not_in(bindparam("full_projects", expanding=True)),
)


@dataclass
class _Slots:
    free: int
    by_project: Counter[int]
    in_use: set[int]
    """Templates with a task that has begun. A plan that waits for its confirmation holds its template."""
    busy_templates: set[int]
    full_projects: set[int]

    def take(self, task: Row) -> bool:
        if 0 < task.max_parallel_tasks <= self.by_project[task.project_id]:
            self.full_projects.add(task.project_id)
            return False
        if task.status == "waiting":
            if task.template_id in self.busy_templates or (task.exclusive and task.template_id in self.in_use):
                self.busy_templates.add(task.template_id)
                return False
            self.in_use.add(task.template_id)
            if task.exclusive:
                self.busy_templates.add(task.template_id)
        self.free -= 1
        self.by_project[task.project_id] += 1
        return True


def claim(tx: Tx, runner: str, capacity: int) -> list[Row]:
    """Claim what fits, oldest first. Returns every task that is now this runner's to work on."""
    begun = tx.all(_BEGUN)
    working = [task for task in begun if task.status in WITH_RUNNER]
    mine = [task for task in working if task.runner == runner]
    slots = _Slots(
        capacity - len(mine),
        Counter(task.project_id for task in working),
        {task.template_id for task in begun},
        {task.template_id for task in begun if task.exclusive},
        set(),
    )
    for task in begun:
        # Its runner ends it, as it does any other task that is past its deadline.
        if task.status in PAUSED and task.runner == runner and _is_overdue(tx, task):
            rows.update(tx, task, status="running")
            mine.append(task)
    confirmed = tx.all(_CONFIRMED) if any(task.status == "confirmed" for task in begun) else []
    for task in _candidates(tx, slots, [task for task in confirmed if task.runner == runner]):
        if slots.free > 0 and slots.take(task):
            rows.update(tx, task, status="running", runner=runner, start=task.start or tx.now)
            mine.append(task)
    return mine


def _is_overdue(tx: Tx, task: Row) -> bool:
    return bool(task.timeout_seconds and (tx.now - task.start).total_seconds() >= task.timeout_seconds)


def _candidates(tx: Tx, slots: _Slots, confirmed: Sequence[Row]) -> Iterator[Row]:
    """SQL passes over what is known to be blocked, so a long queue behind one template stays cheap."""
    yield from confirmed
    yield from (page := tx.all(_WAITING))
    while len(page) == _PAGE and slots.free > 0:
        blocked = {"busy_templates": list(slots.busy_templates), "full_projects": list(slots.full_projects)}
        yield from (page := tx.all(_STILL_WAITING, after=page[-1].id, **blocked))


def claimed_by_others(tx: Tx, runner: str) -> list[int]:
    return [task.id for task in tx.all(_BEGUN) if task.runner != runner]


def keys_in_use(tx: Tx) -> set[str]:
    return set(tx.scalars(select(tasks.c.key).where(UNFINISHED)))
