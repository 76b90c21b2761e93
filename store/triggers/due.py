"""Fires the schedules that are due. A schedule's `due` moves on in the commit that starts its run."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from sqlalchemy import func, select

from store import changes
from store.people.events import Actor
from store.resources import crud
from store.tables.triggers import schedules
from store.transaction import Tx
from store.triggers import firings, starting, times
from store.triggers.schedule import Schedule, Timing

MADE_UP_FOR = timedelta(hours=1)
_ON_TIME = timedelta(minutes=1)
# As in cron, a time of day is not repeated for a clock that went back by less than this.
_SMALL_STEP_BACK = timedelta(hours=3)

_EARLIEST = select(func.min(schedules.c.due))


def earliest(tx: Tx) -> datetime | None:
    due: datetime | None = tx.scalar(_EARLIEST)
    return due


def ids(tx: Tx) -> Sequence[int]:
    return tx.scalars(select(schedules.c.id).where(schedules.c.due <= tx.now).order_by(schedules.c.due, schedules.c.id))


def time_to_honour(timing: Timing, due: datetime, now: datetime) -> datetime | None:
    """Of the times from `due` until now, the latest, unless even that is more than an hour ago."""
    oldest = now - MADE_UP_FOR
    later = takewhile(lambda moment: moment <= now, timing.times_after(max(due, oldest)))
    return max(later, default=due if due >= oldest else None)


def fire(tx: Tx, schedule_id: int) -> None:
    """Safe to repeat, and to call from several workers."""
    row = tx.first(select(schedules).where(schedules.c.id == schedule_id, schedules.c.due <= tx.now))
    if row is None:
        return
    schedule = Schedule.model_validate(row.spec)
    unchanged = schedules.update().where(schedules.c.id == row.id, schedules.c.due == row.due)
    if not tx.run(unchanged.values(due=next(schedule.times_after(tx.now), None))):
        return
    tx.announce(changes.SCHEDULES)
    honoured = time_to_honour(schedule, row.due, tx.now)
    if honoured != row.due:
        which = "" if schedule.run_at else f", and any other until {_local(schedule, honoured or tx.now)},"
        message = f"The start of {_local(schedule, row.due)}{which} fell in a time when Signalbox was not running."
        starting.fail(tx, row, schedule, "missed", message)
    if honoured:
        late = f"It makes up for the start of {_local(schedule, honoured)}." if tx.now - honoured > _ON_TIME else None
        fired = starting.fire(tx, row, schedule, starting.Brought(), message=late)
        if schedule.run_at and schedule.delete_after_run and not fired.refusal:
            crud.delete(tx, Actor(project_id=row.project_id), schedule.kind, row.id)


def bring_back(tx: Tx) -> None:
    """After the clock was ahead, a schedule waits for a time beyond its next, or has been given up as missed."""
    for row in tx.all(select(schedules)):
        try:
            schedule = Schedule.model_validate(row.spec)
        except ValidationError:
            # Such as one in a time zone that this machine lacks. It must not hold back the others.
            continue
        if schedule.active and (_has_skipped_times(schedule, row.due, tx.now) if row.due else _was_missed(tx, row.id)):
            due = next(schedule.times_after(tx.now), None)
            tx.run(schedules.update().where(schedules.c.id == row.id).values(due=due))
    tx.announce(changes.SCHEDULES)


def _has_skipped_times(timing: Timing, due: datetime, now: datetime) -> bool:
    is_interval = timing.cron_format and times.is_interval(timing.cron_format)
    return next(timing.times_after(now + (_ON_TIME if is_interval else _SMALL_STEP_BACK)), due) < due


def _was_missed(tx: Tx, schedule_id: int) -> bool:
    """For a one-time schedule. One that has started, however early, never starts again."""
    return all(firing.outcome == "missed" for firing in firings.newest(tx, Schedule.kind, schedule_id, 1))


def _local(schedule: Schedule, moment: datetime) -> str:
    return f"{moment.astimezone(ZoneInfo(schedule.timezone)):%F %R %Z}"
