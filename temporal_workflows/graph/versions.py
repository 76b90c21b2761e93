"""Version numbers of runs and builds."""

import re

_AROUND_LAST_NUMBER = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)


def next_version(start: str | None, previous: str | None) -> str | None:
    """Count up the last number in `start`. A previous version of another shape starts the count again."""
    if not start or not previous or not (parts := _AROUND_LAST_NUMBER.fullmatch(start)):
        return start or None
    prefix, number, suffix = parts.groups()
    last = re.fullmatch(f"{re.escape(prefix)}([0-9]+){re.escape(suffix)}", previous)
    if not last:
        return start
    return f"{prefix}{max(int(number), int(last[1]) + 1):0{len(number)}}{suffix}"
