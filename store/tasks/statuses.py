"""A task's statuses, in the groups that the queue cares about."""

from typing import Literal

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

UNFINISHED = tasks.c.status.in_(sorted({*QUEUED, *WITH_RUNNER, *PAUSED}))
