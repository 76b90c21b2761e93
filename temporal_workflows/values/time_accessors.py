"""CEL's accessors of a timestamp, such as `getHours`. The library's take no time zone, and do not default to UTC."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

_OF_TIMESTAMP: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
_OF_DURATION = {
    "getHours": timedelta(hours=1),
    "getMinutes": timedelta(minutes=1),
    "getSeconds": timedelta(seconds=1),
    "getMilliseconds": timedelta(milliseconds=1),
}
_OFFSET = re.compile(r"([-+]?)([0-9]{1,2}):([0-5][0-9])")


def time_zone(name: Any) -> tzinfo:
    """Raises `ValueError` unless it is an IANA name or an offset."""
    try:
        if offset := _OFFSET.fullmatch(name):
            ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
            return timezone(-ahead if offset[1] == "-" else ahead)
        return ZoneInfo(name)
    except (KeyError, OSError, TypeError, ValueError) as error:
        raise ValueError(f'"{name}" is not a time zone, such as Europe/Stockholm or +01:00') from error


def _access(name: str, value: Any, *zone: Any) -> int:
    if isinstance(value, datetime):
        return _OF_TIMESTAMP[name](value.astimezone(time_zone(*zone) if zone else UTC))
    if isinstance(value, timedelta) and name in _OF_DURATION and not zone:
        whole = abs(value) // _OF_DURATION[name]
        return -whole if value < timedelta() else whole
    raise ValueError("it is called on a timestamp")


TIME_ACCESSORS = {name: partial(_access, name) for name in _OF_TIMESTAMP}
