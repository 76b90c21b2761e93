"""A job's folder, which is the task's, and the runner's own files beside it: all that a restart needs."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from activities.runner.job import LogPart
from activities.runner.process import journal

HOME = "home"
_ATTACH_POLL_SECONDS = 0.1
_OWN_FILES = (journal.JOURNAL, journal.LOG, journal.STOP, journal.KILL, journal.OLD_LAYOUT, journal.WRITTEN)


class Workdir:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.journal = -1
        self.entries: dict[str, dict[str, Any]] = {}
        """The journal's. Only we and our supervisors write to it under the lock, so it is read after each of those."""

    def _own(self, name: str) -> Path:
        return Path(journal.beside(self.path, name))

    def expect(self) -> None:
        """Leave the proof that no command has begun. Only for a job that the runner has never had."""
        os.close(os.open(self._own(journal.tally({})), os.O_WRONLY | os.O_CREAT, 0o600))

    def make(self, *, is_new: bool) -> bool:
        """Make the folder of a job that has not begun. Returns False if the files of one that may have are gone."""
        if self.entries:
            return self.path.is_dir() and self._agrees_with_tally()
        if is_new:
            self.expect()
        elif not self._agrees_with_tally():
            return False
        self.path.mkdir(mode=0o700, exist_ok=True)
        return True

    def _agrees_with_tally(self) -> bool:
        return self._own(journal.tally(self.entries)).exists()

    @asynccontextmanager
    async def locked(self) -> AsyncIterator[None]:
        """Waits for a command that an earlier worker launched. That wait is all there is to attaching."""
        self.journal = journal.open_journal(self.path)
        try:
            while not journal.try_lock(self.journal):
                await asyncio.sleep(_ATTACH_POLL_SECONDS)
            self.read_journal()
            yield
        finally:
            os.close(self.journal)

    def is_busy(self) -> bool:
        """Whether a supervisor, or another worker, holds the job's lock."""
        if not self._own(journal.JOURNAL).exists():
            return False
        with open(self._own(journal.JOURNAL), "rb") as file:
            return not journal.try_lock(file.fileno())

    def read_journal(self) -> None:
        self.entries = journal.read(self.journal)

    def recall(self, name: str) -> dict[str, Any]:
        return self.entries.get(name, {})

    def unended(self) -> dict[str, Any]:
        """The entry of a command that began and has no result, if there is one."""
        return next((entry for entry in self.entries.values() if "started" in entry and "ended" not in entry), {})

    def remember(self, name: str, **facts: Any) -> None:
        journal.append(self.journal, name, **facts)
        self.entries.setdefault(name, {}).update(facts)

    def request_stop(self, *, force: bool) -> None:
        """A file, unlike a signal, also reaches a command that does not exist yet."""
        for name in (journal.KILL, journal.STOP) if force else (journal.STOP,):
            self._own(name).touch(0o600)
            if self._own(journal.OLD_LAYOUT).exists():
                with suppress(FileExistsError, FileNotFoundError):
                    (self.path / name).touch(exist_ok=False)

    def is_requested(self, what: str) -> bool:
        return self._own(what).exists()

    def read_log(self, offset: int, size: int) -> LogPart:
        path = self._own(journal.LOG)
        with suppress(FileNotFoundError):
            if (unread := path.stat().st_size - offset) > 0:
                with open(path, "rb", buffering=0) as log:
                    return LogPart(offset, os.pread(log.fileno(), min(size, unread), offset))
        return LogPart(offset, b"")

    def log_tail(self, size: int) -> bytes:
        return self.read_log(max(self._own(journal.LOG).stat().st_size - size, 0), size).data

    def delete(self) -> None:
        self.scrub()
        for name in _OWN_FILES:
            with suppress(FileNotFoundError):
                os.unlink(journal.beside(self.path, name))
        try:
            self._own(journal.tally(self.entries)).unlink()
        except FileNotFoundError:
            for path in self.path.parent.glob(f"{self.path.name}.*"):
                remove(path)

    def scrub(self) -> None:
        """Delete the task's folder. The runner's own files hold no secret."""
        with suppress(FileNotFoundError):
            # Most jobs leave a few files and an empty home, which need no walk of a tree.
            for name in os.listdir(self.path):
                try:
                    (os.rmdir if name == HOME else os.unlink)(f"{self.path}/{name}")
                except OSError:
                    remove(self.path / name)
        with suppress(OSError):
            self.path.rmdir()


def remove(path: Path) -> None:
    """Tools such as Go leave read-only directories behind."""
    if path.is_symlink() or not path.is_dir():
        return path.unlink(missing_ok=True)
    try:
        shutil.rmtree(path)
    except OSError:
        for parent, folders, _ in os.walk(path):
            for folder in (os.path.join(parent, name) for name in folders):
                if not os.path.islink(folder) and os.stat(folder).st_uid == os.geteuid():
                    os.chmod(folder, 0o700)
        shutil.rmtree(path, ignore_errors=True)
