"""When a schedule is due. These are pure functions of its text, its time zone and a moment."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from temporal_workflows.errors import Invalid

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_zone_names = cache(available_timezones)


def zone_named(name: str) -> ZoneInfo:
    if name != "UTC" and name not in _zone_names():
        raise Invalid("it is not the name of a time zone, such as Europe/Berlin or UTC")
    return ZoneInfo(name)


def check_cron(text: str) -> None:
    if text.strip() and next(_wall_times(text, _ANY_DAY), None) is None:
        raise Invalid("no date ever fits it")


def in_words(cron: str) -> str:
    return _wall_times(cron, _ANY_DAY).explain()


def is_interval(cron: str) -> bool:
    """One for every hour names no time of day, so it keeps its pace while the clocks change."""
    return _fields(cron)[1] == "*"


def cron_times(cron: str, zone: ZoneInfo, after: datetime) -> Iterator[datetime]:
    local = after.astimezone(zone)
    if is_interval(cron):
        yield from (moment.astimezone(UTC) for moment in _wall_times(cron, local))
        return
    # With a zone, cronsim would treat "*/20 2 * * *" as such an interval too.
    for wall_time in _wall_times(cron, local.replace(tzinfo=None)):
        if (moment := _moment(wall_time, zone)) > after:
            yield (after := moment)


def one_time(text: str, zone: ZoneInfo) -> datetime:
    """Text without an offset is a time on the zone's clocks."""
    try:
        written = datetime.fromisoformat(text)
        return written.astimezone(UTC) if written.tzinfo else _moment(written, zone)
    except (ValueError, OverflowError) as error:
        raise Invalid("it is not a date and a time, such as 2030-01-31T09:30:00Z") from error


def _fields(cron: str) -> list[str]:
    fields = _SHORTHANDS.get(cron.strip().lower(), cron).replace("?", "*").split()
    if len(fields) != 5:
        raise Invalid('it needs five fields (minute, hour, day, month, weekday), such as "30 2 * * MON-FRI"')
    return fields


def _wall_times(cron: str, after: datetime) -> CronSim:
    try:
        return CronSim(" ".join(_fields(cron)), after)
    except CronSimError as error:
        raise Invalid(f"it has a {str(error).lower()}") from error


def _moment(wall_time: datetime, zone: ZoneInfo) -> datetime:
    """The first of a time that the clocks repeat, and the end of the gap for one that they skip."""
    while True:
        moment = wall_time.replace(tzinfo=zone, fold=0).astimezone(UTC)
        if moment.astimezone(zone).replace(tzinfo=None) == wall_time:
            return moment
        wall_time = wall_time.replace(second=0, microsecond=0) + timedelta(minutes=1)
