"""Says why a task does not get on, where the cause is a runner."""

from collections.abc import Sequence
from functools import cached_property

from sqlalchemy import bindparam, select

from store.runners import local_state, stations
from store.tables import tasks
from store.tasks.statuses import PAUSED, WITH_RUNNER, status_in
from store.transaction import Row, Tx

_TASKS = select(
    *tasks.c["id", "project_id", "template_id", "end", "runner", "runner_tag", "state_repository_id", "exclusive"]
).where(tasks.c.id.in_(bindparam("ids", expanding=True)))
_BEGUN = select(*tasks.c["id", "template_id", "exclusive", "runner"]).where(status_in(*WITH_RUNNER, *PAUSED))
_UNTIL = "until the runner is back, or someone stops it by force"


class Holdups:
    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self._keepers: dict[object, Row | None] = {}

    @cached_property
    def _stations(self) -> dict[str, Row]:
        return {station.name: station for station in stations.everyone(self._tx)}

    @cached_property
    def _out_of_reach(self) -> list[Row]:
        away = {name for name, station in self._stations.items() if stations.is_away(station, self._tx.now)}
        return [task for task in self._tx.all(_BEGUN) if task.runner in away] if away else []

    def of_tasks(self, ids: Sequence[int]) -> dict[int, str | None]:
        return {task.id: self.of(task) for task in self._tx.all(_TASKS, ids=ids)} if ids else {}

    def of(self, task: Row) -> str | None:
        if task.end is not None:
            return None
        now = self._tx.now
        if task.runner:
            if not stations.is_away(station := self._stations.get(task.runner), now):
                return None
            where = f": {stations.last_heard(station)}" if station else ""
            return f"Its runner is unreachable{where}. The task stays as it is {_UNTIL}."
        for other in self._out_of_reach:
            if other.template_id == task.template_id and (other.exclusive or task.exclusive):
                where = stations.last_heard(self._stations[other.runner])
                return f"It waits for task #{other.id} of its template: {where}. That may be at work {_UNTIL}."
        if (keeper := self._keeper(task)) and stations.is_away(keeper, now):
            away = f"It waits for the runner that has its local Terraform state: {stations.last_heard(keeper)}."
            return f"{away} {local_state.HOW_TO_MOVE}"
        return self.lack_of_runner(task.project_id, task.runner_tag)

    def _keeper(self, task: Row) -> Row | None:
        """Asked once for a whole queue of one template's tasks."""
        if (alike := (task.template_id, task.runner_tag, task.state_repository_id)) not in self._keepers:
            self._keepers[alike] = local_state.tied_to(self._tx, task)
        return self._keepers[alike]

    def lack_of_runner(self, project_id: int, tag: str | None) -> str | None:
        able = [station for station in self._stations.values() if stations.takes(station, project_id, tag)]
        if any(not stations.is_away(station, self._tx.now) for station in able):
            return None
        if able:
            return f"No runner is there to take it: {stations.last_heard(able[0])}."
        if tag:
            return f'No runner with the tag "{tag}" serves this project. An admin can register and start one.'
        return "No runner is there to take it: it has no runner tag, and no worker runs tasks itself."
