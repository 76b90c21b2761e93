"""A job's journal: lines of JSON that say which commands began and how they ended.

The file is also the job's lock. The worker takes it and shares the descriptor with each command's
supervisor, so the lock is free only when neither of them is alive.

A journal that is missing or short proves nothing, since someone may have deleted or truncated it. So an empty file,
the tally, has the number of start marks in its name. A command is launched only while the two agree.
"""

import errno
import fcntl
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

JOURNAL, LOG, STOP, KILL = "journal", "log", "stop", "kill"
WRITTEN = "written"
"""Its length says how much the job's command has written, while the disk is nearly full."""
OLD_LAYOUT = "old-layout"
"""Marks a job whose supervisor may still look for the stop marks inside the job's folder."""

JOB_KEY_VARIABLE = "SIGNALBOX_JOB_KEY"
"""Every process of a job inherits it, which is how they are found when their supervisor is gone."""


def beside(directory: Path | str, name: str) -> str:
    """One of the runner's own files of a job. They lie outside the job's folder, which is all that a task gets."""
    return f"{directory}.{name}"


def open_journal(directory: Path) -> int:
    return os.open(beside(directory, JOURNAL), os.O_RDWR | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)


def try_lock(journal: int) -> bool:
    try:
        fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def append(journal: int, name: str, **facts: Any) -> None:
    # The newline in front closes a line that a crash or a full disk cut short.
    line = f"\n{json.dumps([name, facts])}\n".encode()
    if os.write(journal, line) < len(line):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def append_when_there_is_room(journal: int, name: str, **facts: Any) -> None:
    """For an exit code, which nobody else knows."""
    while True:
        try:
            return append(journal, name, **facts)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            time.sleep(1)


def read(journal: int) -> dict[str, dict[str, Any]]:
    entries: dict[str, dict[str, Any]] = {}
    size = os.fstat(journal).st_size
    for line in filter(None, os.pread(journal, size, 0).split(b"\n")) if size else ():
        # A crash may have cut a line short.
        with suppress(ValueError, TypeError):
            name, facts = json.loads(line)
            entries[name] = entries.get(name, {}) | facts
    return entries


def tally(entries: Mapping[str, Mapping[str, Any]], more: int = 0) -> str:
    """The name that the tally of a journal with these entries must have."""
    return f"begun-{sum('started' in entry for entry in entries.values()) + more}"


def mark_started(journal: int, directory: str, name: str) -> None:
    """The mark must be on disk before the command exists, or a power cut could launch it twice."""
    entries = read(journal)
    append(journal, name, started=True)
    os.rename(beside(directory, tally(entries)), beside(directory, tally(entries, 1)))
    os.fsync(journal)
    folder = os.open(os.path.dirname(directory), os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
