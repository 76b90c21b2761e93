"""A task's statuses, in the groups that the queue cares about."""

from typing import Literal

from sqlalchemy import ColumnElement, literal

from store.tables import tasks

TaskStatus = Literal[
    "waiting",
    "starting",
    "running",
    "waiting_confirmation",
    "confirmed",
    "rejected",
    "stopping",
    "success",
    "error",
    "stopped",
]

QUEUED = ("waiting", "confirmed")
WITH_RUNNER = ("running", "stopping", "rejected")
PAUSED = ("waiting_confirmation", "confirmed")


def status_in(*statuses: str) -> ColumnElement[bool]:
    """A list of values would make SQLAlchemy build the statement's text again for each execution."""
    return tasks.c.status.in_([literal(status) for status in dict.fromkeys(statuses)])


UNFINISHED = status_in(*QUEUED, *WITH_RUNNER, *PAUSED)
