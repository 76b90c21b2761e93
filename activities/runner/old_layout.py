"""Migrates the jobs of a runner that kept their journals, logs and stop marks inside their folders."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from activities.runner.process import journal
from activities.runner.process.journal import beside

logger = logging.getLogger(__name__)


def migrate(jobs: Path) -> None:
    """The runner's name lay among the jobs then. It moves last, so a migration that is cut off is done again."""
    for name in jobs.glob("runner-*"):
        for folder in [path for path in jobs.iterdir() if os.path.lexists(path / journal.JOURNAL)]:
            try:
                _move_out(folder)
            except OSError as error:
                logger.warning("The job %s cannot be picked up, and is lost: %s", folder.name, error)
        name.rename(jobs.parent / name.name)


def _move_out(folder: Path) -> None:
    """A running supervisor has the journal and the log open, so it follows them, and its lock does too."""
    with open(os.open(folder / journal.JOURNAL, os.O_RDWR | os.O_APPEND | os.O_NOFOLLOW), "ab", buffering=0) as file:
        with suppress(FileNotFoundError):
            file.write(Path(beside(folder, "sealed")).read_bytes())
        marks = [journal.OLD_LAYOUT, journal.tally(journal.read(file.fileno()))]
    for mark in marks + [name for name in (journal.STOP, journal.KILL) if os.path.lexists(folder / name)]:
        Path(beside(folder, mark)).touch(0o600)
    # The task could have put a link or a pipe in the log's place.
    if (log := folder / journal.LOG).is_file() and not log.is_symlink():
        log.rename(beside(folder, journal.LOG))
    (folder / journal.JOURNAL).rename(beside(folder, journal.JOURNAL))
    Path(beside(folder, "sealed")).unlink(missing_ok=True)
