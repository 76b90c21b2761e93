"""A template's installed roles and collections.

A task installs into its own directory and then renames that into the cache. So an entry of the cache is always whole
and never changes, and tasks need no lock to share it.
"""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from activities.runner.session import Session
from activities.runner.workdir import remove

_KEPT_SECONDS = 7 * 24 * 3600


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


class Cache:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.folder = session.machine.directory / "galaxy" / f"{session.job.project_id}-{session.job.template_id}"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        session.share(self.folder)

    def entries(self, pattern: str) -> list[Path]:
        """The last used comes first."""
        return sorted(self.folder.glob(pattern), key=_last_use, reverse=True)

    def use(self, name: str) -> Path | None:
        try:
            os.utime(self.folder / name, follow_symlinks=False)
        except FileNotFoundError:
            return None
        return self.folder / name

    def read_note(self, name: str) -> Any:
        return json.loads(self._session.read(path)) if (path := self.use(name)) else None

    def write_note(self, name: str, content: object) -> None:
        self._session.write_file("galaxy-note", json.dumps(content)).rename(self.folder / name)

    def publish(self, fresh: Path, name: str) -> None:
        """It blocks while it deletes what has expired."""
        if not self.use(name):
            os.utime(fresh)
            try:
                fresh.rename(self.folder / name)
            except OSError:
                if not self.use(name):  # Otherwise another task has just installed the same.
                    raise
        for entry in self.entries("*"):
            if _last_use(entry) < time.time() - _KEPT_SECONDS:
                with suppress(FileNotFoundError):
                    # Moved away first, so that a crash leaves no half of it in the cache.
                    remove(entry.rename(fresh.with_name(f"expired-{entry.name}")))


def _last_use(entry: Path) -> float:
    with suppress(FileNotFoundError):
        return entry.stat().st_mtime
    return 0
