"""Rewrites a cron line of Semaphore's so that it names the same times here.

Semaphore reads it with robfig/cron 3, and Signalbox as Debian's cron does. They differ in three ways:

- Either the day or the weekday is enough, unless one of them is a wildcard. Here a wildcard is a field that begins
  with `*`. There it is a field with `*` or `?` anywhere in its list, and no step above 1 on that.
- The weekdays end at 6 there, and at 7 here, so `1/2` reaches Sunday only here.
- It takes a time zone before the line, a `+` before a number, and empty items in a list.
"""

import re

from store.backup.format import Entry

_ZONE = re.compile(r"(?:CRON_)?TZ=(\S*) (.*)", re.DOTALL)
# The library ignores the end of a range that begins with a star.
_STAR = re.compile(r"^[*?](-[^/]*)?")
_WILDCARD = re.compile(r"\*(/0*1)?")
_OPEN_STEP = re.compile(r"^(\w+)/")


def translated(line: str) -> Entry:
    """Its `cron_format`, and its `timezone` if it names one. What cannot be read is left for the model to refuse."""
    if zoned := _ZONE.fullmatch(line):
        # "Local" is the server's own zone, which the line does not name.
        zone = {} if zoned[1] == "Local" else {"timezone": zoned[1]}
        return {"cron_format": _line(zoned[2].strip()), **zone}
    return {"cron_format": _line(line)}


def _line(line: str) -> str:
    if len(fields := line.split()) != 5:
        return line
    minutes, hours, days, months, weekdays = map(_items, fields)
    weekdays = [_OPEN_STEP.sub(r"\1-6/", item) for item in weekdays]
    if ["*"] not in (days, weekdays):
        days = [item.replace("*", "1-31") for item in days]
        weekdays = [item.replace("*", "0-6") for item in weekdays]
    return " ".join(map(",".join, (minutes, hours, days, months, weekdays)))


def _items(field: str) -> list[str]:
    items = [_STAR.sub("*", item) for item in field.replace("+", "").split(",") if item]
    return ["*"] if any(map(_WILDCARD.fullmatch, items)) else items
