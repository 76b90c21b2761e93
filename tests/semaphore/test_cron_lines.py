"""A cron line from Semaphore names the same times after a restore. Its rules are those of robfig/cron 3.0.1."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest

from store.backup.cron import translated
from store.triggers.times import cron_times

MONTHS = dict(enumerate(["jan", "Feb", "MAR", "apr", "May", "JUN", "JUL", "aug", "Sep", "OCT", "nov", "Dec"], 1))
WEEKDAYS = dict(enumerate(["SUN", "mon", "Tue", "WED", "thu", "Fri", "SAT"]))
FIELDS = [(0, 59, {}), (0, 23, {}), (1, 31, {}), (1, 12, MONTHS), (0, 6, WEEKDAYS)]
DAYS = [date(2027, 1, 1) + timedelta(days) for days in range(365)]


def starts(line, after=datetime(2026, 12, 31, 23, 59, tzinfo=UTC)):
    return takewhile(lambda start: start.year == 2027, cron_times(line, ZoneInfo("UTC"), after))


def item(dice, low, high, names):
    """Any form that the library takes: its text, its values, and whether it is a wildcard."""

    def spelt(number):
        return dice.choice([names.get(number, str(number))] * 4 + [str(number), f"{number:02}", f"+{number}"])

    first, last = sorted(dice.randint(low, high) for _ in range(2))
    step = dice.choice([None, None, None, 1, 2, 2, 3, 7, 40])
    form = dice.choice(["star", "one", "range"])
    if form == "star":
        text, first, last = dice.choice(["*", "*", "*", "?", "*-3"]), low, high
    elif form == "one":
        text, last = spelt(first), high if step else first
    else:
        text = f"{spelt(first)}-{spelt(last)}"
    values = set(range(first, last + 1, step or 1))
    return f"{text}/{step}" if step else text, values, form == "star" and step in (None, 1)


def field(dice, *bounds):
    texts, values, wildcards = zip(*(item(dice, *bounds) for _ in range(dice.choice([1, 1, 1, 2, 3]))), strict=True)
    return ",".join(texts) + dice.choice([""] * 9 + [","]), set().union(*values), any(wildcards)


def random_line(dice):
    """With the days of 2027 on which Semaphore starts it, and its times of day."""
    texts, values, wildcards = zip(*(field(dice, *bounds) for bounds in FIELDS), strict=True)
    minutes, hours, days, months, weekdays = values
    fits = all if wildcards[2] or wildcards[4] else any
    dates = [day for day in DAYS if day.month in months and fits([day.day in days, day.isoweekday() % 7 in weekdays])]
    return " ".join(texts), dates, [(hour, minute) for hour in sorted(hours) for minute in sorted(minutes)]


@pytest.mark.parametrize(
    ("line", "here", "there", "rewritten"),
    [
        ("0 3 */2 * MON", 27, 211, "0 3 1-31/2 * MON"),
        ("0 3 1-7 * */2", 48, 244, "0 3 1-7 * 0-6/2"),
        ("0 3 * * 1/2", 209, 157, "0 3 * * 1-6/2"),
        ("0 3 15,* * MON", 365, 52, "0 3 * * MON"),
        ("0 3 */2 * *", 186, 186, "0 3 */2 * *"),
        ("@weekly", 52, 52, "@weekly"),
    ],
)
def test_starts_in_2027(line, here, there, rewritten):
    assert translated(line) == {"cron_format": rewritten}
    assert (len([*starts(line)]), len([*starts(rewritten)])) == (here, there)


def test_any_line_starts_when_it_did_in_semaphore():
    dice = random.Random(2027)
    for line, dates, times in (random_line(dice) for _ in range(150)):
        if not dates:
            continue
        rewritten = translated(line)["cron_format"]
        found, start = [], next(starts(rewritten))
        assert [(each.hour, each.minute) for each in islice(starts(rewritten), len(times))] == times, line
        while start:
            found.append(start.date())
            start = next(starts(rewritten, start.replace(hour=23, minute=59)), None)
        assert found == dates, line
