"""Notices that a template's local state is about to be left behind, and moves it if asked.

Its place depends on the repository, the directory, the workspace and the backend. So each task notes the place that
it used, and the next one compares.
"""

import fcntl
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from .continuity import MOVED, read_note, write_note
from .local_state import holds_resources
from .settings import MIGRATE, Refused, Settings


def check(settings: Settings, state: Path | None, push: Callable[[Path], None]) -> None:
    """`state` is None for a remote backend, to which `push` sends a file."""
    notes, earlier = _notes(settings), [_template_note(settings, kept) for kept in settings.kept_earlier]
    for before in map(Path, sorted({*map(read_note, [*notes, *earlier])} - {"", str(state)})):
        if not holds_resources(before):
            continue
        if settings.migrate:
            _move(before, state, push)
        elif not settings.reconfigure:
            raise Refused(
                f"The template's state is still in {before}, but its repository, directory, workspace or backend has "
                f"changed, and now leads to {state or 'a remote backend'}. To move the state, run once with "
                f'"{MIGRATE}" among the "init" arguments. To leave it behind, run once with "reconfigure".'
            )
    if state:
        _check_not_moved(settings, state)
    for note in notes:
        write_note(note, str(state or ""))
    for note in earlier:
        note.unlink(missing_ok=True)


def _notes(settings: Settings) -> list[Path]:
    """The first holds for the directory and the workspace, whether the template or a task chose them."""
    user = f"{settings.template_id}\0{settings.root if settings.in_place else ''}\0{settings.directory}"
    of_directory = Path(settings.kept, "last", _digest(f"{user}\0{settings.workspace}"))
    return [of_directory, _template_note(settings, settings.kept)]


def _template_note(settings: Settings, kept: str) -> Path:
    return Path(kept, template_notes(settings.template_id), _digest(settings.overrides))


def template_notes(template_id: int) -> str:
    """A folder, in the place of each repository that the template has used."""
    return f"templates/{template_id}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _move(before: Path, state: Path | None, push: Callable[[Path], None]) -> None:
    """The old file goes last, so that a crash loses nothing. It stays as a backup."""
    with open(before, "r+b") as old:
        _lock(old.fileno(), before)
        if state:
            _copy(old.read(), state)
        else:
            push(before)
        write_note(_moved_note(before), str(state or "a remote backend"))
        before.rename(f"{before}.backup")
    print(f"The state has been moved from {before}.", flush=True)


def _copy(content: bytes, state: Path) -> None:
    state.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(state, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as new:
        _lock(new.fileno(), state)
        # It holds the beginning of the same content if an earlier move was cut short.
        if not content.startswith(new.read()) and holds_resources(state):
            raise Refused(f"The state was not moved, because {state} already holds another.")
        new.seek(0)
        new.write(content)
        new.truncate()
        os.fsync(new.fileno())


def _lock(descriptor: int, path: Path) -> None:
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The lock that Terraform takes.
    except (BlockingIOError, PermissionError):
        raise Refused(f"The state was not moved, because another task is using {path}.") from None


def _moved_note(state: Path) -> Path:
    return Path(f"{state}{MOVED}")


def _check_not_moved(settings: Settings, state: Path) -> None:
    """Another template may have shared the state, and would now make everything again."""
    note = _moved_note(state)
    if (place := read_note(note)) and not (settings.reconfigure or holds_resources(state)):
        raise Refused(
            f"The state that was in {state} has been moved to {place}. Point this template there, "
            'or run once with "reconfigure" to start from an empty state.'
        )
    note.unlink(missing_ok=True)
