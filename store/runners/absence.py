"""What becomes of tasks whose station is away: they stay as they are, and say so, until someone forces a Stop.

A task's end lets its run's `finally`, its template's next task and a lock's next holder begin. Only a person may risk
that while its process could still be at work.
"""

import time

from sqlalchemy import select

from store import changes, tables
from store.database import Database
from store.people.events import Actor, record
from store.runners import stations
from store.tables import tasks
from store.tasks import endings, queue
from store.transaction import Tx
from temporal_workflows.errors import Invalid, NotFound

# After an outage of the server every station seems to be away, and a runner needs this long to call again.
_SECOND_CHANCE_SECONDS = 4
_FORCED = select(*tasks.c["id", "runner"]).where(tasks.c.status == "stopping", tasks.c.stop == "force")


class Absences:
    def __init__(self) -> None:
        self._noticed: dict[int, float] = {}

    async def end_unheard_stops(self, db: Database) -> None:
        unheard, now = await db.read(_unheard_stops), time.monotonic()
        self._noticed = {task_id: self._noticed.get(task_id, now) for task_id in unheard}
        if due := {task_id for task_id, since in self._noticed.items() if now - since >= _SECOND_CHANCE_SECONDS}:
            await db.write(_end, due)


def forget(tx: Tx, actor: Actor, name: str) -> None:
    if (station := stations.named(tx, name)) is None:
        raise NotFound(f'There is no station named "{name}".')
    if not stations.is_away(station, tx.now):
        raise Invalid("It is still in contact. Stop its process first.")
    if begun := queue.begun_at(tx, name):
        raise Invalid(f"It has unfinished tasks, such as #{begun[0].id}. Stop them by force first.")
    tx.run(tables.stations.delete().where(tables.stations.c.name == name))
    record(tx, actor, "runner", station.runner_id or 0, station.runner_name or "worker", f"on {station.host} forgotten")
    tx.announce(changes.QUEUE, changes.RUNNERS)


def _unheard_stops(tx: Tx) -> list[int]:
    stopping = tx.all(_FORCED)
    away = {name for name in {task.runner for task in stopping} if stations.is_away(stations.named(tx, name), tx.now)}
    return [task.id for task in stopping if task.runner in away]


def _end(tx: Tx, task_ids: set[int]) -> None:
    for task_id in task_ids.intersection(_unheard_stops(tx)):
        endings.stop_unheard(tx, task_id, "Its runner is unreachable")
